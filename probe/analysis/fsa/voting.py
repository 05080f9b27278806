"""Repair a machine by letting all the evidence vote on each transition.

Merging decides a transition from one input. Where the network errs now and then, that input
may be one of its errors, and everything after it goes astray.
"""

import numpy as np

from probe.analysis.fsa.evidence import FsaEvidence
from probe.analysis.fsa.stepper import NONE, states_along
from probe.automata.moore import Moore

ROUNDS = 6


def repaired(machine: Moore, evidence: FsaEvidence) -> Moore:
    """Send each transition to the state that best predicts the answers that come after it."""
    transitions, outputs = evidence.stepper.tables(machine)
    shortest = machine.shortest_inputs()
    paths = (evidence.stepper.grammar.path(shortest[state]) for state in range(len(machine)))
    places = np.array([path[-1] if path else 0 for path in paths])  # in the grammar
    fit = _fit(transitions, outputs, evidence)
    for _ in range(ROUNDS):
        if np.isclose(fit, 0):
            break
        votes = _votes(transitions, outputs, evidence)  # [state, move, target]
        votes[places[transitions][..., None] != places] = -np.inf
        gain = votes.max(axis=2) - np.take_along_axis(votes, transitions[..., None], 2)[..., 0]
        if gain.max() <= 1e-12:
            break
        # Votes assume that the other transitions stay, so all at once may be worse than one.
        trials = [
            np.where(gain >= least, votes.argmax(axis=2), transitions)
            for least in (1e-12, gain.max())
        ]
        fits = [_fit(trial, outputs, evidence) for trial in trials]
        if max(fits) <= fit:
            break
        fit, transitions = max(fits), trials[np.argmax(fits)]
    return evidence.stepper.machine(transitions, outputs)


def _fit(transitions: np.ndarray, outputs: np.ndarray, evidence: FsaEvidence) -> float:
    """Minus the weight of the prefixes that the machine answers otherwise than the network."""
    wrong = outputs[states_along(transitions, evidence.moves)] != evidence.answers
    return -float((wrong & (evidence.moves != NONE)).sum(axis=1) @ evidence.weights)


def _votes(transitions: np.ndarray, outputs: np.ndarray, evidence: FsaEvidence) -> np.ndarray:
    moves = evidence.moves
    size, choices = transitions.shape
    before = np.pad(states_along(transitions, moves), [(0, 0), (1, 0)])
    votes = np.zeros((size * choices, size))
    # ahead[i, s]: the weight of the answers matched from here on, if input i were now in state s.
    ahead = np.zeros((len(moves), size))
    for step in reversed(range(moves.shape[1])):
        (rows,) = np.nonzero(moves[:, step] != NONE)
        move = moves[rows, step]
        matched = outputs == evidence.answers[rows, step, None]
        here = ahead[rows] + np.where(matched, evidence.weights[rows, None], 0)
        cells = (before[rows, step] * choices + move)[:, None] * size + np.arange(size)
        votes += np.bincount(cells.ravel(), here.ravel(), votes.size).reshape(votes.shape)
        ahead[rows] = np.take_along_axis(here, transitions.T[move], axis=1)
    return votes.reshape(size, choices, size)
