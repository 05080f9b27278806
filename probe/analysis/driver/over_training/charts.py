"""A panel for each measure, with a line for each seed."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from probe.analysis.driver.over_training.curves import Curve, has_values, is_numeric
from probe.results import figures
from probe.results.parts import Chart
from probe.results.statistics import words

COLUMNS, MOST_PANELS = 3, 9
MOST_LABELLED_STEPS = 6
LONGEST_LABEL = 18


def charts(
    name: str, title: str, curves: Sequence[Curve], panels: Mapping[str, str]
) -> list[Chart]:
    keys = [key for key in panels if has_values(curves, key)]
    pages = [keys[first : first + MOST_PANELS] for first in range(0, len(keys), MOST_PANELS)]
    return [_chart(name, title, curves, {key: panels[key] for key in page}) for page in pages]


def _chart(name: str, title: str, curves: Sequence[Curve], panels: Mapping[str, str]) -> Chart:
    columns, rows = min(COLUMNS, len(panels)), math.ceil(len(panels) / COLUMNS)
    steps = sorted({step for curve in curves for step in curve.curriculum_steps.items()})
    refused = sorted({epoch for curve in curves for epoch in curve.refusals})
    last = max(curve.epochs[-1] for curve in curves)

    def draw(figure: Any) -> None:
        for number, (key, heading) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, number)
            (_numbers if is_numeric(curves, key) else _labels)(axes, curves, key)
            _mark(axes, [step for step in steps if step[0] <= last], refused)
            axes.set_title(textwrap.fill(heading, 28), pad=12)
            axes.set_xlim(0, 1.04 * last)
            figures.whole_numbers(axes, "epoch")
        if len(curves) > 1:
            handles, labels = figure.axes[0].get_legend_handles_labels()
            figure.legend(handles, labels, loc="outside lower center", ncols=min(6, len(curves)))

    caption = "A dot for each recorded epoch."
    if steps:
        caption += " Dashed lines mark where the curriculum brings in a greater complexity."
    if refused:
        caption += " A cross on the axis marks an epoch that the analysis refused."
    return Chart(name, title, caption, draw, (max(4.5, 2.6 * columns), 2.0 * rows + 0.4))


def _styles(curves: Sequence[Curve]) -> list[dict[str, Any]]:
    has_legend = len(curves) <= len(figures.PALETTE)
    return [
        {"color": colour, "marker": marker, "markersize": 3, "linewidth": 1}
        | {"label": f"seed {curve.run.seed}" if has_legend else None}
        for curve, colour, marker in zip(curves, cycle(figures.PALETTE), cycle(figures.MARKERS))
    ]


def _numbers(axes: Any, curves: Sequence[Curve], key: str) -> None:
    for curve, style in zip(curves, _styles(curves), strict=True):
        numbers = curve.numbers(key)
        axes.plot(curve.epochs, [numbers.get(epoch, np.nan) for epoch in curve.epochs], **style)
    values = [value for curve in curves for value in curve.numbers(key).values()]
    if all(isinstance(value, int) for value in values):
        axes.locator_params(axis="y", integer=True, min_n_ticks=1)
    elif all(0 <= value <= 1 for value in values) and max(values) > 0.1:
        axes.set_ylim(-0.05, 1.05)  # or a share's small wobbles would fill the panel


def _labels(axes: Any, curves: Sequence[Curve], key: str) -> None:
    """Each seed is set a little apart, so that none hides another."""
    series = [{epoch: words(value) for epoch, value in c.of(key).items()} for c in curves]
    names = sorted({name for each in series for name in each.values()}, key=_no_value_first)
    shifts = np.linspace(-0.3, 0.3, len(curves) + 2)[1:-1]
    for curve, each, shift, style in zip(curves, series, shifts, _styles(curves), strict=True):
        heights = [names.index(each[e]) + shift if e in each else np.nan for e in curve.epochs]
        axes.plot(curve.epochs, heights, **style)
    shown = [name if len(name) <= LONGEST_LABEL else f"…{name[-LONGEST_LABEL:]}" for name in names]
    axes.set_yticks(range(len(names)), shown)
    axes.set_ylim(-0.5, len(names) - 0.5)


def _no_value_first(name: str) -> tuple[bool, str]:
    return name != words(None), name


def _mark(axes: Any, steps: Sequence[tuple[int, int]], refused: Sequence[int]) -> None:
    along = axes.get_xaxis_transform()
    for epoch, complexity in steps:
        # A recorded epoch shows the weights after it, so the step lies just before.
        axes.axvline(epoch - 0.5, color=figures.CONTROL, linestyle="--", linewidth=0.8, zorder=0)
        if len(steps) <= MOST_LABELLED_STEPS:
            style = {"ha": "center", "va": "bottom", "fontsize": 7, "color": "#555555"}
            axes.text(epoch - 0.5, 1, str(complexity), transform=along, **style)
    if refused:
        style = {"color": figures.INK, "clip_on": False, "transform": along}
        axes.plot(refused, [0] * len(refused), "x", markersize=6, **style)
