"""What a user would type to train a plan's run again."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from probe.models.family import SHAPE, Family
from probe.settings import flag, options_of
from probe.tasks.own import code_of, given_fields, is_own
from probe.training.defaults import USUAL_SIZES
from probe.usercode import Code

if TYPE_CHECKING:
    from probe.training.plan import Plan


def command_for(plan: Plan) -> str:
    """A shell command or, where none could name the code or give a value, a call from Python."""
    task = plan.description
    has_flags = not is_own(task) or given_fields(task).keys() <= task.settings().keys()
    if has_flags and all(map(_can_be_named, plan.code.values())):
        return _shell_command(plan)
    return _python_call(plan)


def _shell_command(plan: Plan) -> str:
    task = plan.description
    kind, given = task.name, task.differences()
    if code_of(task) is not type(task):  # a built-in task, around a user's function
        given["source"] = plan.code["task"].reference
    elif is_own(task):
        kind = plan.code["task"].reference
    positional = [name for name, option in options_of(type(task)).items() if option.positional]
    words = ["probe", "train", kind]
    for name, value in (given | _needed_settings(plan)).items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        elif name in positional:
            words.append(str(value))
        else:
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag(name), str(each)]
    return shlex.join(words)


def _python_call(plan: Plan) -> str:
    task = plan.description
    has_own_function = code_of(task) is not type(task)
    if is_own(task) and not has_own_function:
        kind, fields = plan.code["task"].name, _as_source(given_fields(task))
    else:
        kind, fields = f"probe.{type(task).__name__}", _as_source(task.differences())
    if has_own_function:
        fields["source"] = plan.code["task"].name
    settings = _as_source(_needed_settings(plan))
    if (code := plan.code.get("cell")) and not _can_be_named(code):
        design = plan.design
        is_bare = isinstance(design, Family) and design == Family(design.build)
        holder = f"<your probe.{type(design).__name__} of {code.name}>"
        settings["cell"] = code.name if is_bare else holder
    return f"probe.train({kind}({_keywords(fields)}), {_keywords(settings)})"


def _needed_settings(plan: Plan) -> dict[str, Any]:
    """Those, besides the task's, that must be given."""
    settings, procedure = plan.settings, plan.procedure
    needed = plan.architecture.differences() | plan.overrides
    # Where the task or the family has its own default, probe's own must be spelt out too.
    overridden = [*plan.description.defaults, *USUAL_SIZES.get(plan.architecture.cell, ())]
    needed |= {name: settings[name] for name in overridden if name in settings}
    if isinstance(plan.design, Family):
        needed = {name: value for name, value in needed.items() if name not in SHAPE}
        needed |= {name: settings[name] for name in plan.design.takes if settings[name] is not None}
    if "cell" in plan.code:
        needed["cell"] = plan.code["cell"].reference
    needed |= {name: value for name, value in procedure.differences().items() if name != "record"}
    return needed | {"recipe": procedure.recipe, "seed": procedure.seed}


def _can_be_named(code: Code) -> bool:
    return bool(code.file or code.plugin)


def _as_source(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: repr(value) for name, value in values.items()}


def _keywords(sources: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={source}" for name, source in sources.items())
