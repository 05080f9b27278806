"""The figures and tables of an `attention` report."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import pandas as pd

from probe.analysis.attention import head_views
from probe.analysis.attention.antecedents import Antecedents
from probe.analysis.attention.measure import AttentionMeasures
from probe.analysis.attention.wording import correlation
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Picker, Table
from probe.results.rounding import decimal, percent

MOST_MISTAKES = 20
CAUSAL_TESTS = {
    "untouched": "left alone",
    "antecedent_masked": "antecedent masked",
    "verb_masked": "verb masked (control)",
    "forced_to_antecedent": "forced onto the antecedent",
}


def parts(found: AttentionMeasures) -> list[Part]:
    shown: list[Part] = []
    if found.antecedent_heads:
        shown.append(head_views.antecedents_table(found.antecedent_heads))
    if found.heads:
        sites = [head.site for head in found.heads.each]
        for number, maps in enumerate(found.head_maps, 1):
            shown += head_views.grids(sites, maps, number)
        shown.append(head_views.heads_table(found.heads))
    return shown + _of_the_decoder(found) if found.featured else shown


def _of_the_decoder(found: AttentionMeasures) -> list[Part]:
    how = "Rows are the words written, and columns the words attended to."
    if found.antecedents:
        how += f" {head_views.MARKED}"
    if found.heads:
        how += " From here on, weights are the mean of the decoder's heads, and edits go to all."
    shown: list[Part] = [
        _heat_chart(found.featured[at : at + 2], at // 2 + 1, how)
        for at in range(0, len(found.featured), 2)
    ]
    shown.append(Picker("picker", "Set two inputs side by side", how, found.choices))
    if study := found.antecedents:
        shown.append(_weights_table(study))
        if study.causal:
            shown.append(_causal_chart(study))
        if study.mistakes:
            shown.append(_mistakes_table(study))
        if not study.curves.empty:
            shown.append(_curves_chart(study))
    return shown


def _heat_chart(maps: Sequence[HeatMap], number: int, caption: str) -> Chart:
    def draw(figure: Any) -> None:
        for axes, heat in zip(figure.subplots(1, 2), maps, strict=False):
            figures.heat_map(axes, heat)
            axes.set(xlabel="word attended to", ylabel="word written")
        figure.axes[1].set_visible(len(maps) > 1)

    height = 1.4 + 0.24 * max(len(heat.rows) for heat in maps)
    return Chart(f"heat-map-{number}", "Where the decoder looks", caption, draw, (7.4, height))


def _weights_table(study: Antecedents) -> Table:
    grouped = study.sentences.groupby(["kind", "right"], sort=False)
    frame = grouped.agg(
        n=("weight", "size"), weight=("weight", "mean"), uniform=("uniform", "mean")
    ).reset_index()
    frame.columns = ["Sentences", "Answered rightly", "Count", "Weight on the subject", "Uniform"]
    spread = ", ".join(f"{word} {decimal(weight)}" for word, weight in study.by_word.items())
    caption = f"The decoder is fed the right output. For withheld reflexives it looks at: {spread}."
    return Table("weights", "The weight on the subject when the object is written", caption, frame)


def _causal_chart(study: Antecedents) -> Chart:
    def draw(figure: Any) -> None:
        series = {
            f"{kind} names": [study.causal[f"{kind}_{test}"] for test in CAUSAL_TESTS]
            for kind in ("withheld", "trained")
        }
        figures.bars(axes := figure.subplots(), list(CAUSAL_TESTS.values()), series)
        axes.set_xlabel("share of reflexives whose antecedent is written")

    caption = (
        "Attention is edited only at the step that writes the argument. Where the object is "
        "another name, the subject is written in its place in "
        f"{percent(study.causal['other_object_untouched'])} of sentences, and in "
        f"{percent(study.causal['other_object_forced_to_subject'])} when forced."
    )
    return Chart("causal", "Does the output follow the attention?", caption, draw, (6.8, 2.6))


def _mistakes_table(study: Antecedents) -> Table:
    rows = [(*pair, count) for pair, count in study.mistakes.most_common(MOST_MISTAKES)]
    frame = pd.DataFrame(rows, columns=["Right arguments", "Written", "Sentences"])
    return Table("mistakes", "Who takes the antecedent's place?", "Withheld reflexives.", frame)


def _curves_chart(study: Antecedents) -> Chart:
    return Chart(
        "learning",
        "Accuracy for each antecedent during training",
        "Each name has one reflexive sentence for each verb.",
        lambda figure: draw_antecedent_curves(
            figure.subplots(), study.curves, study.withheld_names
        ),
    )


def draw_antecedent_curves(axes: Any, curves: pd.DataFrame, withheld: Sequence[str]) -> None:
    for name in curves.columns.difference(withheld):
        axes.plot(curves.index, curves[name], color="#bbbbbb", linewidth=0.8, label="trained names")
    figures.lines(axes, curves.index, {f"{name} (withheld)": curves[name] for name in withheld})
    figures.whole_numbers(axes, "epoch")
    figures.share_axis(axes, "accuracy")
    figures.legend(axes)


def across(groups: Mapping[str, Sequence[AttentionMeasures]]) -> list[Part]:
    studies = {
        label: [found.antecedents for found in runs if found.antecedents]
        for label, runs in groups.items()
    }
    if not (everyone := [study for own in studies.values() for study in own]):
        return []

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        looks = zip(studies.items(), cycle(figures.PALETTE), cycle(figures.MARKERS))
        for (label, own), colour, marker in looks:
            weights = [study.weight("withheld") for study in own]
            accuracies = [study.withheld_accuracy for study in own]
            axes.scatter(weights, accuracies, color=colour, marker=marker, alpha=0.7, label=label)
        axes.set(xlim=(-0.03, 1.03), xlabel="weight on the antecedent")
        figures.share_axis(axes, "accuracy on withheld reflexives")
        figures.legend(axes)

    title = "Does attending to the antecedent go with generalising?"
    caption = f"A point for each run. {correlation(everyone, with_figures=True)}"
    return [Chart("generalising", title, caption, draw)]
