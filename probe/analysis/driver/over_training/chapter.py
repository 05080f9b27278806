"""From an analysis of every recorded epoch to its curves, in a chapter."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from probe.analysis import MILESTONES
from probe.analysis.driver.groups import as_finished, copies_among, grouped, run_names
from probe.analysis.driver.measuring import Measured, rows_of
from probe.analysis.driver.over_training import wording
from probe.analysis.driver.over_training.charts import charts
from probe.analysis.driver.over_training.curves import Curve
from probe.analysis.driver.overview import MOST_ROWS_UNFOLDED, Overview
from probe.errors import ProbeError, listing
from probe.results.document import Chapter, flattened
from probe.results.parts import Part, Section, Table
from probe.runs.run import Run


def at_every_epoch(runs: Sequence[Run]) -> list[Run]:
    if without := [name for run, name in run_names(runs).items() if not run.epochs]:
        raise ProbeError(
            f"No epochs were recorded for {listing(without, 6)}, so there is nothing to follow "
            "over training. Train with --record-every N (from Python, `record_every=N`)."
        )
    return [run.at(epoch) for run in runs for epoch in run.epochs]


def chapter_over_training(measured: Measured, details: int) -> Chapter:
    analysis, overview = measured.analysis, measured.overview
    curves, headings = _curves(measured), overview.headings
    names, conditions = run_names(list(curves)), grouped(list(curves))
    milestones = MILESTONES.get(analysis.name, {})
    findings, parts = [], list[Part]()
    for label, runs in conditions.items():
        own = [curves[run] for run in runs]
        finding = wording.finding(own, headings, milestones, analysis.terms, overview.written)
        if len(conditions) == 1:
            findings.append(finding)
            parts += charts("curves", "Over training", own, headings)
        else:
            findings.append(f"{label}: {finding}")
            parts += charts(f"curves-{label}", f"Over training: {label}", own, headings)
    parts.append(_table(curves, names, overview))
    parts += [_findings_table(measured, run, names[run]) for run in list(curves)[:details]]
    notes = [
        f"{names[run]} is a copy of another run, so findings and curves leave it out."
        for run in copies_among(list(curves))
    ]
    return Chapter(
        analysis=analysis.name,
        title=analysis.question,
        findings=findings,
        sections=[Section("Over training", "", parts, notes)],
        method=f"{analysis.method(measured.options)} {wording.METHOD}".strip(),
        references=analysis.works_cited(measured.options),
        runs=rows_of(measured),
        groups=overview.groups(),
        over_training=[_as_data(curve, headings) for curve in curves.values()],
    )


def _curves(measured: Measured) -> dict[Run, Curve]:
    by_path: dict[Path, dict[int, Run]] = defaultdict(dict)
    for run in measured.runs:
        assert run.epoch is not None
        by_path[run.path][run.epoch] = run
    summaries = {run: flattened(summary) for run, summary in measured.summaries.items()}
    curves = [
        Curve(
            as_finished(at[min(at)]),
            values={e: summaries[run] for e, run in at.items() if run in summaries},
            refusals={e: measured.refusals[r] for e, r in at.items() if r in measured.refusals},
        )
        for at in by_path.values()
    ]
    return {curve.run: curve for curve in curves}


def _as_data(curve: Curve, headings: Mapping[str, str]) -> dict[str, Any]:
    return {
        "run": str(curve.run.path),
        "seed": curve.run.seed,
        "epochs": curve.epochs,
        "measures": {key: list(map(curve.of(key).get, curve.epochs)) for key in headings},
        "skipped": [{"epoch": epoch, "reason": why} for epoch, why in curve.refusals.items()],
        "curriculum": [
            {"epoch": epoch, "complexity": complexity}
            for epoch, complexity in curve.curriculum_steps.items()
        ],
    }


def _table(curves: Mapping[Run, Curve], names: Mapping[Run, str], overview: Overview) -> Table:
    headings = overview.headings
    any_refused = any(curve.refusals for curve in curves.values())
    rows = [
        ({"Run": names[run]} if len(curves) > 1 else {})
        | {"Epoch": epoch}
        | ({"Refused": epoch in curve.refusals} if any_refused else {})
        | {heading: curve.values.get(epoch, {}).get(key) for key, heading in headings.items()}
        for run, curve in curves.items()
        for epoch in curve.epochs
    ]
    frame = pd.DataFrame(rows, dtype=object)
    is_long = len(rows) > MOST_ROWS_UNFOLDED
    title, legend = "Every recorded epoch", overview.legend
    return Table("runs", title, legend, frame, folded=is_long, written=overview.written)


def _findings_table(measured: Measured, whole: Run, name: str) -> Table:
    def finding(run: Run) -> str:
        if run in measured.refusals:
            return f"Refused: {measured.refusals[run]}."
        return measured.analysis.in_words([measured.measures[run]])

    rows = [(run.epoch, finding(run)) for run in measured.runs if run.path == whole.path]
    frame = pd.DataFrame(rows, columns=["Epoch", "Finding"])
    return Table(f"findings-{name}", f"{name}: the finding at each epoch", "", frame, folded=True)
