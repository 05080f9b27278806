"""The figures and tables of a `geometry` report."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.geometry.clusters import SOME_GROUPING
from probe.analysis.geometry.conjectures import Nearness
from probe.analysis.geometry.measure import Geometry
from probe.analysis.geometry.stack import stack_chart
from probe.results import figures
from probe.results.parts import Chart, Part, Table

SCORE_HEADINGS = {
    "nearest": "Nearest is the right one",
    "chance": "Chance",
    "distance_ratio": "Distance ratio",
}


def parts(found: Geometry) -> list[Part]:
    shown: list[Part] = [_chart(found, name) for name in found.colourings]
    shown += map(stack_chart, found.stacks)
    if found.coreference:
        title = "Do phrases reach the state of the name that they refer to?"
        shown.append(_nearness_table("coreference", title, found.coreference))
    if found.analogy:
        title = "Does a reflexive lie where the other names predict?"
        shown.append(_nearness_table("analogy", title, found.analogy))
    if found.clusters:
        shown.append(_clusters_table(found))
    return shown


def _nearness_table(name: str, title: str, scores: Nearness) -> Table:
    frame = pd.DataFrame(scores).T.rename(columns=SCORE_HEADINGS)
    caption = "The ratio is the mean distance to the right one over that to the others."
    return Table(name, title, caption, frame.rename_axis("States").reset_index())


def _clusters_table(found: Geometry) -> Table:
    frame = pd.DataFrame([{"variable": name, **each} for name, each in found.clusters.items()])
    frame = frame.dropna(axis=1, how="all")  # a recording has no untrained network
    frame["rivals"] = [", ".join(names) or None for names in frame["rivals"]]
    caption = (
        "A silhouette is 1 for tight, distant clusters and about 0 for none, and is measured in "
        "the full space. P is how often shuffled labels do as well; clusters also take a "
        f"silhouette of {SOME_GROUPING}. A variable can be decodable without them. A rival is "
        "something duller that may account for them."
    )
    return Table("clusters", "Clusters by variable", caption, frame.rename(columns=str.capitalize))


def _chart(found: Geometry, variable: str) -> Chart:
    def draw(figure: Any) -> None:
        axes, values = figure.subplots(), found.colourings[variable]
        colours = figures.colours_of(values[values != ""]) | {"(no value)": "#cccccc"}
        figures.scatter(axes, found.points, np.where(values == "", "(no value)", values), colours)
        figures.legend(axes, variable)
        arrow = {"arrowstyle": "->", "color": figures.INK, "linewidth": 0.9}
        for start, end in pairwise(found.path):
            axes.annotate("", end, start, arrowprops=arrow)
        box = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
        for number, (token, point) in enumerate(zip(found.path_tokens, found.path, strict=True), 1):
            offset = {"xytext": (4, 4), "textcoords": "offset points"}
            axes.annotate(f"{number} {token}", point, fontsize=8, bbox=box, **offset)
        axes.update_datalim(found.path)
        axes.set(xlabel=found.axis_labels[0], ylabel=found.axis_labels[1])
        axes.margins(0.1)

    caption = f"One point for each prefix, with the path of “{' '.join(found.path_tokens)}”."
    if found.axis_labels[0].startswith("UMAP"):
        caption += " UMAP's distances and gaps are not the network's; nothing is measured in them."
    return Chart(f"by-{variable}", f"{found.part}, by {variable}", caption, draw, (7, 4.4))
