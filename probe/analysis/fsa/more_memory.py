"""Signs that a machine fails because the network has more memory, and not because it errs."""

import numpy as np
import pandas as pd

from probe.analysis.fsa.search.loops import run_pairs
from probe.analysis.fsa.search.whole import Stream, WitnessSearch
from probe.analysis.fsa.stepper import NONE
from probe.automata.moore import Moore
from probe.results.wording import with_article

COUNTER_SHARE = 0.25
"""A network that is right on more of its disagreements knows something that the machine lacks."""
FEWEST_DISAGREEMENTS = 4
COMPETENT = 0.9
COUNTS_TRIED = 4


def reason(search: WitnessSearch, machine: Moore) -> str:
    """Empty if there is no such sign. A counter, too, fits a small machine at short lengths."""
    answers = search.fresh.frame(machine).dropna()
    return _counts(search, machine) if answers.empty else _wins_disputes(search, machine, answers)


def _wins_disputes(search: WitnessSearch, machine: Moore, answers: pd.DataFrame) -> str:
    right = answers["network"] == answers["task"]
    disputed = right[answers["network"] != answers["machine"]]
    competent = right[answers["length"] <= search.trained].mean() >= COMPETENT
    if not competent or len(disputed) < FEWEST_DISAGREEMENTS or disputed.mean() <= COUNTER_SHARE:
        return ""
    return (
        f"{_fits(machine)}, but the network is the one "
        f"that is right on {disputed.sum()} of their {len(disputed)} disagreements, so it "
        "seems to use more memory than that machine has"
    )


def _counts(search: WitnessSearch, machine: Moore) -> str:
    """The longer a run of one move, the more of another it takes to change the answer.

    The runs are longer than the machine has states. A network that fades would change sooner.
    """
    stepper = search.stepper
    counts = [len(machine) + 2 * step for step in range(1, COUNTS_TRIED + 1)]
    for opening, first, second in run_pairs(stepper, search.rng(Stream.RUNS)):
        runs = [opening + (first,) * count for count in counts]
        undoing = min(2 * counts[-1], search.longest - len(runs[-1]))
        if first == second or undoing <= len(machine):
            continue
        answers = stepper.prefix_answers(stepper.encode([r + (second,) * undoing for r in runs]))
        needed = [
            _first_change(row[len(run) : len(run) + undoing])
            for row, run in zip(answers, runs, strict=True)
        ]
        if needed[0] and all(np.diff(needed) > 0) and needed[-1] > len(machine):
            return (
                f"{_fits(machine)}, but the network counts "
                f"further: after {counts[0]} of “{first}” it takes {needed[0]} of “{second}” to "
                f"change its answer, and after {counts[-1]} it takes {needed[-1]}"
            )
    return ""


def _fits(machine: Moore) -> str:
    return with_article(f"{len(machine)}-state machine fits the trained lengths")


def _first_change(answers: np.ndarray) -> int:
    """Counted from 1, or 0 if there is none."""
    (given,) = np.nonzero(answers != NONE)
    changed = given[answers[given] != answers[given[:1]]]
    return int(changed[0]) + 1 if len(changed) else 0
