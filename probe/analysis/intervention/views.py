"""The words, figures and tables of an `intervention` report."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from probe.analysis.intervention.effects import RANDOM_SUBSPACES
from probe.analysis.intervention.measure import Intervention, InterventionOptions
from probe.analysis.intervention.sentences import about_part, about_variable, layers_named
from probe.analysis.intervention.shifts import SHUFFLES, Response
from probe.analysis.intervention.verdict import Verdict
from probe.results import figures
from probe.results.parts import Chart, Part, Table

VERDICTS: dict[Verdict, str] = {
    "used": "is used",
    "part-of-used": "is part of what is used",
    "not-used": "is not used where it was changed",
    "not-decodable": "is not decoded well enough to test",
    "cannot-tell": "may or may not be used",
}
RESPONSE_HEADINGS = {
    "target": "Variable and layers",
    "pairs": "Pairs",
    "followed": "Follows both ways",
    "shuffled": "Shuffled: follows",
    "changed": "An answer changes",
}
EFFECT_HEADINGS = {
    "target": "Part",
    "dimensions": "Dimensions",
    "pairs": "Pairs",
    "followed": "Swapped: follows",
    "shuffled": "Shuffled: follows",
    "random": "Random: follows",
    "changed": "Swapped: changes",
    "erased": "Erased: still right",
    "random_erased": "Random: still right",
}


def finding(found: Intervention) -> str:
    asked_for = [each for each in found.effects if each.target.startswith("chosen units")]
    sentences = [about_variable(each) for each in found.evidence]
    described = asked_for if found.evidence else found.effects
    return " ".join(sentences + [about_part(effect, found.layer) for effect in described])


def headline(runs: Sequence[Intervention]) -> str:
    verdicts: dict[str, Counter[Verdict]] = defaultdict(Counter)
    for each in (each for found in runs for each in found.evidence):
        verdicts[each.target][each.verdict] += 1
    sentences = []
    for target, counts in verdicts.items():
        shares = (f"{VERDICTS[each]} in {count}" for each, count in counts.most_common())
        sentences.append(f"Of {counts.total()} networks, the {target} {'; it '.join(shares)}.")
    return " ".join(sentences) or f"No variable was named for these {len(runs)} networks."


def parts(found: Intervention) -> list[Part]:
    return _about_variables(found) + _about_subspaces(found)


def _about_variables(found: Intervention) -> list[Part]:
    rows: list[dict[str, Any]] = []
    for each in found.evidence:
        responses: dict[str, Response | None] = {
            f"{each.target}, {layers_named(each.layers)}": each.together,
            **{f"{each.target}, layer {n} alone": alone for n, alone in each.alone.items()},
            f"{each.state_variable}, which fixes {each.target}": each.of_state,
        }
        rows += [
            {"target": label, "pairs": each.pairs} | asdict(response)
            for label, response in responses.items()
            if response
        ]
    if not rows:
        return []
    frame = pd.DataFrame(rows)

    def draw(figure: Any) -> None:
        series = {
            "this variable": list(frame["followed"]),
            "as large a change, fitted to shuffled labels": list(frame["shuffled"]),
        }
        figures.bars(axes := figure.subplots(), list(frame["target"]), series)
        axes.set_xlabel("share of pairs in which both answers follow the task's logic")

    caption = "Each input of a pair is given the other's value. The verdict rests on this test."
    table = frame[list(RESPONSE_HEADINGS)].rename(columns=RESPONSE_HEADINGS)
    return [
        Chart("changes", "Changing a variable", caption, draw, (7, 1 + 0.5 * len(rows))),
        Table("responses", "What the answers do", "Each figure is a share of the pairs.", table),
    ]


def _about_subspaces(found: Intervention) -> list[Part]:
    labels = [each.target + " (the whole state)" * each.whole_state for each in found.effects]
    frame = pd.DataFrame(found.effects).assign(target=labels).astype({"shuffled": float})

    def draw(figure: Any) -> None:
        series = {
            "this part": list(frame["followed"]),
            "fitted to shuffled labels": list(frame["shuffled"]),
            "a random one of its size": list(frame["random"]),
        }
        figures.bars(axes := figure.subplots(), labels, series)
        axes.set_xlabel("share of answers that follow the task's logic after the swap")

    table = frame[list(EFFECT_HEADINGS)].rename(columns=EFFECT_HEADINGS)
    caption = (
        "No verdict rests on these. A classifier's subspace may miss the copy that is used, or "
        "carry other things along, and a swap of the whole state proves nothing."
    )
    title = f"Swapping part of layer {found.layer}"
    return [
        Chart("swaps", title, caption, draw, (7, 0.7 + 0.6 * len(labels))),
        Table(
            "effects", "Swapping and erasing", "To erase a part is to set it to its mean.", table
        ),
    ]


def method(options: InterventionOptions) -> str:
    if options.layer is None:
        layers, one = "all layers together, and in each alone", "the top layer"
    else:
        layers = one = f"layer {options.layer}"
    source = "the task" if options.input is None else options.source
    return (
        f"Up to {options.pairs} pairs of inputs were made from {source} (seed {options.seed}). "
        "Each has two answers, which the network gets right. For a classifier the state was "
        "edited between two moves, and the task's logic predicts the answer to the one input's "
        "beginning followed by the other's end. For reflexives it was edited at the subject or at "
        "the end, and the logic predicts the other subject as the reflexive's argument. A variable "
        "was tested only if ridge regression decoded it on held-out sentences and prefixes, or if "
        "it was the first word itself. Each input was given the other's value, by adding the "
        f"difference between the two values' mean states in {layers}. The task's own state was "
        "regressed out, unless it fixes the variable or is fixed by it. The control was fitted "
        f"alike to {SHUFFLES} shuffles of the labels, and stretched to the same length. "
        f"Subspaces of {one} were also swapped and erased: a variable's is the span of the weights "
        "of a logistic regression, beside one fitted to shuffled labels and the mean of "
        f"{RANDOM_SUBSPACES} random ones of the same size."
    )
