"""The words, figures and tables of a `failure` report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from probe.analysis.driver.overview import seeds_chart
from probe.analysis.failure.measure import ENOUGH, Failure, FailureOptions
from probe.errors import listing
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Table
from probe.results.statistics import Estimate

FORGETTING = "Which words change the answer?"


def finding(found: Failure) -> str:
    where = "unseen inputs of complexity {} and {}".format(*found.scored)
    right = f"It is right on {found.accuracy:.0%}, where a constant gets {found.chance:.0%}."
    if (rung := found.chosen) is None:
        best = max(found.rungs, key=lambda each: each.fit)
        return (
            f"Unexplained: no strategy accounts for {ENOUGH:.0%} of its answers to {where}; the "
            f"nearest is {best.label}, at {best.fit:.2f}. {right}"
        )
    if rung.strategy == "compositional":
        return f"Compositional: it gives the true answer to {rung.fit:.0%} of {where}."
    if rung.strategy == "suffix":
        return (
            f"Suffix matching: {rung.fit:.0%} of its answers to {where} follow from {rung.label}. "
            f"{right}"
        )
    if rung.strategy == "merged-classes":
        known = rung.label.removesuffix(" (κ)")
        return f"Merged classes: on {where} it knows {known}, with κ = {rung.fit:.2f}. {right}"
    note = f"That is not the training set's majority class, which is {found.training_majority}."
    if found.constant == found.training_majority:
        note = (
            f"That is the training set's majority class, by {100 * found.majority_margin:.1f} "
            "points."
        )
    if not found.majority_margin:
        note = "The training set has no single majority class."
    return f"Majority class: it answers {found.constant} to {rung.fit:.0%} of {where}. {note}"


def headline(runs: Sequence[Failure]) -> str:
    counts = Counter(map(_strategy, runs)).most_common()
    accuracy = Estimate.of_scores(found.accuracy for found in runs)
    tally = listing(f"{name} in {count}" for name, count in counts)
    return f"Of {len(runs)} networks: {tally}. Accuracy on unseen inputs is {accuracy}."


def parts(found: Failure) -> list[Part]:
    def draw_ladder(figure: Any) -> None:
        axes = figure.subplots()
        labels = [
            rung.label if rung.strategy != "merged-classes" else "merged classes (κ)"
            for rung in found.rungs
        ]
        figures.bars(axes, labels, {"fit": [max(0, rung.fit) for rung in found.rungs]})
        for bar, rung in zip(axes.patches, found.rungs, strict=True):
            bar.set_color(figures.NETWORK if rung is found.chosen else "#c4c4c4")
        axes.axvline(ENOUGH, color=figures.CONTROL, linestyle="--")
        axes.set_xlabel("share of the network's answers explained")

    def draw_forgetting(figure: Any) -> None:
        _forgetting(axes := figure.subplots(), [found])
        figures.legend(axes)

    def draw_confusion(figure: Any) -> None:
        pairs = Counter((item.truth, item.answer) for item in found.items)
        names = sorted({name for pair in pairs for name in pair}, key=figures.natural)
        heat = HeatMap(
            "", names, names, [[pairs[truth, said] for said in names] for truth in names]
        )
        figures.heat_map(axes := figure.subplots(), heat, numbers="{:.0f}")
        axes.set(xlabel="network's answer", ylabel="true answer")

    columns = [f"Fit at {level} (n = {len(items)})" for level, items in found.scored.items()]
    frame = pd.DataFrame(
        [[rung.label, *rung.fits, rung.task_accuracy, found.chance] for rung in found.rungs],
        columns=["Explanation", *columns, "Its own accuracy", "A constant's"],
    )
    first = f"The first from the top to reach {ENOUGH} is taken."
    replaced = f"One content word of an input of complexity {max(found.scored)} is replaced."
    height = 0.7 + 0.3 * len(found.rungs)
    return [
        Chart("ladder", "The ladder of explanations", first, draw_ladder, (6.4, height)),
        Table(
            "ladder", "By complexity", "Its own accuracy is what following it would score.", frame
        ),
        Chart("forgetting", FORGETTING, replaced, draw_forgetting, (6.4, 2.6)),
        Chart(
            "confusion", "Confusion matrix", "Counts of unseen inputs.", draw_confusion, (4, 3.2)
        ),
        Table("examples", "Telling examples", "Mistakes come first.", found.examples),
    ]


def across(groups: Mapping[str, Sequence[Failure]]) -> list[Part]:
    columns = min(3, len(groups))
    rows = -(-len(groups) // columns)

    def draw(figure: Any) -> None:
        for index, (label, runs) in enumerate(groups.items(), 1):
            _forgetting(axes := figure.add_subplot(rows, columns, index), runs)
            axes.set_title(label, wrap=True)
        figures.legend(axes)

    counts = {label: Counter(map(_strategy, runs)) for label, runs in groups.items()}
    frame = pd.DataFrame(counts).fillna(0).astype(int).rename_axis("Strategy").reset_index()
    accuracies = {label: [found.accuracy for found in runs] for label, runs in groups.items()}
    return [
        Table("strategies", "Strategies side by side", "Counts of runs.", frame),
        seeds_chart("accuracy", "Accuracy on unseen inputs", "accuracy", accuracies),
        Chart("forgetting", FORGETTING, "One line for each run.", draw, (7.4, 2.7 * rows)),
    ]


def method(options: FailureOptions) -> str:
    return (
        f"Up to {options.count} inputs that were not in training were drawn at the top trained "
        f"complexity and the next (seed {options.seed}). Explanations of the network's answers "
        "were fitted on about a third of them and scored on the rest, and the first whose mean "
        f"fit over the two complexities reached {ENOUGH} was taken, in this order: one constant; "
        "the true answer; the last j content words, shortest first, scored only on longer inputs; "
        f"and merged classes, for which one partition had to reach κ = {ENOUGH} at both."
    )


def _strategy(found: Failure) -> str:
    length = found.chosen and found.chosen.suffix_length
    return f"suffix of {length}" if length else found.strategy


def _forgetting(axes: Any, runs: Sequence[Failure]) -> None:
    for frame in (found.forgetting for found in runs):
        axes.plot(
            frame["distance"],
            frame["changes"],
            "o-",
            color=figures.NETWORK,
            alpha=0.7,
            label="network",
        )
        figures.control_line(axes, frame["distance"], frame["should"], "the true answer")
    figures.whole_numbers(axes, "content words from the end")
    figures.share_axis(axes, "answer changes")
