"""The words, figures and tables of an `intervention` report."""

import textwrap
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import pandas as pd

from probe.analysis.intervention.shift.measure import Verdicts
from probe.analysis.intervention.shift.shifts import Response
from probe.analysis.intervention.shift.wording import layers_named
from probe.results import figures
from probe.results.parts import Chart, Part, Table

LABEL_WIDTH = 24
SHARES = "Each figure is a share of the pairs."
RESPONSE_HEADINGS = {
    "target": "Variable and layers",
    "pairs": "Pairs",
    "followed": "Both answers follow",
    "shuffled": "Both follow, for shuffled labels",
    "changed": "An answer changes",
}
EFFECT_HEADINGS = {
    "target": "Part",
    "dimensions": "Dimensions",
    "pairs": "Pairs",
    "followed": "Answer follows a swap",
    "shuffled": "Follows, for shuffled labels",
    "random": "Follows, for a random part",
    "changed": "A swap changes it",
    "erased": "Kept with the part at its mean",
    "random_erased": "Kept, for a random part",
}


def parts(found: Verdicts) -> list[Part]:
    return _about_variables(found) + _about_subspaces(found)


def _about_variables(found: Verdicts) -> list[Part]:
    rows: list[dict[str, Any]] = []
    for each in found.cases:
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
        figures.bars(axes := figure.subplots(), _wrapped(frame["target"]), series)
        axes.set_xlabel("share of pairs in which both answers follow")

    caption = "Each input of a pair is given the other's value. The verdict rests on this test."
    table = frame[list(RESPONSE_HEADINGS)].rename(columns=RESPONSE_HEADINGS)
    return [
        Chart("changes", "Changing a variable", caption, draw, (7, 1 + 0.5 * len(rows))),
        Table("responses", "What the answers do", SHARES, table),
    ]


def _about_subspaces(found: Verdicts) -> list[Part]:
    labels = [
        f"{each.target} (the whole state)" if each.whole_state else each.target
        for each in found.effects
    ]
    frame = pd.DataFrame(found.effects).assign(target=labels).astype({"shuffled": float})

    def draw(figure: Any) -> None:
        series = {
            "this part": list(frame["followed"]),
            "fitted to shuffled labels": list(frame["shuffled"]),
            "a random one of its size": list(frame["random"]),
        }
        figures.bars(axes := figure.subplots(), _wrapped(labels), series)
        axes.set_xlabel("share of answers that follow the swap")

    table = frame[list(EFFECT_HEADINGS)].rename(columns=EFFECT_HEADINGS)
    caption = (
        "No verdict rests on these. A classifier's subspace may miss the copy that is used, or "
        "carry other things along, and a swap of the whole state proves nothing."
    )
    title = f"Swapping part of layer {found.layer}"
    return [
        Chart("swaps", title, caption, draw, (7, 0.7 + 0.6 * len(labels))),
        Table("effects", "Swapping a part, or setting it to its mean", SHARES, table),
    ]


def _wrapped(labels: Iterable[str]) -> list[str]:
    return [textwrap.fill(label, LABEL_WIDTH) for label in labels]
