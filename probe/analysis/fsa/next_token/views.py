"""What a report adds for a language model."""

from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.fsa.next_token.language import COMPLETE, RULED_OUT
from probe.analysis.fsa.next_token.threshold import NEAR, Expected, Threshold
from probe.automata.moore import Moore
from probe.results import figures
from probe.results.parts import Chart, Table
from probe.results.rounding import percent

END = "(the end)"
CHOSEN_BY = {
    "user": "as asked",
    "gap": "where its probabilities are thinnest",
    "least-seen": "below all in the run's strings, as its small probabilities have no clear gap",
}


def sentence(threshold: Threshold, judges_first_word: bool) -> str:
    first = (
        "" if judges_first_word else " It has no start token, so first words are as in the data."
    )
    others = ""
    if threshold.likeliest_other is not None:
        others = (
            "The machine has only the task's words, but the model also allows others, such as "
            f"“{threshold.likeliest_other}”, after {percent(threshold.others_allowed)} of the "
            "run's prefixes. "
        )
    return (
        f"{others}A token counts as allowed if the model gives it a probability over "
        f"{threshold.probability:g} ({CHOSEN_BY[threshold.chosen_by]}). After prefixes of the "
        f"run's strings that rules out {percent(threshold.ruled_out)} of the task's tokens and "
        f"{percent(threshold.seen_ruled_out)} of those that really come next, and "
        f"{percent(threshold.borderline)} are within a factor of {NEAR} of it.{first}"
    )


def allowed_next(machine: Moore) -> dict[str, list[str]]:
    """For the shortest input that leads to each state that is not ruled out."""
    allowed, shortest = {}, list(machine.shortest_inputs().items())
    # The empty string has no answer, so a start that is entered again needs a second row.
    returns = [
        (0, (*moves, word))
        for state, moves in shortest
        for word, target in machine.transitions[state].items()
        if target == 0
    ]
    for state, moves in shortest + returns[:1]:
        if machine.outputs[state] != RULED_OUT or not moves:
            row = machine.transitions[state]
            words = [word for word in row if machine.outputs[row[word]] != RULED_OUT]
            can_end = machine.outputs[state] == COMPLETE and moves
            allowed[" ".join(moves)] = [*words, END] if can_end else words
    return allowed


def table(machine: Moore) -> Table:
    rows = [
        (after or "(the start)", ", ".join(words)) for after, words in allowed_next(machine).items()
    ]
    frame = pd.DataFrame(rows, columns=["After", "May come"])
    caption = (
        "A row for each live state of the machine, named by the shortest input that leads to it."
    )
    return Table("next", "What may come next", caption, frame)


def chart(threshold: Threshold, expected: Expected) -> Chart:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        lowest = min(float(np.exp(expected.every[0])), threshold.probability) / NEAR
        bins = np.geomspace(lowest, 1, 60)
        series = [
            (expected.every, figures.CONTROL, "all the task's tokens"),
            (expected.seen, figures.NETWORK, "those that really come next"),
        ]
        for values, colour, label in series:
            shares = np.histogram(np.exp(values), bins)[0] / len(values)
            axes.bar(
                bins[:-1], shares, np.diff(bins), align="edge", color=colour, alpha=0.6, label=label
            )
        axes.axvline(threshold.probability, color=figures.INK, linestyle="--", label="threshold")
        axes.set(xscale="log", xlabel="probability of a token", ylabel="share of tokens")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        figures.legend(axes)

    caption = "After prefixes of the run's own strings. --threshold moves the line."
    return Chart("threshold", "Allowed tokens and the rest", caption, draw, (6.4, 2.5))
