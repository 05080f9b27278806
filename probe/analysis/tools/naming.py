"""From whatever a user gives as an analysis to the analysis, with its name and its question."""

import functools
import importlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from probe.analysis import ANALYSES
from probe.analysis.tools.base import Analysis
from probe.blame import blamed_on
from probe.errors import ProbeError, unknown
from probe.plugins import plugins_that
from probe.results.parts import Part, Table
from probe.results.rounding import on_any_scale
from probe.settings import refuse_taken_names
from probe.usercode import Code, load_own

AnyAnalysis = Analysis[Any, Any]
TAKEN_NAMES = ("runs", "epoch", "out", "details", "device", "code", "json", "help", "name")
FUNCTIONS = ("measure", "summary", "finding", "headline", "parts", "method", "across")


def load_analysis(given: str | AnyAnalysis) -> AnyAnalysis:
    """A built-in analysis, a plugin, `FILE.py:NAME`, or the object itself."""
    if isinstance(given, str) and given in ANALYSES:
        module, question = ANALYSES[given]
        return replace(importlib.import_module(module).ANALYSIS, name=given, question=question)
    return _as_own(own_analysis(given))


def own_analysis(given: object) -> AnyAnalysis:
    found = load_own(given) if isinstance(given, str) else given
    if found is None:
        raise unknown("analysis", given, known_analyses())
    if not isinstance(found, Analysis):
        raise ProbeError(f"{given!r:.80} is not a probe.Analysis.")
    return found


def known_analyses() -> list[str]:
    """Those that are built in or installed."""
    return list({**ANALYSES, **plugins_that(lambda plugin: isinstance(plugin, Analysis))})


def _as_own(analysis: AnyAnalysis) -> AnyAnalysis:
    code = Code.defining(analysis)
    usual = Path(code.file).stem if code.name == "ANALYSIS" else code.name.strip("<>").lower()
    name = code.plugin or analysis.name or usual
    if name in ANALYSES:
        raise ProbeError(f"{name} is a built-in analysis. Give yours another `name=`.")
    refuse_taken_names(analysis.options, TAKEN_NAMES)
    functions: dict[str, Any] = {
        role: _blaming(function, f"`{role}` of the analysis {name}")
        for role in FUNCTIONS
        if (function := getattr(analysis, role))
    }
    for role in ("parts", "across"):
        functions[role] = _with_own_tables(functions[role])
    return replace(analysis, name=name, question=analysis.question or name, **functions)


def _with_own_tables(parts: Callable[[Any], Iterable[Part]]) -> Callable[[Any], list[Part]]:
    return lambda measures: [
        _own_table(part) if isinstance(part, Table) else part for part in parts(measures)
    ]


def _own_table(table: Table) -> Table:
    """As `groupby` leaves a frame, its index names the rows, and a heading may have levels."""
    frame = table.frame
    if any(frame.index.names) or frame.index.inferred_type not in ("integer", "empty"):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.nlevels > 1:
        headings = [" ".join(map(str, levels)).strip() for levels in frame.columns]
        frame = frame.set_axis(headings, axis="columns")
    return replace(table, frame=frame, written=on_any_scale)


def _blaming(function: Callable[..., Any], culprit: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def blaming(*arguments: Any) -> Any:
        with blamed_on(culprit):
            return function(*arguments)

    return blaming
