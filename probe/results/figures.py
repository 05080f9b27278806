"""One look for every figure, and the few kinds that several analyses share."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from probe.results.parts import Chart, HeatMap
from probe.results.rounding import decimal, fixed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, then Tol's: they stay apart for colour-blind readers.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99", "#AA4499"),
)
MARKERS = "os^DvPX<>p*h"
NETWORK, SECOND = PALETTE[:2]
CONTROL, INK, MARK = "#8a8a8a", "#222222", "#B34A00"
MOST_IN_LEGEND = 26
SMALL_FONT, CHARACTERS_PER_INCH = 8, 15
MOST_NUMBERED_CELLS = 100

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a user's token is a dollar sign
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "probe",
    "pdf.fonttype": 42,
    "figure.autolayout": False,  # each figure names its own layout
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
}


@contextmanager
def drawn(chart: Chart) -> Iterator[Figure]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(STYLE):
        figure = Figure(chart.size, layout="constrained")
        chart.draw(figure)
        yield figure


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """By sorted name, so that a class has one colour everywhere."""
    return dict(zip(sorted(set(names), key=natural), cycle(PALETTE), strict=False))


def natural(name: str) -> tuple[float, str]:
    """A key to sort by: whole numbers by their size, and then other names."""
    return (len(name) if name.isdecimal() else math.inf, name)


def legend(axes: Axes, title: str | None = None) -> None:
    """Beside the figure. Matplotlib would leave out a user's label that starts with `_`."""
    artists: list[Any] = [*axes.lines, *axes.collections, *axes.containers]
    named = {str(each.get_label()): each for each in artists}
    shown = {k: v for k, v in named.items() if not k.startswith(("_child", "_cont", "_nolegend"))}
    if 0 < len(shown) <= MOST_IN_LEGEND:
        columns = 1 if len(shown) <= MOST_IN_LEGEND / 2 else 2
        axes.figure.legend(
            shown.values(),
            [_wrapped(name, 30) for name in shown],
            title=title,
            loc="outside right upper",
            ncols=columns,
        )


def share_axis(axes: Axes, label: str) -> None:
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_axisbelow(True)


def whole_numbers(axes: Axes, label: str) -> None:
    axes.set_xlabel(label)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins=6)


def log_axis(axes: Axes, label: str, largest: float) -> None:
    axes.set(xscale="log", xlabel=label)
    ticks = [
        tick for tick in (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000) if tick <= 1.1 * largest
    ]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()


def lines(axes: Axes, x: Sequence[Any], series: Mapping[str, Sequence[float]]) -> None:
    for (label, y), colour, marker in zip(series.items(), cycle(PALETTE), cycle(MARKERS)):
        axes.plot(x, y, color=colour, marker=marker, label=label)


def control_line(axes: Axes, x: Sequence[Any], y: Sequence[float], label: str) -> None:
    axes.plot(x, y, color=CONTROL, linestyle=":", label=label)


def bars(axes: Axes, groups: Sequence[str], series: Mapping[str, Sequence[float]]) -> None:
    """Horizontal bars of shares. The first series is the finding; the rest are its controls."""
    height = 0.8 / len(series)
    fills = cycle([NETWORK, "#6f6f6f", "#c4c4c4", SECOND])
    for index, (label, values) in enumerate(series.items()):
        places = np.arange(len(groups)) + (index - (len(series) - 1) / 2) * height
        drawn_bars = axes.barh(places, values, height, color=next(fills), label=label)
        written = ["" if math.isnan(value) else decimal(value) for value in values]
        axes.bar_label(drawn_bars, written, padding=2, fontsize=SMALL_FONT)
    axes.set_yticks(range(len(groups)), [_wrapped(group, 45) for group in groups])
    axes.set(xlim=(0, 1.1), ylim=(len(groups) - 0.5, -0.5))
    if len(series) > 1:
        legend(axes)


def scatter(axes: Axes, points: np.ndarray, labels: np.ndarray, colours: Mapping[str, str]) -> None:
    size = 22 if len(points) < 300 else 8
    for (name, colour), marker in zip(colours.items(), cycle(MARKERS)):
        if len(own := points[labels == name]):
            style: dict[str, Any] = {"color": colour, "marker": marker, "alpha": 0.75, "lw": 0}
            axes.scatter(
                own[:, 0], own[:, 1], s=size, label=name, rasterized=len(points) > 300, **style
            )


def heat_map(
    axes: Axes,
    heat: HeatMap,
    signed: bool = False,
    numbers: str | None = None,
    most_labels: int = 60,
) -> None:
    """`numbers` is a format for the cells, if they are not to be written as a table has them."""
    values = np.array(heat.values, dtype=float)
    top = float(np.abs(np.nan_to_num(values)).max()) or 1.0
    colours, bottom = ("RdBu", -top) if signed else ("Blues", 0)
    axes.imshow(values, cmap=colours, vmin=bottom, vmax=top, aspect="auto", interpolation="none")
    axes.set_xticks(*_ticks(heat.columns, most_labels), rotation=40, ha="right")
    axes.set_yticks(*_ticks(heat.rows, most_labels))
    axes.set_title(heat.label)
    axes.spines[:].set_visible(False)
    if heat.marked_row is not None:
        top_edge, bottom_edge = heat.marked_row - 0.5, heat.marked_row + 0.5
        axes.axhspan(top_edge, bottom_edge, fill=False, color=MARK, linewidth=2, clip_on=False)
    if values.size > MOST_NUMBERED_CELLS:
        return
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    room = CHARACTERS_PER_INCH * inches / len(heat.columns)
    texts = {at: _cell_text(float(value), numbers, room) for at, value in np.ndenumerate(values)}
    if not 0 < max(map(len, texts.values())) <= room:
        return  # they would run into each other
    for (row, column), text in texts.items():
        ink = "white" if abs(values[row, column]) > 0.6 * top else INK
        axes.text(column, row, text, ha="center", va="center", fontsize=SMALL_FONT, color=ink)


def _cell_text(value: float, numbers: str | None, room: float) -> str:
    if math.isnan(value):
        return ""
    if numbers is None:
        shorter_in_turn = decimal(value), fixed(value), fixed(value, places=1)
        return next((text for text in shorter_in_turn if len(text) <= room), shorter_in_turn[-1])
    text = numbers.format(value)
    return text if text.strip("-0.") else text.removeprefix("-")


def _ticks(labels: Sequence[str], most: int) -> tuple[range, list[str]]:
    """Where there are too many to read, a few at even steps, each with its number from 1."""
    if len(labels) <= most:
        return range(len(labels)), [_clipped(label) for label in labels]
    places = range(0, len(labels), math.ceil(2 * len(labels) / most))
    return places, [f"{place + 1}: {_clipped(labels[place])}" for place in places]


def _wrapped(label: str, width: int) -> str:
    """A label of several lines is left as it was written."""
    if "\n" in label or len(label) <= width:
        return label
    return textwrap.fill(label, width, max_lines=3, placeholder="…")


def _clipped(label: str) -> str:
    """A very long word would leave no room for the figure."""
    return label if len(label) <= 19 else f"{label[:8]}…{label[-10:]}"
