"""The figures and tables for a model with several heads."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from probe.analysis.attention.antecedent_heads import (
    DROP,
    HEAVY,
    IN_SOME,
    TIMES_UNIFORM,
    AntecedentHeads,
    Use,
)
from probe.analysis.attention.heads import HeadScores, head_name
from probe.analysis.attention.maps import ADDED
from probe.models.sites import Site
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Table
from probe.results.rounding import decimal, percent

ACROSS, PANELS_IN_A_CHART = 4, 16
MARKED = "The outlined row writes the object, which for a reflexive is its argument."
KINDS = {
    ("encoder", "encoder"): "Where each head looks within the input",
    ("decoder", "encoder"): "Where each of the decoder's heads looks in the input",
    ("decoder", "decoder"): "Where each of the decoder's heads looks in its own output",
}
USES: dict[Use, str] = {
    "needed": "matters",
    "stands-in": "matters with others masked",
    "none-shown": "no effect shown",
    "untested": "cannot be masked",
}


def heads_table(heads: HeadScores) -> Table:
    evened = f"{heads.measure.capitalize()} when evened out"
    rows = [(head_name(head.site), head.peak, head.evened) for head in heads.each]
    frame = pd.DataFrame(rows, columns=["Head", "Largest weight", evened])
    caption = (
        "One head at a time gives the same weight to all that it can see. Untouched, "
        f"{heads.measure} is {decimal(heads.untouched)}. A head that costs nothing alone may be "
        "doing what another does too, and an even head still passes on the mean of what it "
        "sees."
    )
    return Table("heads", "Which heads do the answers need?", caption, frame)


def antecedents_table(study: AntecedentHeads) -> Table:
    frame = pd.DataFrame(
        {
            "Head": head_name(head.site),
            "On the antecedent": head.weight,
            "On another subject": head.non_reflexive_weight,
            "Written with it masked": head.masked,
            "With the verb masked": head.verb_masked,
            "Masking it": USES[head.use],
        }
        for head in study.each
    )
    caption = (
        "An encoder's heads are read at the reflexive, and a decoder's as it writes the argument. "
        f"A head looks at the antecedent if it puts {TIMES_UNIFORM} times the uniform weight on "
        f"it, or {decimal(HEAVY)} in {percent(IN_SOME)} of the sentences. “Another subject” is "
        "that of a sentence whose object is another name: a head that looks there as much is not "
        "particular to reflexives. The next two columns give the share of reflexives whose "
        f"antecedent is written, which untouched is {decimal(study.untouched)}. A mask matters if "
        f"it costs {decimal(DROP)} more than that of the verb."
    )
    return Table("antecedent-heads", "Which heads look at the antecedent?", caption, frame)


def grids(sites: Sequence[Site], maps: Mapping[str, HeatMap], number: int) -> list[Chart]:
    """Every head's map of one input."""
    charts = []
    for (side, over), title in KINDS.items():
        own = [site for site in sites if (site.side, site.over) == (side, over)]
        for first in range(0, len(own), PANELS_IN_A_CHART):
            panels = {s.module: maps[s.name] for s in own[first : first + PANELS_IN_A_CHART]}
            name = f"heads-{number}-{side}-over-{over}-{first // PANELS_IN_A_CHART + 1}"
            charts.append(_grid(name, title, panels))
    return charts


def _grid(name: str, title: str, panels: Mapping[str, HeatMap]) -> Chart:
    across, down = min(ACROSS, len(panels)), math.ceil(len(panels) / ACROSS)
    first = next(iter(panels.values()))

    def draw(figure: Any) -> None:
        for index, (label, heat) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(down, across, index)
            columns = ["(added)" if name == ADDED else name for name in heat.columns]
            figures.heat_map(axes, replace(heat, columns=columns), numbers="", most_labels=16)
            axes.images[0].set_clim(0, 1)
            axes.set_title(label)
            axes.tick_params(labelsize=8, length=0)
            for text in axes.get_xticklabels():
                text.set(rotation=90, ha="center")
        figure.supxlabel("word attended to", fontsize=9)
        figure.supylabel("word that attends", fontsize=9)
        figure.colorbar(axes.images[0], ax=figure.axes, label="weight", shrink=0.8, aspect=30)

    caption = f"For “{first.label}”. Rows attend to columns."
    if any(ADDED in heat.columns for heat in panels.values()):
        caption += " A start token is under “added”."
    if first.marked_row is not None:
        caption += f" {MARKED}"
    return Chart(name, title, caption, draw, (1.2 + 1.7 * across, 0.3 + 2.3 * down))
