"""The figure and table of erasures."""

from collections import defaultdict
from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.intervention.erasure.verdict import Aftermath, Erasure
from probe.results import figures
from probe.results.parts import Chart, Part, Table

LABEL_WIDTH = 24


def parts(found: Sequence[Erasure]) -> list[Part]:
    return [_chart(found), _table(found)]


def _by_eraser(found: Erasure) -> dict[str, Aftermath]:
    return {
        "the variable": found.erased,
        "shuffled labels": found.shuffled,
        "nothing": found.before,
    }


def _chart(found: Sequence[Erasure]) -> Chart:
    def draw(figure: Any) -> None:
        labels = [fill(f"{each.variable} in {each.place.in_words}", LABEL_WIDTH) for each in found]
        changed: dict[str, list[float]] = defaultdict(list)
        read: dict[str, list[float]] = defaultdict(list)
        for each in found:
            for erased, aftermath in _by_eraser(each).items():
                changed[f"{erased} erased"].append(aftermath.changed)
                read[f"{erased} erased"].append(aftermath.best_reading)
        left, right = figure.subplots(1, 2, sharey=True)
        figures.bars(left, labels, changed)
        figures.bars(right, labels, read)
        rows = np.arange(len(found))
        guesses = [each.guessed for each in found]
        right.vlines(guesses, rows - 0.47, rows + 0.47, figures.MARK, "dotted", label="a guess")
        figure.legends.clear()
        figures.legend(right)
        left.set(title="The output changes", xlabel="share of held-out inputs")
        right.set(title="A new classifier reads it", xlabel="share of held-out inputs")

    caption = (
        "The variable's directions are needed if erasing them changes far more outputs than "
        "erasing shuffled labels does. It is gone if a new linear classifier (the better of the "
        "table's two) does little better than a guess."
    )
    return Chart("erasure", "Erasing a variable", caption, draw, (8, 0.9 + 0.9 * len(found)))


def _table(found: Sequence[Erasure]) -> Table:
    rows = [
        {
            "Variable and place": each.name,
            "Erased": erased,
            "Outputs changed": aftermath.changed,
            "Agreement lost": aftermath.lost,
            "Outputs right": aftermath.right,
            "First classifier": aftermath.decoded,
            "Second classifier": aftermath.relearned,
            "Guess": each.guessed,
        }
        for each in found
        for erased, aftermath in _by_eraser(each).items()
    ]
    caption = (
        "Shares of inputs that the eraser was not fitted to. Agreement is wholly lost if as many "
        "outputs change as would if the new ones were unrelated to the old. The last three columns "
        "say how often the variable is read rightly: the first classifier was trained on the "
        "eraser's inputs, and the second on others."
    )
    return Table("erasures", "Before and after erasure", caption, pd.DataFrame(rows))
