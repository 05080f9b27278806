"""The words, figures and tables of an `attention` report."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from scipy.stats import spearmanr

from probe.analysis.attention import head_views
from probe.analysis.attention.antecedents import Antecedents
from probe.analysis.attention.measure import Attention, AttentionOptions
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Picker, Table
from probe.results.statistics import Estimate

FEWEST_TO_CORRELATE = 5
CAUSAL_TESTS = {
    "untouched": "left alone",
    "antecedent_masked": "antecedent masked",
    "verb_masked": "verb masked (control)",
    "forced_to_antecedent": "forced onto the antecedent",
}


def finding(found: Attention) -> str:
    if found.antecedent_heads:
        return head_views.about_antecedents(found.antecedent_heads)
    if found.heads:
        return head_views.about_heads(found.heads)
    if (study := found.antecedents) is None:
        return (
            "At each step the decoder puts {:.2f} of its attention on one word, where uniform "
            "attention would put {:.2f}. Attention alone is no explanation: `probe analyze "
            "attribution` tests what the output rests on."
        ).format(*found.peak)
    looks = (
        "When it writes a withheld reflexive's argument, the decoder puts "
        f"{study.mean('withheld'):.2f} of its attention on the antecedent (uniform: "
        f"{study.mean('withheld', 'uniform'):.2f}; on the subject when the object is another name: "
        f"{study.mean('non-reflexive'):.2f})."
    )
    if not (causal := study.causal):
        return (
            f"{looks} Whether that matters was not tested: the named submodule only reports these "
            "weights, so they cannot be edited."
        )
    return (
        f"{looks} It writes the antecedent for "
        f"{causal['withheld_untouched']:.0%} of them, and for "
        f"{causal['withheld_antecedent_masked']:.0%} with that attention masked. Forced onto the "
        f"subject, attention turns {causal['other_object_forced_to_subject']:.0%} of other objects "
        "into the subject."
    )


def headline(runs: Sequence[Attention]) -> str:
    if of_heads := [found.antecedent_heads for found in runs if found.antecedent_heads]:
        return head_views.antecedents_over_seeds(of_heads)
    if heads := [found.heads for found in runs if found.heads]:
        return head_views.heads_over_seeds(heads)
    if not (studies := [found.antecedents for found in runs if found.antecedents]):
        peak = Estimate.of_scores(found.peak[0] for found in runs)
        return f"Over {len(runs)} networks, the largest weight at a step is {peak}."
    weight, accuracy = (
        Estimate.of_scores(s.mean("withheld", c) for s in studies) for c in ("weight", "right")
    )
    return (
        f"Over {len(runs)} networks, the weight on a withheld antecedent is {weight}, and accuracy "
        f"on those reflexives is {accuracy}. {_correlation(studies)}"
    )


def _correlation(studies: Sequence[Antecedents]) -> str:
    weights, accuracies = ([s.mean("withheld", c) for s in studies] for c in ("weight", "right"))
    if len(studies) < FEWEST_TO_CORRELATE:
        return f"It takes {FEWEST_TO_CORRELATE} runs to say whether the two go together."
    if min(max(values) - min(values) for values in (weights, accuracies)) < 0.01:
        return "One of the two hardly varies, so it cannot be said whether they go together."
    result = spearmanr(weights, accuracies)
    return (
        f"Their rank correlation is {result.statistic:.2f} (p = {result.pvalue:.2g}, "
        f"{len(studies)} runs)."
    )


def parts(found: Attention) -> list[Part]:
    shown: list[Part] = []
    if found.antecedent_heads:
        shown.append(head_views.antecedents_table(found.antecedent_heads))
    if found.heads:
        sites = [head.site for head in found.heads.each]
        for number, maps in enumerate(found.head_maps, 1):
            shown += head_views.grids(sites, maps, number)
        shown.append(head_views.heads_table(found.heads))
    return shown + _of_the_decoder(found) if found.featured else shown


def _of_the_decoder(found: Attention) -> list[Part]:
    how = "Rows are the words written, and columns the words attended to."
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
        figure.axes[1].set_visible(len(maps) > 1)

    height = 1.2 + 0.24 * max(len(heat.rows) for heat in maps)
    return Chart(f"heat-map-{number}", "Where the decoder looks", caption, draw, (7.4, height))


def _weights_table(study: Antecedents) -> Table:
    grouped = study.sentences.groupby(["kind", "right"], sort=False)
    frame = grouped.agg(
        n=("weight", "size"), weight=("weight", "mean"), uniform=("uniform", "mean")
    ).reset_index()
    frame.columns = ["Sentences", "Answered rightly", "Count", "Weight on the subject", "Uniform"]
    spread = ", ".join(f"{word} {weight:.2f}" for word, weight in study.by_word.items())
    caption = f"Teacher-forced. For the withheld reflexives the weight goes to: {spread}."
    return Table("weights", "The weight on the subject when the object is written", caption, frame)


def _causal_chart(study: Antecedents) -> Chart:
    def draw(figure: Any) -> None:
        series = {
            f"{kind} names": [study.causal[f"{kind}_{test}"] for test in CAUSAL_TESTS]
            for kind in ("withheld", "trained")
        }
        figures.bars(axes := figure.subplots(), list(CAUSAL_TESTS.values()), series)
        axes.set_xlabel("reflexives whose argument is the antecedent")

    caption = (
        "Attention is edited only at the step that writes the argument. Where the object is "
        "another name, the subject is written in its place in "
        f"{study.causal['other_object_untouched']:.0%} of sentences, and in "
        f"{study.causal['other_object_forced_to_subject']:.0%} when forced."
    )
    return Chart("causal", "Does the output follow the attention?", caption, draw, (6.8, 2.6))


def _mistakes_table(study: Antecedents) -> Table:
    rows = [(*pair, count) for pair, count in study.mistakes.most_common(20)]
    frame = pd.DataFrame(rows, columns=["Right arguments", "Written", "Sentences"])
    return Table("mistakes", "Who takes the antecedent's place?", "Withheld reflexives.", frame)


def _curves_chart(study: Antecedents) -> Chart:
    return Chart(
        "learning",
        "Accuracy for each antecedent during training",
        "Each name has seven reflexive sentences.",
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


def across(groups: Mapping[str, Sequence[Attention]]) -> list[Part]:
    studies = {
        label: [f.antecedents for f in runs if f.antecedents] for label, runs in groups.items()
    }

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for (label, own), colour, marker in zip(
            studies.items(), cycle(figures.PALETTE), cycle(figures.MARKERS)
        ):
            points = (
                [each.mean("withheld", column) for each in own] for column in ("weight", "right")
            )
            axes.scatter(*points, color=colour, marker=marker, alpha=0.7, label=label)
        axes.set(xlim=(-0.03, 1.03), xlabel="weight on the antecedent")
        figures.share_axis(axes, "accuracy on withheld reflexives")
        figures.legend(axes)

    everyone = [each for own in studies.values() for each in own]
    title = "Does attending to the antecedent go with generalising?"
    return (
        [Chart("generalising", title, f"A point for each run. {_correlation(everyone)}", draw)]
        if everyone
        else []
    )


def method(options: AttentionOptions) -> str:
    return (
        "Heat maps show the attention weights while the network decodes freely; in probe's own "
        "encoder-decoders the source has an end token too. "
        "For reflexives, the weight on the antecedent "
        "was taken at the step that writes the second argument, with the teacher forced. In the "
        "causal tests, made where the weights can be edited, "
        "the network decoded freely, and at that step alone one word's weight was "
        "set to zero and the rest rescaled, or all the weight was put on the subject. Where there "
        "are several heads, each was also masked by itself, and each had its attention spread "
        "evenly over all that it can see."
    )
