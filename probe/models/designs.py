"""From whatever a user gives as `cell` to the equations or the family that it stands for."""

from typing import Any

from probe.errors import ProbeError, unknown
from probe.models.architecture import BUILT_IN_CELLS
from probe.models.family import Family
from probe.models.recurrent.cells import Cell
from probe.plugins import plugins_that
from probe.tasks.base import Task
from probe.usercode import Code, load_own

Design = Cell | Family


def is_built_in(given: object) -> bool:
    return isinstance(given, str) and given.lower() in BUILT_IN_CELLS


def own_design(given: Any) -> tuple[Design, Code]:
    """Of an object, a plugin's name or `FILE.py:NAME`."""
    found = load_own(given) if isinstance(given, str) else given
    if found is None:
        raise unknown("cell", given, [*BUILT_IN_CELLS, *plugins_that(_is_design)])
    return as_design(found), Code.defining(found)


def as_design(found: Any) -> Design:
    if not _is_design(found):
        raise ProbeError(
            "A cell is a probe.Cell, a probe.Family, or a class or function that builds an "
            f"nn.Module, and not {found!r:.60}."
        )
    return found if isinstance(found, Design) else Family(found)


def name_of(code: Code) -> str:
    """What runs and tables call it, which is never what they call a built-in cell."""
    name = code.plugin or code.name.strip("<>")
    return f"own-{name}" if name.casefold() in BUILT_IN_CELLS else name


def _is_design(found: object) -> bool:
    is_task = isinstance(found, type) and issubclass(found, Task)
    return isinstance(found, Design) or (callable(found) and not is_task)
