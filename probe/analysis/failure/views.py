"""The figures and tables of a `failure` report on classifiers."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from probe.analysis.failure import contest
from probe.analysis.failure.measure import Failure
from probe.analysis.failure.rungs import ENOUGH, Rung
from probe.analysis.tools.charts import seeds_chart
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Table
from probe.results.rounding import decimal

FORGETTING = "Which words change the answer?"


def parts(found: Failure) -> list[Part]:
    shown = _best_of_each_kind(found)

    def draw_ladder(figure: Any) -> None:
        axes = figure.subplots()
        figures.bars(axes, list(map(_short_label, shown)), {"fit": [max(0, r.fit) for r in shown]})
        for bar, rung in zip(axes.patches, shown, strict=True):
            bar.set_color(figures.NETWORK if rung in found.survivors else "#c4c4c4")
        axes.axvline(ENOUGH, color=figures.CONTROL, linestyle="--")
        axes.set_xlabel("share of the network's answers explained")

    def draw_forgetting(figure: Any) -> None:
        _forgetting(axes := figure.subplots(), [found])
        figures.legend(axes)

    def draw_confusion(figure: Any) -> None:
        pairs = Counter(zip((item.truth for item in found.items), found.answers, strict=True))
        names = sorted({name for pair in pairs for name in pair}, key=figures.natural)
        heat = HeatMap(
            "", names, names, [[pairs[truth, said] for said in names] for truth in names]
        )
        figures.heat_map(axes := figure.subplots(), heat, numbers="{:.0f}")
        axes.set(xlabel="network's answer", ylabel="true answer")

    left = (
        "One of each kind. Blue marks what is left when they meet on the inputs where they "
        f"disagree. A fit must reach {decimal(ENOUGH)}, the dashed line."
    )
    replaced = f"One content word of an input of complexity {found.complexities[-1]} is replaced."
    counts = "Counts of unseen inputs: {} of {} are right.".format(*found.counts())
    height = 0.7 + 0.3 * len(shown)
    return [
        Chart("ladder", "The rival explanations", left, draw_ladder, (6.4, height)),
        _ladder_table(found),
        Chart("forgetting", FORGETTING, replaced, draw_forgetting, (6.4, 2.6)),
        Chart("confusion", "Confusion matrix", counts, draw_confusion, (4, 3.2)),
        Table("examples", "Telling examples", "Mistakes come first.", found.examples),
    ]


def across(groups: Mapping[str, Sequence[Failure]]) -> list[Part]:
    columns = min(3, len(groups))
    rows = math.ceil(len(groups) / columns)

    def draw(figure: Any) -> None:
        for index, (label, runs) in enumerate(groups.items(), 1):
            _forgetting(axes := figure.add_subplot(rows, columns, index), runs)
            axes.set_title(label, wrap=True)
        figures.legend(axes)

    counts = {label: Counter(map(_strategy_name, runs)) for label, runs in groups.items()}
    frame = pd.DataFrame(counts).fillna(0).astype(int).rename_axis("Strategy").reset_index()
    accuracies = {label: [found.accuracy for found in runs] for label, runs in groups.items()}
    return [
        Table("strategies", "Strategies side by side", "Counts of runs.", frame),
        seeds_chart("accuracy", "Accuracy on unseen inputs", "accuracy", accuracies),
        Chart("forgetting", FORGETTING, "One line for each run.", draw, (7.4, 2.7 * rows)),
    ]


def _strategy_name(found: Failure) -> str:
    window = found.chosen and found.chosen.window
    return f"{found.strategy} of {window}" if window else found.strategy


def _best_of_each_kind(found: Failure) -> list[Rung]:
    best: dict[str, Rung] = {}
    for rung in sorted(found.rungs, key=lambda rung: (rung not in found.survivors, -rung.fit)):
        if not math.isnan(rung.fit):
            best.setdefault(rung.strategy, rung)
    return [rung for rung in found.rungs if rung in best.values() or rung in found.survivors]


def _short_label(rung: Rung) -> str:
    return "merged classes (κ)" if rung.strategy == "merged-classes" else rung.label


def _ladder_table(found: Failure) -> Table:
    fits = [f"Fit at {level} (n = {found.counts(level)[1]})" for level in found.complexities]
    rows = [
        [
            rung.label + (" (κ)" if rung.strategy == "merged-classes" else ""),
            *rung.fits,
            rung.task_accuracy,
            found.chance,
            "{} of {}".format(*rung.followed) if rung.followed else None,
            _outcome(rung, found),
        ]
        for rung in found.rungs
    ]
    further = ["Its own accuracy", "A constant's", "Fits where the task needs more", "Outcome"]
    frame = pd.DataFrame(rows, columns=["Explanation", *fits, *further])
    caption = (
        "Each fit is at one complexity, over n inputs. Its own accuracy is what following it would "
        "score, beside a constant answer's. A score such as 20 to 3 counts the "
        "inputs that only the winner fits, and only the loser. The last two columns include "
        "further inputs, which were sought out to tell explanations apart."
    )
    return Table("ladder", "Every explanation, and what became of it", caption, frame)


def _outcome(rung: Rung, found: Failure) -> str:
    if rung is found.chosen:
        return "chosen"
    if rung in found.survivors:
        return "not ruled out"
    if not rung.fit >= ENOUGH:
        return "fits too few"
    if rung.standing == "the task allows it":
        return "as true of the task"
    if rung.standing == "failed at one complexity":
        return "fails at one complexity"
    if rung.standing == "failed":
        return "fails where the task needs more" if rung.followed else "not at chance in a group"
    if rival := contest.beaten_by(rung, found.rungs):
        return "loses to {}, {} to {}".format(_short_label(rival), *contest.score(rival, rung))
    if any(contest.implies(each, rung) for each in found.survivors):
        return "merged classes say more"
    if contest.hardly_ahead_of(rung, found.rungs):
        return "less does nearly as well"
    return "only a check" if (rung.window or 0) > contest.LONGEST_WINDOW else "less does as well"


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
    figures.share_axis(axes, "share of answers that change")
