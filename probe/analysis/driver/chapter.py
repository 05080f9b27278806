"""Put one analysis to several runs, and gather what it finds into a chapter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any

from probe.analysis import ANALYSES
from probe.analysis.driver.groups import grouped, run_names
from probe.analysis.driver.overview import Overview
from probe.analysis.tools.base import Options
from probe.analysis.tools.naming import AnyAnalysis, known_analyses, load_analysis
from probe.analysis.tools.progress import listening
from probe.analysis.tools.sharing import share
from probe.errors import NotApplicable, ProbeError
from probe.models.compute import computing
from probe.results.document import Chapter
from probe.results.parts import Attachment, Part, Section
from probe.results.statistics import counted
from probe.runs.run import Run

DETAILED_RUNS = 6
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

    @property
    def overview(self) -> Overview:
        summaries = {run: self.analysis.summary(found) for run, found in self.measures.items()}
        is_built_in = self.analysis.name in ANALYSES
        return Overview(summaries, self.analysis.columns, among=self.runs, are_scores=is_built_in)


def measure_runs(
    analysis: AnyAnalysis, runs: Sequence[Run], options: Options, progress: Progress | None = None
) -> Measured:
    measures, refusals = {}, {}
    for done, run in enumerate(runs):
        if progress:
            progress(analysis.name, done, len(runs))
        run.recheck_code()
        try:
            with computing(), listening(progress and partial(_tell, progress, done, len(runs))):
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


def applicable(run: Run) -> list[str]:
    return [name for name in known_analyses() if not load_analysis(name).objection(run)]


def rows_of(measured: Measured) -> list[dict[str, Any]]:
    names, rows = run_names(measured.runs), []
    for run in measured.runs:
        if run in measured.refusals:
            row: dict[str, Any] = {"status": "skipped", "reason": measured.refusals[run]}
        else:
            summary = measured.analysis.summary(measured.measures[run])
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


def chapter_of(measured: Measured, details: int = DETAILED_RUNS) -> Chapter:
    analysis, measures, overview = measured.analysis, measured.measures, measured.overview
    names, asked = run_names(measured.runs), grouped(measured.runs)
    findings = [
        (f"{label}: " if len(asked) > 1 else "") + _finding(measured, runs)
        for label, runs in asked.items()
    ]
    groups = {label: [run for run in runs if run in measures] for label, runs in asked.items()}
    by_group = {label: [measures[run] for run in runs] for label, runs in groups.items() if runs}
    # The first seeds of each condition in turn, so that no run is shown for how it came out.
    in_turn = [run for turn in zip_longest(*groups.values()) for run in turn if run]
    shown = [run for run in measures if run in in_turn[:details]]
    several = len(measured.runs) > 1
    sections = [
        Section(
            f"{names[run]} (seed {run.seed})" if several else names[run],
            analysis.in_words([measures[run]]),
            _prefixed(analysis.parts(measures[run]), names[run] if several else ""),
            _warnings(run),
        )
        for run in shown
    ]
    if several:
        notes = [f"{names[run]} was skipped: {why}." for run, why in measured.refusals.items()]
        notes += [
            f"{names[run]}: {warning}"
            for run in measures
            for warning in _warnings(run)
            if run not in shown
        ]
        counted_runs = {run for runs in asked.values() for run in runs}
        notes += [
            f"{names[run]} is a copy of another run, so findings and means leave it out."
            for run in measured.runs
            if run not in counted_runs
        ]
        if 0 < len(shown) < len(measures):
            notes.append(
                f"The first {len(shown)} of {len(measures)} runs are shown in full below; "
                "--details shows more."
            )
        parts = [overview.group_table(), *analysis.across(by_group), overview.run_table(names)]
        sections.insert(0, Section("Summary", "", parts, notes))
    else:
        table = replace(overview.run_table(names), title="In figures", folded=True)
        (run,) = measured.runs
        own = sections[0] if sections else Section(names[run], "", [], _warnings(run))
        sections = [replace(own, parts=[*own.parts, table])]
    method = analysis.method(measured.options)
    return Chapter(
        analysis.name,
        analysis.question,
        findings,
        sections,
        method,
        analysis.references,
        rows_of(measured),
        overview.groups(),
    )


def _finding(measured: Measured, runs: Sequence[Run]) -> str:
    """Of one condition. What was skipped comes first, or the rest would read as about all."""
    found = [measured.measures[run] for run in runs if run in measured.measures]
    refusals = [measured.refusals[run] for run in runs if run in measured.refusals]
    if not refusals:
        return measured.analysis.in_words(found)
    reasons = "; ".join(dict.fromkeys(refusals))
    skipped = f"{len(refusals)} of {counted(len(runs), 'run')} skipped: {reasons}."
    if not found:
        return skipped
    rest = "one" if len(found) == 1 else len(found)
    return f"{skipped} For the other {rest}: {measured.analysis.in_words(found)}"


def _warnings(run: Run) -> Sequence[str]:
    """They are about the final weights."""
    return run.manifest.warnings if run.epoch is None else ()


def _prefixed(parts: Sequence[Part], prefix: str) -> list[Part]:
    return [replace(part, name=f"{prefix}-{part.name}") if prefix else part for part in parts]
