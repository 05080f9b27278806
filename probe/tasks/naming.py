"""From whatever a user gives as a task to the task."""

import os
from dataclasses import replace
from inspect import isroutine
from pathlib import Path
from typing import Any

from probe.blame import blamed_on
from probe.errors import ProbeError, unknown
from probe.plugins import plugins_that, registered
from probe.settings import deal, options_of
from probe.tasks import TASKS, Automaton, Data, Language, Task
from probe.tasks.automaton import names_a_machine
from probe.tasks.formal.classic import classic_spelled
from probe.tasks.formal.sources import names_a_language
from probe.tasks.own import is_own
from probe.tasks.trial import checked_build
from probe.usercode import load_named, load_own, names_code


def as_task(given: Any, **settings: Any) -> Task:
    """A task or its name; a language's name, function or grammar; a machine; or examples."""
    task = _described(given)
    stated = {name: value for name, value in settings.items() if value is not None}
    (known,) = deal(stated, type(task))
    return replace(task, **known) if known else task


def as_tried_task(given: Any, **settings: Any) -> Task:
    """For a model that is trained already: a fault in a user's task shows before it is adapted."""
    task = as_task(given, **settings)
    if isinstance(task, Language):
        task = task.loaded()  # only then does it hold its function
    if is_own(task):
        checked_build(task.loaded(), seed=0)
    return task


def task_named(name: str) -> Task:
    """A built-in task, a plugin or `FILE.py:NAME`, with its default settings."""
    if name in TASKS:
        return TASKS[name]()
    if (found := load_own(name)) is None:
        raise unknown("task", name, known_tasks())
    if not _is_task(found):
        hint = f" For a function, use `probe train language {name}`." if isroutine(found) else ""
        raise ProbeError(f"{name} is not a task: it must be a subclass of probe.Task.{hint}")
    return _described(found)


def known_tasks() -> dict[str, Any]:
    plugins = plugins_that(_is_task)
    return TASKS | {name: plugin for name, plugin in plugins.items() if name not in TASKS}


def _is_task(given: object) -> bool:
    return isinstance(given, type) and issubclass(given, Task)


def _described(given: Any) -> Task:
    if isinstance(given, Task):
        return given
    if _is_task(given):
        options_of(given)  # says more than the constructor would of a faulty declaration
        with blamed_on(f"{given.__name__}()"):
            return given()
    if isroutine(given) or (names_code(given) and isroutine(load_named(given))):
        return Language(given)
    if not isinstance(given, str | os.PathLike):
        return Data(file=given)
    if names_code(given) or (given in (*TASKS, *registered()) and not Path(given).is_file()):
        return task_named(str(given))
    if names_a_language(str(given)) and not classic_spelled(str(given)):
        return Language(str(given))
    return Automaton(file=str(given)) if names_a_machine(given) else Data(file=str(given))
