"""The figure of a study's table."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from probe.analysis.attention.views import draw_antecedent_curves
from probe.results import figures
from probe.results.parts import Chart
from probe.sweeps.cells import Cell
from probe.sweeps.ledger import Ledger, read_rows
from probe.sweeps.study import StudyTable, crossed
from probe.tasks import Reflexive

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 16


def panels(table: StudyTable, labels: Sequence[str], cells: list[list[Cell]]) -> Chart:
    """A panel for each row that has runs."""
    ticks = ["\n".join(map(str, column.values())) for column in crossed(table.columns)]
    rows = zip(labels, cells, strict=True)
    shown = [(label, row) for label, row in rows if any(cell.values for cell in row)][:MOST_PANELS]
    across = min(len(shown), 2 if len(ticks) > 5 else 3)
    crowded = len(ticks) * max(map(len, ticks)) * across > 100
    down = -(-len(shown) // across)

    def draw(figure: "Figure") -> None:
        for index, (label, row) in enumerate(shown, 1):
            axes = figure.add_subplot(down, across, index)
            _draw_row(axes, row, joined=table.figure == "lines")
            axes.set_xticks(range(len(ticks)), ticks, fontsize=8, rotation=90 * crowded)
            axes.set(xlim=(-0.5, len(ticks) - 0.5), xlabel=", ".join(table.columns))
            axes.set_title("\n".join(textwrap.wrap(label, 90 // across)), fontsize=8.5)
        measures = {row.measure for row in table.rows}
        figure.supylabel(measures.pop() if len(measures) == 1 else "the row's measure", fontsize=9)
        figures.legend(axes)

    size = (min(8, 2 + 3 * across), (3 if crowded else 2.2) * down)
    return Chart(f"figure-{table.name}", "", "Vertical lines are 95% intervals.", draw, size)


def _draw_row(axes: "Axes", row: Sequence[Cell], joined: bool) -> None:
    ours, theirs = figures.NETWORK, figures.SECOND
    for at, cell in enumerate(row):
        spread = at + np.linspace(-0.25, 0.25, len(cell.values) + 2)[1:-1]
        seeds = list(cell.values.values())
        axes.plot(spread, seeds, "o", color=ours, alpha=0.35, markersize=3, label="a seed")
        axes.plot([at, at], [cell.estimate.low, cell.estimate.high], color=ours)
        if cell.published is not None:
            axes.plot(at, cell.published, "X", color=theirs, markersize=7, label="published")
    means = [cell.estimate.mean for cell in row]
    axes.plot(means, "D-" if joined else "D", color=ours, label="our mean")
    if row[0].is_share:
        figures.share_axis(axes, "")


def antecedent_curves(table: StudyTable, cell: Cell, ledger: Ledger) -> list[Chart]:
    """Of the cell's first run, if it is of reflexives."""
    plan = cell.plans[0]
    rows = [row for row in read_rows(ledger.curves) if row["key"] == plan.key]
    if not rows or not isinstance(task := plan.description, Reflexive):
        return []
    curves = {name: [float(row[f"antecedent:{name}"]) for row in rows] for name in task.names}
    frame = pd.DataFrame(curves, index=[int(row["epoch"]) for row in rows])

    def draw(figure: "Figure") -> None:
        draw_antecedent_curves(figure.subplots(), frame, task.withheld_names)

    return [Chart(f"figure-{table.name}", "", f"The first seed, {plan.procedure.seed}.", draw)]
