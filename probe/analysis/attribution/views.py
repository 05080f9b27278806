"""The figures and tables of an `attribution` report."""

import textwrap
from typing import Any

import pandas as pd

from probe.analysis.attribution.measure import METHODS
from probe.analysis.attribution.places import Anchor
from probe.analysis.attribution.scores import Attribution, Explained
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Table
from probe.results.rounding import percent

INPUTS_DRAWN = 2
TOKENS_DRAWN = 400
"""Inputs that were asked for are drawn until they come to this many tokens."""
MOST_LABELS = 16
MOST_NUMBERED = 4
"""Columns of a heat map that leave room for a number in each cell."""
ACROSS, DOWN = 3, 2
AXIS_LABELS = {"start": "tokens after the first", "end": "tokens before the last"}


def parts(found: Attribution) -> list[Part]:
    rows = [[_spoken(a), _spoken(b), *found.agreement(a, b)] for a, b in found.pairs]
    for method in METHODS:
        with_twin = found.agreement(method, method, untrained=True)
        rows.append([_spoken(method), "itself, untrained", *with_twin])
    frame = pd.DataFrame(rows, columns=["Method", "Against", "Same top word", "Chance"])
    return [
        _positions_chart(found),
        *(_heat_chart(each, number) for number, each in _drawn(found).items()),
        Table("agreement", "How far the methods agree", "Shares of output tokens.", frame),
    ]


def _drawn(found: Attribution) -> dict[int, Explained]:
    """By their numbers among all the inputs, from 1."""
    drawn: dict[int, Explained] = {}
    for index, each in zip(found.workload.inputs, found.inputs, strict=True):
        has_room = sum(shown.words for shown in drawn.values()) < TOKENS_DRAWN
        if has_room and (found.asked or len(drawn) < INPUTS_DRAWN):
            drawn[index + 1] = each
    return drawn


def _positions_chart(found: Attribution) -> Chart:
    anchor: Anchor = found.stretch.anchor if found.verdict == "localised" else "end"

    def draw(figure: Any) -> None:
        panels = figure.subplots(1, len(METHODS), sharey=True)
        for axes, method in zip(panels, METHODS, strict=True):
            trained = found.profile(method, anchor)
            untrained = found.profile(method, anchor, untrained=True)
            figures.lines(axes, trained.index, {"trained": trained})
            figures.control_line(axes, untrained.index, untrained, "untrained")
            figures.whole_numbers(axes, AXIS_LABELS[anchor])
            figures.share_axis(axes, "share of attribution" if method == METHODS[0] else "")
            axes.set_title(_spoken(method))
        figures.legend(axes)

    caption = (
        "Each line's shares sum to 1, however little weight there is, and only the longer inputs "
        "reach the far positions. The convergence error of integrated gradients is "
        f"{percent(found.error)} of the change explained."
    )
    if (drawn := len(_drawn(found))) < len(found.inputs):
        caption += f" Of the {len(found.inputs)} inputs, {drawn} are drawn below."
    return Chart("positions", "Attribution by position", caption, draw, (7.4, 2.4))


def _heat_chart(explained: Explained, number: int) -> Chart:
    panels = {_spoken(method): scores for method, scores in explained.scores.items()}
    for method in METHODS[: ACROSS * DOWN - len(panels)]:
        panels[f"{_spoken(method)}, untrained"] = explained.untrained[method]

    def draw(figure: Any) -> None:
        grid = figure.subplots(DOWN, ACROSS).flat
        for axes, (label, scores) in zip(grid, panels.items(), strict=True):
            heat = HeatMap(label, explained.source, explained.output, scores.tolist())
            numbers = None if len(heat.columns) <= MOST_NUMBERED else ""
            figures.heat_map(axes, heat, signed=True, numbers=numbers, most_labels=MOST_LABELS)
        figure.supxlabel("input word", fontsize=9)
        figure.supylabel("output token", fontsize=9)

    text = textwrap.shorten(" ".join(explained.source[: explained.words]), 200, placeholder=" …")
    caption = "Blue supports the token written, and red opposes it. Each panel has its own scale."
    height = DOWN * (1.1 + 0.22 * min(len(explained.output), MOST_LABELS))
    return Chart(f"input-{number}", f"“{text}”", caption, draw, (7.4, height))


def _spoken(method: str) -> str:
    return method.replace("_", " ")
