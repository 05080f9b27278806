"""The words, figures and tables of an `intervention` report."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from probe.analysis.intervention.measure import (
    RANDOM_SUBSPACES,
    Effect,
    Intervention,
    InterventionOptions,
)
from probe.results import figures
from probe.results.parts import Chart, Part, Table
from probe.results.statistics import Estimate, counted

NO_EFFECT, CLEAR_EFFECT = 0.05, 0.5
HEADINGS = {
    "target": "Part",
    "dimensions": "Dimensions",
    "pairs": "Pairs",
    "followed": "Swapped: follows",
    "random": "Random: follows",
    "changed": "Swapped: changes",
    "erased": "Erased: still right",
    "random_erased": "Random: still right",
}


def finding(found: Intervention) -> str:
    variables = [effect for effect in found.effects if effect.is_variable]
    sentences = [_sentence(effect) for effect in variables or found.effects]
    sentences += [f"Not tested: {name}, as {cause}." for name, cause in found.skipped.items()]
    return " ".join(sentences)


def _sentence(effect: Effect) -> str:
    swap = f"swapping the {effect.target} ({counted(effect.dimensions, 'dimension')})"
    if effect.whole_state:
        return f"No finding: {swap} replaces the whole state, which proves nothing."
    if _is_bypassed(effect):
        return (
            f"Cannot tell: {swap} does little, but even swapping the whole vector changes only "
            f"{effect.all_changed:.0%} of {effect.pairs} answers. Later steps may not read it, as "
            "in a Transformer's top block or a copy of a state."
        )
    if effect.changed <= NO_EFFECT:
        return f"No effect: {swap} changes {effect.changed:.0%} of {effect.pairs} answers."
    gain = effect.followed - effect.random
    opening = (
        "Used" if gain >= CLEAR_EFFECT else "Partly used" if gain > 2 * NO_EFFECT else "Unclear"
    )
    return (
        f"{opening}: {swap} gives the answer that the task's logic predicts in "
        f"{effect.followed:.0%} of {effect.pairs} pairs, against {effect.random:.0%} for a random "
        "subspace of that size."
    )


def _is_bypassed(effect: Effect) -> bool:
    does_little = effect.followed - effect.random <= 2 * NO_EFFECT
    return does_little and effect.all_changed is not None and effect.all_changed < CLEAR_EFFECT


def headline(runs: Sequence[Intervention]) -> str:
    effects = defaultdict(list)
    for effect in (effect for found in runs for effect in found.effects):
        if not (effect.whole_state or _is_bypassed(effect)):
            effects[effect.target].append(effect)
    scores = (
        f"{target} {Estimate.of_scores(e.followed for e in each)} "
        f"(random {Estimate.of_scores(e.random for e in each).mean:.2f})"
        for target, each in effects.items()
    )
    return (
        f"Over {len(runs)} networks, the answer follows a swap of: "
        f"{'; '.join(scores) or 'no part that could be tested'}."
    )


def parts(found: Intervention) -> list[Part]:
    labels = [each.target + " (the whole state)" * each.whole_state for each in found.effects]

    def draw(figure: Any) -> None:
        series = {
            "this part": [each.followed for each in found.effects],
            "a random one of its size": [each.random for each in found.effects],
        }
        figures.bars(axes := figure.subplots(), labels, series)
        axes.set_xlabel("answers that follow the task's logic after the swap")

    frame = (
        pd.DataFrame(found.effects).assign(target=labels)[list(HEADINGS)].rename(columns=HEADINGS)
    )
    caption = (
        "A swap of the whole state proves nothing, since the state is all that the network has."
    )
    return [
        Chart("swaps", "Swapping part of the state", caption, draw, (7, 0.7 + 0.5 * len(labels))),
        Table(
            "effects", "Swapping and erasing", "To erase a part is to set it to its mean.", frame
        ),
    ]


def method(options: InterventionOptions) -> str:
    layer = "the top layer" if options.layer is None else f"layer {options.layer}"
    return (
        f"Part of the state of {layer} was moved from one input to another, in up to "
        f"{options.pairs} pairs (seed {options.seed}). For a classifier the swap was made between "
        "two moves, and the task's logic predicts the answer to the one input's beginning followed "
        "by the other's end. For reflexives it was made at the subject or at the end, and predicts "
        "the other subject as the reflexive's argument. Only pairs with different answers, both of "
        "which the network gets right, were used. A variable's subspace is the span of the weights "
        "of a logistic regression that decodes it at that place. Each control is the mean of "
        f"{RANDOM_SUBSPACES} random subspaces of the same size."
    )
