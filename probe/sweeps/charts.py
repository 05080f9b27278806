"""The figure of a study's table."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from probe.analysis.attention.views import draw_antecedent_curves
from probe.results import figures
from probe.results.parts import Chart
from probe.sweeps.cells import LabelledRow, TableCell
from probe.sweeps.layout import StudyTable, crossed
from probe.sweeps.ledger import Ledger, read_rows
from probe.tasks import Reflexive

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 18
MOST_DOWN = 4


def panels(table: StudyTable, rows: Sequence[LabelledRow]) -> list[Chart]:
    """A panel for each row that has runs, in as many charts as keep each to a page."""
    run = [(label, row) for label, row in rows if any(cell.values for cell in row)]
    shown = run[:MOST_PANELS]
    across = min(len(shown), 2 if len(crossed(table.columns)) > 5 else 3)
    size = across * MOST_DOWN
    *charts, last = (
        _chart(table, shown[at : at + size], across) for at in range(0, len(shown), size)
    )
    if len(run) > len(shown):
        note = f"Only the first {len(shown)} of {len(run)} rows are drawn."
        last = replace(last, caption=f"{last.caption} {note}")
    return [*charts, last]


def _chart(table: StudyTable, shown: Sequence[LabelledRow], across: int) -> Chart:
    ticks = ["\n".join(map(str, column.values())) for column in crossed(table.columns)]
    down = math.ceil(len(shown) / across)
    is_crowded = len(ticks) * max(map(len, ticks)) * across > 100
    setting_names = ", ".join(table.columns).replace("_", " ")
    measures = {row[0].measure_name for _, row in shown}
    measure = measures.pop() if len(measures) == 1 else "the row's measure"

    def draw(figure: "Figure") -> None:
        for index, (label, row) in enumerate(shown, 1):
            axes = figure.add_subplot(down, across, index)
            _draw_row(axes, row, joined=table.figure == "lines")
            axes.set_xticks(range(len(ticks)), ticks, fontsize=8, rotation=90 if is_crowded else 0)
            axes.set(xlim=(-0.5, len(ticks) - 0.5), xlabel=setting_names)
            axes.set_title(textwrap.fill(label, 90 // across), fontsize=8.5)
        figure.supylabel(textwrap.fill(measure, 28 * down), fontsize=9)
        figures.legend(axes)

    size = (min(8, 2 + 3 * across), (2.5 if is_crowded else 2.2) * down)
    is_by_split = shown[0][1][0].is_by_split
    caption = f"Vertical lines are 95% {'prediction ' if is_by_split else ''}intervals."
    return Chart(f"figure-{table.name}", "", caption, draw, size)


def _draw_row(axes: "Axes", row: Sequence[TableCell], joined: bool) -> None:
    ours, theirs = figures.NETWORK, figures.SECOND
    unit = "a split" if row[0].is_by_split else "a seed"
    for at, cell in enumerate(row):
        spread = at + np.linspace(-0.25, 0.25, len(cell.values) + 2)[1:-1]
        seeds = list(cell.values.values())
        axes.plot(spread, seeds, "o", color=ours, alpha=0.35, markersize=3, label=unit)
        axes.plot([at, at], [cell.shown.low, cell.shown.high], color=ours)
        if cell.published is not None:
            axes.plot(at, cell.published, "X", color=theirs, markersize=7, label="published")
    means = [cell.estimate.mean for cell in row]
    axes.plot(means, "D-" if joined else "D", color=ours, label="our mean")
    if row[0].is_share:
        figures.share_axis(axes, "")


def antecedent_curves(table: StudyTable, cells: Sequence[TableCell], ledger: Ledger) -> list[Chart]:
    """Of the table's first run, if it is of reflexives."""
    plan = next(plan for cell in cells for plan in cell.plans)
    rows = [row for row in read_rows(ledger.curves) if row["key"] == plan.key]
    if not rows or not isinstance(task := plan.description, Reflexive):
        return []
    curves = {name: [float(row[f"antecedent:{name}"]) for row in rows] for name in task.names}
    frame = pd.DataFrame(curves, index=[int(row["epoch"]) for row in rows])

    def draw(figure: "Figure") -> None:
        draw_antecedent_curves(figure.subplots(), frame, task.withheld_names)

    return [Chart(f"figure-{table.name}", "", f"The first seed, {plan.procedure.seed}.", draw)]
