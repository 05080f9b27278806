"""From whatever a user gives as a task to the task."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from probe.settings import deal
from probe.tasks import TASKS, Automaton, Data, Task
from probe.tasks.automaton import names_a_machine


def as_task(given: Any, **settings: Any) -> Task:
    """A task; the name of one, or of a built-in language; a machine's file; or examples."""
    task = _described(given)
    (known,) = deal({k: value for k, value in settings.items() if value is not None}, type(task))
    return replace(task, **known) if known else task


def _described(given: Any) -> Task:
    if isinstance(given, Task):
        return given
    if isinstance(given, type) and issubclass(given, Task):
        return given()
    if not isinstance(given, str | os.PathLike):
        return Data(file=given)
    if given in TASKS and not Path(given).is_file():
        return TASKS[str(given)]()
    return Automaton(file=str(given)) if names_a_machine(given) else Data(file=str(given))
