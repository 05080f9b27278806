"""The figure and table of trained subspaces."""

from collections.abc import Sequence
from dataclasses import asdict
from textwrap import fill
from typing import Any

import pandas as pd

from probe.analysis.intervention.subspace.measure import Alignment
from probe.results import figures
from probe.results.parts import Chart, Part, Table

SERIES = {
    "followed": "Trained subspace",
    "twin": "Untrained twin",
    "wrong_logic": "Wrong logic",
    "random": "Random subspace",
}


def parts(found: Sequence[Alignment]) -> list[Part]:
    scores = [
        (each, kind, scored)
        for each in found
        for kind, scored in (("new pairs", each.new_pairs), ("held-out names", each.new_names))
        if scored
    ]
    rows = [
        {"Place": each.place.name, "Dimensions": each.dimensions, "Scored on": kind}
        | asdict(scored)
        | {"Whole site": each.whole}
        for each, kind, scored in scores
    ]
    frame = pd.DataFrame(rows).rename(columns={"pairs": "Pairs"} | SERIES)

    def draw(figure: Any) -> None:
        labels = [f"{fill(each.place.in_words, 32)},\n{kind}" for each, kind, _ in scores]
        series = {heading.lower(): list(frame[heading]) for heading in SERIES.values()}
        figures.bars(axes := figure.subplots(), labels, series)
        axes.set_xlabel("share of pairs that follow both ways")

    caption = (
        "A search can find a subspace in almost anything, so only pairs that it was not trained "
        "on count. The twin's and the wrong logic's subspaces were trained in the same way."
    )
    shares = (
        "The share of pairs in which a swap gives the predicted outputs in both directions. The "
        "whole site was exchanged within each of all the pairs."
    )
    return [
        Chart("subspace", "Swapping a trained subspace", caption, draw, (7, 0.8 + 0.8 * len(rows))),
        Table("subspaces", "The subspace and its controls", shares, frame),
    ]
