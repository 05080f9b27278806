"""The induction: every path from the start or from a region answers rightly, and ends in a region.

Each test is written so that NaN fails it.
"""

import numpy as np

from probe.automata.moore import Moore
from probe.proofs.certificate import Certificate
from probe.proofs.checker.arithmetic import LARGEST, Bounds
from probe.proofs.checker.cells import box, least_lead, step
from probe.proofs.weights import Weights

DEEPEST, WIDEST = 12, 2048
"""Which keep every sum short enough for `SLACK`."""
LEAD = 2.0**-16
"""A smaller one could be lost in a softmax."""
VALUES_AT_ONCE = 2**16


class Rejected(Exception):
    """The certificate does not prove its claim. That is no evidence against the claim."""


def check(certificate: Certificate, network: Weights, grammar: Moore) -> None:
    """Returns only if the network answers every input of the grammar as the machine does."""
    if certificate.network_sha256 != network.sha256:
        raise Rejected("it was made for other weights")
    if not all((np.abs(array) <= LARGEST).all() for array in network.arrays):
        raise Rejected("some weights are too large for their rounding to be bounded")
    if network.width > WIDEST:
        raise Rejected(f"the network's state has more than {WIDEST} values")
    if not 1 <= certificate.depth <= DEEPEST:
        raise Rejected(f"its depth is not from 1 to {DEEPEST}")
    machine = certificate.machine
    _check_names(machine, network)
    _check_grammar(machine, grammar)
    boxes = _boxes(certificate, network.width)

    def follow(state: int, bounds: Bounds, moves_left: int) -> None:
        if not moves_left:
            raise Rejected(f"after {certificate.depth} moves, a path is outside all its regions")
        for move, target in machine.transitions[state].items():
            reached, answer = bounds, machine.outputs[target]
            for word in move.split():
                reached = step(network, reached, word)
                if not (reached.size <= LARGEST).all():
                    raise Rejected("the network's state may grow too large")
            if answer is not None and not (least_lead(network, reached, answer) > LEAD).all():
                raise Rejected(f"the network may not answer {answer} in state {target}")
            low, high = boxes[target]
            inside = (reached.low[:, None] >= low) & (reached.high[:, None] <= high)
            if (outside := ~inside.all(axis=2).any(axis=1)).any():
                follow(target, Bounds(*(field[outside] for field in reached)), moves_left - 1)

    start, rows = np.zeros((1, network.width)), max(1, VALUES_AT_ONCE // network.width**2)
    follow(0, box(start, start), certificate.depth)
    for state, (low, high) in enumerate(boxes):
        for at in range(0, len(low), rows):
            follow(state, box(low[at : at + rows], high[at : at + rows]), certificate.depth)


def _check_names(machine: Moore, network: Weights) -> None:
    if not all(move.split() and {*move.split()} <= {*network.words} for move in machine.moves):
        raise Rejected("its machine has words that the network lacks")
    if not {*machine.answers} <= {*network.classes}:
        raise Rejected("its machine has answers that the network lacks")


def _check_grammar(machine: Moore, grammar: Moore) -> None:
    """Or a machine with a move or an answer left out would be proved of a faulty network."""
    pairs, seen = [(0, 0)], set()
    for state, place in pairs:
        if machine.transitions[state].keys() != grammar.transitions[place].keys():
            raise Rejected("its machine does not have the moves of the task's grammar")
        for move, target in machine.transitions[state].items():
            if (pair := (target, grammar.transitions[place][move])) in seen:
                continue
            if (machine.outputs[target] is None) != (grammar.outputs[pair[1]] is None):
                raise Rejected("its machine does not answer where the task's grammar does")
            seen.add(pair)
            pairs.append(pair)


def _boxes(certificate: Certificate, width: int) -> list[np.ndarray]:
    """For each state of the machine, [low and high, regions, width]."""
    ends: list[list[np.ndarray]] = [[] for _ in certificate.outputs]
    for region in certificate.regions:
        if not (0 <= region.state < len(ends) and len(region.low) == len(region.high) == width):
            raise Rejected("a region does not fit the machine or the network")
        low, high = both = np.array([region.low, region.high], dtype=float)
        if not ((low >= -LARGEST) & (low <= high) & (high <= LARGEST)).all():
            raise Rejected("a region is empty or too large")
        ends[region.state].append(both)
    return [np.reshape(each, (-1, 2, width)).swapaxes(0, 1) for each in ends]
