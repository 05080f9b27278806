"""A witness is an input on which the network leaves a machine."""

from collections.abc import Iterator

import numpy as np

from probe.analysis.fsa.stepper import NONE, Stepper, states_along
from probe.automata.moore import Moore, Moves
from probe.tasks.grammar import spell


def shortest_departures(
    stepper: Stepper, machine: Moore, moves: np.ndarray, answers: np.ndarray
) -> Iterator[Moves]:
    """The distinct prefixes that the machine answers otherwise than `answers`, shortest first."""
    transitions, outputs = stepper.tables(machine)
    wrong = (outputs[states_along(transitions, moves)] != answers) & (moves != NONE)
    for step in np.flatnonzero(wrong.any(axis=0)):
        yield from map(stepper.decode, np.unique(moves[wrong[:, step], : step + 1], axis=0))


def shortened(stepper: Stepper, machine: Moore, moves: Moves) -> Moves:
    """Cut stretches out, the longest first, for as long as the disagreement stays."""
    transitions, outputs = stepper.tables(machine)
    size = max(1, len(moves) // 2)
    while size:
        starts = range(0, len(moves) - size + 1, max(1, size // 4))
        cuts = dict.fromkeys(moves[:start] + moves[start + size :] for start in starts)
        trials = [cut for cut in cuts if machine.answer(cut) is not None]
        found = []
        if trials:
            encoded = stepper.encode(trials)
            expected = outputs[states_along(transitions, encoded)[:, -1]]
            found = np.flatnonzero(stepper.last_answers(encoded) != expected).tolist()
        if found and confirmed(stepper, machine, trials[found[0]]):
            moves = trials[found[0]]
        else:
            size = size - 1 if size <= 4 else size // 2
    return moves


def confirmed(stepper: Stepper, machine: Moore, moves: Moves) -> bool:
    """By a plain forward pass on that input alone, as `probe predict` makes it."""
    return stepper.model.outputs([spell(moves)]) != [(machine.answer(moves),)]
