"""A study's report, made from its two CSVs alone."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.attention.views import draw_antecedent_curves
from probe.errors import listing
from probe.results import figures, references
from probe.results.document import Chapter, Document
from probe.results.parts import Chart, Part, Section, Table
from probe.results.statistics import counted, difference
from probe.runs.manifest import library_versions
from probe.sweeps.cells import CLOSE, Cell, Results, fill
from probe.sweeps.ledger import Ledger, read_rows
from probe.sweeps.study import ALL_SETTINGS, Study, StudyTable, crossed, describe
from probe.tasks import Reflexive

MOST_PANELS = 16
MOST_FINDINGS = 12
METHOD = (
    "Each cell gives the mean over seeds, its 95% t interval and the number of seeds; where a "
    "cell pools conditions, each seed counts once. Differences are paired by seed. Every setting "
    "of every run is in results.csv. A published figure is shown only beside runs of the "
    f"unchanged paper recipe, and counts as agreeing if it is in our interval or within {CLOSE} of "
    "our mean."
)


def study_document(study: Study, ledger: Ledger, command: str) -> Document:
    rows = list(read_rows(ledger.results))
    results = {row["key"]: row for row in rows if row["status"] == "ok"}
    filled = [(table, fill(study, table, results)) for table in study.tables]
    sections = [_section(table, cells, ledger) for table, cells in filled]
    plans = {
        plan.key: plan
        for _, cells in filled
        for row in cells
        for cell in row
        for plan in cell.plans
    }
    sections += [_findings_of(study, {key: results[key] for key in plans})] * bool(
        study.analyses and plans
    )
    planned = {plan.key for plan in study.plans()}
    findings = [f"{len(planned & results.keys()):,} of the study's {len(planned):,} runs are done."]
    findings += [
        f"{each.title.partition(':')[0]}: {each.finding}" for each in sections if each.finding
    ][:MOST_FINDINGS]
    if failures := [row for row in rows if row["status"] != "ok"]:
        findings.append(f"{counted(len(failures), 'run')} failed, and no mean includes them.")
        frame = pd.DataFrame(failures)[["key", "seed", "overrides", "error"]]
        sections.append(Section("Failed runs", "", [Table("failed", "Failed runs", "", frame)]))
    tasks = {plan.description.name for plan in plans.values()}
    title = study.title or study.name
    return Document(
        title,
        f"study {study.name}",
        [Chapter("sweep", title, findings, sections, f"{study.note} {METHOD}".strip())],
        command,
        library_versions(),
        references=[work for task, work in references.FOR_TASK.items() if task in tasks],
    )


def _section(table: StudyTable, cells: list[list[Cell]], ledger: Ledger) -> Section:
    labels = [row.label or row.measure for row in table.all_rows()]
    columns = [describe(column) or "value" for column in crossed(table.columns)]
    frame = pd.DataFrame([list(map(str, row)) for row in cells], labels, columns)
    measures = listing(dict.fromkeys(row.measure for row in table.rows))
    caption = f"{table.note} Measure: {measures}.".strip()
    parts: list[Part] = [
        Table(f"table-{table.name}", "", caption, frame.rename_axis("").reset_index())
    ]
    every = [cell for row in cells for cell in row]
    if any(cell.values for cell in every):
        if table.figure == "antecedents":
            parts += _antecedent_charts(table, every[0], ledger)
        elif table.figure != "none":
            parts.append(_chart(table, labels, cells))
        if table.compare:
            parts.append(_differences(table, labels, cells))
    return Section(table.title or table.name, _agreement(every), parts)


def _agreement(cells: Sequence[Cell]) -> str:
    judged = [cell.agrees for cell in cells if cell.agrees is not None]
    return (
        f"The published figure agrees with ours in {sum(judged)} of {len(judged)} cells."
        if judged
        else ""
    )


def _chart(table: StudyTable, labels: Sequence[str], cells: list[list[Cell]]) -> Chart:
    ticks = ["\n".join(map(str, column.values())) for column in crossed(table.columns)]
    shown = [
        (label, row) for label, row in zip(labels, cells, strict=True) if any(c.values for c in row)
    ]
    shown = shown[:MOST_PANELS]
    across = min(len(shown), 2 if len(ticks) > 5 else 3)
    down = -(-len(shown) // across)

    def draw(figure: Any) -> None:
        for index, (label, row) in enumerate(shown, 1):
            axes = figure.add_subplot(down, across, index)
            for at, cell in enumerate(row):
                spread = np.linspace(-0.25, 0.25, len(cell.values) + 2)[1:-1]
                seeds = {
                    "color": figures.NETWORK,
                    "alpha": 0.35,
                    "markersize": 3,
                    "label": "a seed",
                }
                axes.plot(at + spread, list(cell.values.values()), "o", **seeds)
                axes.plot([at, at], [cell.estimate.low, cell.estimate.high], color=figures.NETWORK)
                if cell.published is not None:
                    axes.plot(
                        at,
                        cell.published,
                        "X",
                        color=figures.SECOND,
                        markersize=7,
                        label="published",
                    )
            style = "D-" if table.figure == "lines" else "D"
            axes.plot(
                [cell.estimate.mean for cell in row], style, color=figures.NETWORK, label="our mean"
            )
            axes.set_xticks(range(len(ticks)), ticks, fontsize=7 if len(ticks) > 5 else 9)
            axes.set(xlim=(-0.5, len(ticks) - 0.5), xlabel=", ".join(table.columns))
            axes.set_title("\n".join(textwrap.wrap(label, 90 // across)), fontsize=8.5)
            if all(0 <= value <= 1 for cell in row for value in cell.values.values()):
                figures.share_axis(axes, "")
        measures = {row.measure for row in table.rows}
        figure.supylabel(measures.pop() if len(measures) == 1 else "", fontsize=9)
        figures.legend(axes)

    size = (min(8, 2 + 3 * across), 2.2 * down)
    return Chart(f"figure-{table.name}", "", "Vertical lines are 95% intervals.", draw, size)


def _differences(table: StudyTable, labels: Sequence[str], cells: list[list[Cell]]) -> Table:
    columns = crossed(table.columns)
    first = {table.compare: columns[0][table.compare]}
    pairs = [
        (at, columns.index(column | first))
        for at, column in enumerate(columns)
        if column | first != column
    ]
    frame = pd.DataFrame(
        [
            [str(difference(row[base].values, row[at].values)) for at, base in pairs]
            for row in cells
        ],
        labels,
        [describe(columns[at]) for at, _ in pairs],
    )
    title, caption = f"Differences from {describe(first)}", "Paired by seed, with 95% intervals."
    return Table(f"differences-{table.name}", title, caption, frame.rename_axis("").reset_index())


def _antecedent_charts(table: StudyTable, cell: Cell, ledger: Ledger) -> Iterator[Chart]:
    plan = cell.plans[0]
    rows = [row for row in read_rows(ledger.curves) if row["key"] == plan.key]
    if rows and isinstance(task := plan.description, Reflexive):
        curves = {name: [float(row[f"antecedent:{name}"]) for row in rows] for name in task.names}
        frame = pd.DataFrame(curves, index=[int(row["epoch"]) for row in rows])
        yield Chart(
            f"figure-{table.name}",
            "",
            f"The first seed, {plan.procedure.seed}.",
            lambda figure: draw_antecedent_curves(figure.subplots(), frame, task.withheld_names),
        )


def _findings_of(study: Study, results: Results) -> Section:
    """Every run with the settings that vary, and what the analyses found."""
    frame = pd.DataFrame(list(results.values())).fillna("")
    prefixes = ("accuracy_test", *(f"{name}_" for name in study.analyses))
    varied = [name for name in frame if name in ALL_SETTINGS and frame[name].nunique() > 1]
    frame = frame[[*varied, *(name for name in frame if name.startswith(prefixes))]]
    return Section("The analyses", "", [Table("runs", "Every run", "", frame, folded=True)])
