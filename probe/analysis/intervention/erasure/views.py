"""The figure and table of erasures."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from probe.analysis.intervention.erasure.measure import Erasure
from probe.results import figures
from probe.results.parts import Chart, Part, Table


def parts(found: Sequence[Erasure]) -> list[Part]:
    rows = [
        {
            "Variable and place": each.name,
            "Eraser": eraser,
            "New classifier right": aftermath.decoded,
            "Right if trained on held-out inputs": aftermath.relearned,
            "Guess right": each.guessed,
            "Outputs changed": aftermath.changed,
            "Agreement lost": aftermath.lost,
            "Outputs right": aftermath.right,
        }
        for each in found
        for eraser, aftermath in (
            ("none", each.before),
            ("for the variable", each.erased),
            ("for shuffled labels", each.shuffled),
        )
    ]

    def draw(figure: Any) -> None:
        labels = [
            f"{each.variable} in\n{each.site} at {each.position}:\n{measure}"
            for each in found
            for measure in ("a new classifier reads it", "outputs stay the same")
        ]
        aftermaths = {
            "the variable erased": [each.erased for each in found],
            "shuffled labels erased": [each.shuffled for each in found],
            "nothing erased": [each.before for each in found],
        }
        series = {
            label: [share for each in own for share in (each.best_reading, 1 - each.changed)]
            for label, own in aftermaths.items()
        }
        figures.bars(axes := figure.subplots(), labels, series)
        axes.set_xlabel("share of held-out inputs")

    caption = (
        "Erasure removes what a linear classifier can read, and whatever goes with that. The "
        "variable may remain in another code, or in another place. The classifier is the better "
        "of the table's two."
    )
    shares = (
        "Shares of inputs that the eraser was not fitted to. Agreement is wholly lost if as many "
        "outputs change as would if the new ones were unrelated to the old."
    )
    return [
        Chart("erasure", "Erasing a variable", caption, draw, (7, 0.8 + 1.4 * len(found))),
        Table("erasures", "Before and after erasure", shares, pd.DataFrame(rows)),
    ]
