"""The words, figures and tables of a `geometry` report."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.geometry.clusters import BEYOND_A_RIVAL, CLEAR_CLUSTERS, SHUFFLES, SOME_GROUPING
from probe.analysis.geometry.conjectures import Scores
from probe.analysis.geometry.measure import Geometry, GeometryOptions
from probe.analysis.geometry.stack import stack_chart
from probe.errors import listing
from probe.results import figures
from probe.results.parts import Chart, Part, Table
from probe.results.statistics import Estimate

SCORE_HEADINGS = {
    "nearest": "Nearest is the right one",
    "chance": "Chance",
    "distance_ratio": "Distance ratio",
}


def finding(found: Geometry) -> str:
    sentences = []
    if scores := found.coreference:
        sentences.append(
            "A phrase's state is nearest to that of the name it refers to in "
            f"{_compared(scores['trained'], scores['untrained'])} as far from it as from the other "
            "names."
        )
        if rest := scores.get("without the read-out"):
            sentences.append(
                f"Without the read-out's own directions, it is nearest in {rest['nearest']:.0%}."
            )
    if scores := found.analogy:
        sentences.append(
            "The point that the other names predict for a withheld name's reflexive is nearest to "
            f"the real one in {_compared(scores['withheld names'], scores['untrained'])} as far "
            "from it as from the other names' reflexives."
        )
        if scores["untrained"]["nearest"] >= scores["withheld names"]["nearest"] - 0.05:
            sentences.append("An untrained network does as well, so training is not the cause.")
    return " ".join([*sentences, *about_clusters(found)])


def about_clusters(found: Geometry) -> list[str]:
    grouped = {name: each for name, each in found.clusters.items() if each["clusters"] != "none"}
    others = [name for name in found.clusters if name not in grouped]
    untested = [name for name in found.colourings if name not in found.clusters]
    states = f"The states of {found.part}" if found.names_its_part else "States"
    sentences = []
    if grouped:
        graded = (f"{name} ({_graded(each)})" for name, each in grouped.items())
        sentences.append(f"{states} cluster by {', '.join(graded)}.")
    sentences += _rivals(grouped)
    if others:
        sentences.append(
            f"{'They' if grouped else states} do not cluster by {', '.join(others)}, which they "
            "may hold all the same."
        )
    if untested:
        sentences.append(f"Not tested: {', '.join(untested)}, with too few values or classes.")
    return sentences


def _graded(clusters: dict[str, Any]) -> str:
    control = "" if clusters["untrained"] is None else f", untrained {clusters['untrained']:.2f}"
    return f"{clusters['clusters']}: silhouette {clusters['silhouette']:.2f}{control}"


def _rivals(variables: dict[str, dict[str, Any]]) -> list[str]:
    accounted = defaultdict(list)
    for name, clusters in variables.items():
        for rival in clusters["rivals"]:
            accounted[rival].append(name)
    return [
        f"The {rival} alone may account for the clusters by {', '.join(names)}."
        for rival, names in accounted.items()
    ]


def _compared(scores: dict[str, float], untrained: dict[str, float]) -> str:
    return (
        f"{scores['nearest']:.0%} of cases (untrained {untrained['nearest']:.0%}, chance "
        f"{scores['chance']:.0%}), and on average {scores['distance_ratio']:.2f} times"
    )


def headline(runs: Sequence[Geometry]) -> str:
    def nearest(tests: Sequence[Scores], key: str) -> str:
        means = (
            Estimate.of_scores(each[k]["nearest"] for each in tests) for k in (key, "untrained")
        )
        return "{} of cases (untrained {})".format(*means)

    sentences = []
    if all(tests := [found.coreference for found in runs]):
        sentences.append(
            f"A phrase's state is nearest to its referent's in {nearest(tests, 'trained')}."
        )
    if all(tests := [found.analogy for found in runs]):
        sentences.append(
            f"The analogy finds a withheld reflexive in {nearest(tests, 'withheld names')}."
        )
    counts = Counter(
        n for r in runs for n, each in r.clusters.items() if each["clusters"] != "none"
    )
    tally = listing(f"{name} in {count}" for name, count in counts.most_common())
    sentences.append(
        f"Of {len(runs)} networks, states cluster by {tally or 'none of the variables tested'}."
    )
    rivalled = Counter(
        (rival, name) for r in runs for name, each in r.clusters.items() for rival in each["rivals"]
    )
    sentences += [
        f"In {count}, the {rival} alone may account for the clusters by {name}."
        for (rival, name), count in rivalled.items()
    ]
    return " ".join(sentences)


def parts(found: Geometry) -> list[Part]:
    shown: list[Part] = [_chart(found, name) for name in found.colourings]
    shown += map(stack_chart, found.stacks)
    ratio = "The ratio is the mean distance to the right one over that to the others."
    for name, title, scores in (
        (
            "coreference",
            "Do phrases reach the state of the name that they refer to?",
            found.coreference,
        ),
        ("analogy", "Does a reflexive lie where the other names predict?", found.analogy),
    ):
        if scores:
            frame = pd.DataFrame(scores).T.rename(columns=SCORE_HEADINGS)
            shown.append(Table(name, title, ratio, frame.rename_axis("States").reset_index()))
    if found.clusters:
        frame = pd.DataFrame([{"variable": name} | each for name, each in found.clusters.items()])
        frame = frame.dropna(axis=1, how="all")  # a recording has no untrained network
        frame["rivals"] = [", ".join(names) or None for names in frame["rivals"]]
        caption = (
            "Silhouettes in the full space. A variable can be decodable without forming clusters. "
            "A rival is something duller that may account for them."
        )
        shown.append(
            Table("clusters", "Clusters by variable", caption, frame.rename(columns=str.capitalize))
        )
    return shown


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


def how_measured(options: GeometryOptions) -> str:
    return (
        f"were drawn with {'UMAP' if options.umap else 'PCA'}. All distances are Euclidean, in the "
        f"full space. A variable forms clusters if its silhouette beats those of {SHUFFLES} "
        f"shuffles of its labels and reaches {SOME_GROUPING} (loose) or {CLEAR_CLUSTERS} (clear). "
        "Labels that belong to whole inputs were shuffled among inputs. The current word or the "
        "position is a rival unless the silhouette also beats all of as many shuffles among states "
        f"that share it, and their mean by {BEYOND_A_RIVAL}."
    )


def method(options: GeometryOptions) -> str:
    return (
        f"States ({options.part}) from about {options.sample:,} tokens of "
        f"{options.source}, one for each distinct prefix, {how_measured(options)} For possessives, "
        "each phrase's last state was compared with each name's. For reflexives, a name's "
        "reflexive was predicted as its mean encoding with other objects, plus the mean "
        "difference that the reflexive makes for the other trained names."
    )
