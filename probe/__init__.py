"""Find out what algorithm a sequence network has learned.

The names in `__all__` are public; every other module is internal. They are imported on first
use, so that the command line starts without loading torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from probe.version import __version__

if TYPE_CHECKING:
    from probe import testing
    from probe.analysis.tools.base import Analysis, Options
    from probe.api import analyze, check, evaluate, load, record, report, sweep, train, verify, wrap
    from probe.errors import ProbeError
    from probe.models.family import Family
    from probe.models.recurrent.cells import Cell
    from probe.models.sites import Edit, Site
    from probe.reporting.result import Result
    from probe.results.machine import Machine
    from probe.results.parts import Chart, Table
    from probe.runs.run import Run
    from probe.settings import option
    from probe.tasks import Automaton, Data, Language, Possessive, Reflexive
    from probe.tasks.base import Example, Task

__all__ = [
    "Analysis",
    "Automaton",
    "Cell",
    "Chart",
    "Data",
    "Edit",
    "Example",
    "Family",
    "Language",
    "Machine",
    "Options",
    "Possessive",
    "ProbeError",
    "Reflexive",
    "Result",
    "Run",
    "Site",
    "Table",
    "Task",
    "__version__",
    "analyze",
    "check",
    "evaluate",
    "load",
    "option",
    "record",
    "report",
    "sweep",
    "testing",
    "train",
    "verify",
    "wrap",
]

_NAMES_BY_MODULE = {
    "analysis.tools.base": ("Analysis", "Options"),
    "errors": ("ProbeError",),
    "models.family": ("Family",),
    "models.recurrent.cells": ("Cell",),
    "models.sites": ("Edit", "Site"),
    "reporting.result": ("Result",),
    "results.machine": ("Machine",),
    "results.parts": ("Chart", "Table"),
    "runs.run": ("Run",),
    "settings": ("option",),
    "tasks": ("Automaton", "Data", "Language", "Possessive", "Reflexive"),
    "tasks.base": ("Example", "Task"),
}
"""The other public names are the functions of `probe.api`."""


def __getattr__(name: str) -> Any:
    if name == "testing":
        return importlib.import_module("probe.testing")
    if name not in __all__:
        raise AttributeError(f"module 'probe' has no attribute {name!r}")
    module = next((module for module, names in _NAMES_BY_MODULE.items() if name in names), "api")
    return getattr(importlib.import_module(f"probe.{module}"), name)


def __dir__() -> list[str]:
    return __all__
