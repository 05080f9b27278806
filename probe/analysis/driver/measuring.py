"""Put one analysis to several runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from probe.analysis import ANALYSES
from probe.analysis.driver.groups import run_names
from probe.analysis.driver.overview import Overview
from probe.analysis.tools.base import Options
from probe.analysis.tools.naming import AnyAnalysis
from probe.analysis.tools.progress import listening
from probe.analysis.tools.sharing import share
from probe.errors import NotApplicable, ProbeError
from probe.models.compute import computing
from probe.results.parts import Attachment
from probe.runs.run import Run

ROW_KEYS = ("analysis", "run", "status")
Progress = Callable[[str, int, int], None]
"""Told what is being done, how many are done, and of how many."""


@dataclass(frozen=True)
class Measured:
    analysis: AnyAnalysis
    options: Options
    runs: Sequence[Run]
    measures: Mapping[Run, Any]
    refusals: Mapping[Run, str]

    @cached_property
    def summaries(self) -> dict[Run, dict[str, Any]]:
        return {run: self.analysis.summary(found) for run, found in self.measures.items()}

    @cached_property
    def overview(self) -> Overview:
        return Overview(
            self.summaries,
            self.analysis.columns,
            terms=self.analysis.terms,
            among=self.runs,
            are_scores=self.analysis.name in ANALYSES,
        )


def measure_runs(
    analysis: AnyAnalysis, runs: Sequence[Run], options: Options, progress: Progress | None = None
) -> Measured:
    measures, refusals = {}, {}
    for done, run in enumerate(runs):
        if progress:
            progress(analysis.name, done, len(runs))
        run.recheck_code()
        listener = progress and partial(_tell, progress, done, len(runs))
        try:
            with computing(), listening(listener):
                if objection := analysis.objection(run):
                    raise NotApplicable(objection)
                measures[run] = analysis.measure(run, options)
                share(analysis.name, run, options, measures[run])
        except NotApplicable as refusal:
            refusals[run] = str(refusal)
        run.release()
    return Measured(analysis, options, runs, measures, refusals)


def _tell(progress: Progress, done: int, total: int, text: str) -> None:
    progress(text, done, total)


def summary_of(analysis: AnyAnalysis, run: Run) -> dict[str, Any]:
    """What a table of runs shows for this one, at the default options."""
    measured = measure_runs(analysis, [run], analysis.options())
    return measured.overview.row(run) if measured.measures else {"skipped": measured.refusals[run]}


def rows_of(measured: Measured) -> list[dict[str, Any]]:
    """The JSON's `runs`."""
    names, rows = run_names(measured.runs), []
    for run in measured.runs:
        if run in measured.refusals:
            row: dict[str, Any] = {"status": "skipped", "reason": measured.refusals[run]}
        else:
            summary = measured.summaries[run]
            if taken := summary.keys() & ROW_KEYS:
                raise ProbeError(
                    f"probe has its own {min(taken)!r} in each run's row. Rename that figure of "
                    f"the analysis {measured.analysis.name}."
                )
            row = {"status": "ok"} | summary
        for key, value in row.items():
            if isinstance(value, Attachment) and len(names) > 1:
                row[key] = replace(value, name=f"{names[run]}-{value.name}")
        epoch = {} if run.epoch is None else {"epoch": run.epoch}
        rows.append({"run": str(run.path)} | epoch | row)
    return rows
