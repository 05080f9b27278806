"""The words, figures and tables of an `attribution` report."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from probe.analysis.attribution.measure import METHODS, Attribution, AttributionOptions, Explained
from probe.analysis.tools.substitution import MOST_SUBSTITUTES
from probe.results import figures
from probe.results.parts import Chart, HeatMap, Part, Table
from probe.results.statistics import Estimate, counted

LARGE_ERROR = 0.05
INPUTS_DRAWN = 2


def finding(found: Attribution) -> str:
    profile = found.profile("substitution")
    if profile.empty:
        return "No word matters: replacing any one leaves the network's scores as they were."
    distance = int(profile.idxmax())
    place = (
        f"the token {counted(distance, 'place')} before the last" if distance else "the last token"
    )
    pair = found.agreement("integrated_gradients", "substitution")
    sentences = [
        f"Over {counted(len(found.inputs), 'input')}, substitution puts most weight "
        f"({profile.max():.0%}) on {place}. Integrated gradients picks the same word as "
        f"substitution for {pair['same']:.0%} of output tokens (chance {pair['chance']:.0%})."
    ]
    if "attention" in found.inputs[0].scores:
        agreement = found.agreement("substitution", "attention")["same"]
        sentences.append(f"Attention does so for {agreement:.0%}.")
    if found.error > LARGE_ERROR:
        sentences.append(
            f"Integrated gradients has not converged (error {found.error:.0%}); raise --steps."
        )
    return " ".join(sentences)


def headline(runs: Sequence[Attribution]) -> str:
    same = Estimate.of_scores(
        f.agreement("integrated_gradients", "substitution")["same"] for f in runs
    )
    return (
        f"Over {len(runs)} networks, integrated gradients and substitution pick the same word for "
        f"{same} of output tokens. The largest convergence error is "
        f"{max(f.error for f in runs):.1%}."
    )


def parts(found: Attribution) -> list[Part]:
    def draw(figure: Any) -> None:
        for axes, method in zip(
            figure.subplots(1, len(METHODS), sharey=True), METHODS, strict=True
        ):
            trained, untrained = found.profile(method), found.profile(method, untrained=True)
            figures.lines(axes, trained.index, {"trained": trained})
            figures.control_line(axes, untrained.index, untrained, "untrained")
            figures.whole_numbers(axes, "tokens before the last")
            figures.share_axis(axes, "share of attribution" if method == METHODS[0] else "")
            axes.set_title(_spoken(method))
        figures.legend(axes)

    rows = [[_spoken(a), _spoken(b), *found.agreement(a, b).values()] for a, b in found.pairs]
    rows += [
        [_spoken(m), "itself, untrained", *found.agreement(m, m, True).values()] for m in METHODS
    ]
    frame = pd.DataFrame(rows, columns=["Method", "Against", "Same top word", "Chance"])
    drawn = found.inputs if found.asked else found.inputs[:INPUTS_DRAWN]
    error = (
        f"The convergence error of integrated gradients is {found.error:.2%} of the change "
        "explained."
    )
    return [
        *(_heat_chart(each, number) for number, each in enumerate(drawn, 1)),
        Chart("positions", "Attribution by position", error, draw, (7.4, 2.4)),
        Table("agreement", "How far the methods agree", "Shares of output tokens.", frame),
    ]


def _heat_chart(explained: Explained, number: int) -> Chart:
    panels = {_spoken(method): scores for method, scores in explained.scores.items()}
    panels |= {
        f"{_spoken(m)}, untrained": explained.untrained[m] for m in METHODS[: 6 - len(panels)]
    }

    def draw(figure: Any) -> None:
        for axes, (label, scores) in zip(figure.subplots(2, 3).flat, panels.items(), strict=True):
            heat = HeatMap(label, explained.source, explained.output, scores.tolist())
            figures.heat_map(
                axes, heat, signed=True, numbers="{:.1f}" if len(heat.columns) <= 7 else ""
            )

    title = f"“{' '.join(explained.source[: explained.words])}”"
    caption = "Blue supports the token written, and red opposes it. Each panel has its own scale."
    return Chart(
        f"input-{number}", title, caption, draw, (7.4, 2 * (0.9 + 0.22 * len(explained.output)))
    )


def _spoken(method: str) -> str:
    return method.replace("_", " ")


def method(options: AttributionOptions) -> str:
    return (
        "For each token that the network wrote, we attributed its logit, less the mean logit, to "
        "the input words, feeding a decoder its own output. Integrated gradients (captum; "
        f"{options.steps} Gauss–Legendre points) and occlusion (captum) used zero embeddings as "
        f"the baseline. Substitution replaced a word with up to {MOST_SUBSTITUTES} others of its "
        f"kind (seed {options.seed}), and does not score function words. The untrained network was "
        "scored for the same tokens."
    )
