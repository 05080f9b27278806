"""Getting a run: by training, by wrapping a module, or from its folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from probe.api.arguments import folder_or_none
from probe.errors import ProbeError
from probe.files import StrPath
from probe.formats.sheet import Source
from probe.help import Sections, lists_options
from probe.models.adapter.wrapping import Functions
from probe.models.architecture import Architecture, Output
from probe.models.sites import Role, with_roles
from probe.runs.find import find_run
from probe.runs.run import Run
from probe.settings import options_of
from probe.tasks import TASKS, Possessive, Task
from probe.tasks.naming import as_task, as_tried_task
from probe.training.plan import Plan
from probe.training.recipes import Procedure, Recipe
from probe.usercode import Code, Supplied

if TYPE_CHECKING:
    from torch import nn


def _training_options() -> Sections:
    tasks = {f"Settings of the task {name}": options_of(task) for name, task in TASKS.items()}
    return tasks | {
        "Settings of the network, for which a task may have other defaults": options_of(
            Architecture
        ),
        "Settings of the run": options_of(Procedure),
        "Settings of the recipe, with Paperno's as defaults; each recipe has its own": options_of(
            Recipe
        ),
    }


@lists_options(_training_options)
def train(
    task: Task | type[Task] | Callable[..., Any] | Source | None = None,
    *,
    save: bool = True,
    out: StrPath | None = None,
    force: bool = False,
    resume: bool = False,
    **settings: Any,
) -> Run:
    """Train a network, by default on `Possessive()`, and save it as a run.

    Args:
        task: A task or its class, a built-in language's name, a machine's or a grammar's file, a
            function as for `probe.Language`, or examples as for `probe.Data`.
        save: False keeps the run in memory.
        settings: The flags of `probe train`, with underscores: `cell="gru"`, `weight_decay=0`.
            `cell` may also be a `probe.Cell`, a `probe.Family`, or a module's class.
    """
    from probe.training.train import train, train_in_memory

    if not save and (out or resume):
        raise ProbeError("`out=` and `resume=` need a folder, and `save=False` makes none.")
    plan = Plan.of(as_task(Possessive() if task is None else task), settings)
    if not save:
        return train_in_memory(plan)
    return train(plan, folder_or_none(out), force=force, resume=resume)


def wrap(
    model: nn.Module,
    task: Task | type[Task] | Callable[..., Any] | Source,
    *,
    inputs: Sequence[str] | Mapping[str, int] | None = None,
    classes: Sequence[str] | Mapping[str, int] | None = None,
    forward: Callable[..., Any] | None = None,
    bos: str | int | None = None,
    eos: str | int | None = None,
    output: Output = "label",
    context: int | None = None,
    sites: Sequence[str] | Mapping[str, Role] = (),
    step: Callable[..., Any] | None = None,
    generate: Callable[..., Any] | None = None,
    save: bool = True,
    out: StrPath | None = None,
    force: bool = False,
    **task_settings: Any,
) -> Run:
    """Make a run of any PyTorch module, which is called by its own `forward`.

    probe works on a copy in eval mode. A stock RNN is rebuilt from its weights if that gives the
    same logits, and its run then needs no code.

    Args:
        task: Whatever `probe.train` takes.
        inputs: Its words in the order of their ids, or a dict from words to ids.
        classes: The same for its logits. A language model's are by default its inputs.
        forward: `forward(model, ids)`, by default `model(ids)`. `ids` is [batch, steps], and never
            padded. It returns [batch, classes] or [batch, steps, classes]: alone, first in a
            tuple, or as `.logits`. For a sequence it is `forward(model, ids, written)`.
        bos, eos: Tokens to put before and after every input. A language model only predicts
            `eos`. For a sequence, they are the classes with which the decoder starts and ends.
        output: `label`, `tags`, `next-token` or `sequence`.
        context: The most ids that it can take, with `bos` and `eos`. No search goes past it.
        sites: Submodules to take beside those that are found, by name, each with its role:
            `hidden` (the default), `embedding`, `attention`, `memory`, `gate` or `activation`.
        step: `step(model, state, ids) -> (logits, state)` for one token, from a state of None.
            It makes searches faster.
        generate: `generate(model, ids) -> ids`, if a sequence is not to be decoded greedily.
        save: False keeps the run in memory.
        task_settings: Such as `max_length`, the longest input that it trained on, or `test`.
    """
    from probe.importing.describing import Description
    from probe.importing.modules import import_module
    from probe.runs.destination import Destination

    functions = Functions(forward, step, generate)
    description = Description(
        inputs=inputs,
        classes=classes,
        output=output,
        bos=bos,
        eos=eos,
        context=context,
        sites=with_roles(sites),
        functions=functions,
    )
    code = {role: Code.of(f) for role, f in {"model": type(model), **functions.given()}.items()}
    destination = Destination(type(model).__name__, folder_or_none(out), force, save)
    return import_module(
        model, as_tried_task(task, **task_settings), description, destination, code
    )


def load(
    run: StrPath | None = None,
    *,
    epoch: int | None = None,
    device: str = "cpu",
    code: Any = None,
    model: nn.Module | Callable[[], nn.Module] | None = None,
    forward: Callable[..., Any] | None = None,
    step: Callable[..., Any] | None = None,
    generate: Callable[..., Any] | None = None,
) -> Run:
    """Open a run by its folder or its name under `checkpoints/`; by default, the latest.

    Opening a run never runs code. One that needs yours is given it here: `code` is a file, a
    class or a function, or a list of them. `model` is a module of the same shape as the one that
    was wrapped, into a copy of which the run's weights go; `forward`, `step` and `generate` are
    those that `wrap` was given.
    """
    supplied = Supplied.of(code, model=model, forward=forward, step=step, generate=generate)
    return find_run(run, epoch, device, supplied)
