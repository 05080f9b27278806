"""The induction: every path from the start or from a region answers rightly, and ends in a region.

Each test is written so that NaN fails it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from probe.automata.moore import Moore
from probe.proofs.certificate import Certificate
from probe.proofs.checker.arithmetic import LARGEST, Bounds
from probe.proofs.checker.cells import box, least_lead, step
from probe.proofs.checker.work import Work
from probe.proofs.weights import Weights

DEEPEST, WIDEST = 12, 2048
"""Which keep every sum short enough for `SLACK`."""
LEAD = 2.0**-16
"""A smaller one could be lost in a softmax."""
VALUES_AT_ONCE = 2**16
COMPARISONS_AT_ONCE = 2**24


class Rejected(Exception):
    """The certificate does not prove its claim. That is no evidence against the claim."""


class _Regions(NamedTuple):
    """Those of one state of the machine."""

    low: np.ndarray  # [regions, width]
    high: np.ndarray

    def hold(self, bounds: Bounds) -> np.ndarray:
        """For each path, whether it lies within a single region."""
        fits = (bounds.low[:, None] >= self.low) & (bounds.high[:, None] <= self.high)
        return np.asarray(np.any(fits.all(axis=2), axis=1))


def check(certificate: Certificate, network: Weights, grammar: Moore, budget: float) -> None:
    """Returns only if the network answers every input of the grammar as the machine does.

    Raises `Rejected`, or `TooMuchWork` if deciding takes more than about `budget` seconds.
    """
    machine = certificate.machine
    _check_limits(certificate, network)
    _check_names(machine, network)
    _check_grammar(machine, grammar)
    regions = _regions(certificate, network.width)
    work = Work(network, budget)
    work.foresee(sum(_prices_of_first_moves(machine, regions, network.width, work)))

    def follow(state: int, bounds: Bounds, moves_left: int) -> None:
        if not moves_left:
            raise Rejected(f"after {certificate.depth} moves, a path is outside all its regions")
        paths = len(bounds.low)
        for move, target in machine.transitions[state].items():
            reached = bounds
            for word in move.split():
                work.pay(work.of_step(paths, symbols=reached.shared.shape[1]))
                reached = step(network, reached, word)
                if not (reached.size <= LARGEST).all():
                    raise Rejected("the network's state may grow too large")
            answer = machine.outputs[target]
            if answer is not None and not (least_lead(network, reached, answer) > LEAD).all():
                raise Rejected(f"the network may not answer {answer} in state {target}")
            work.pay(work.of_comparing(paths, len(regions[target].low)))
            if (outside := ~regions[target].hold(reached)).any():
                follow(target, Bounds(*(field[outside] for field in reached)), moves_left - 1)

    start = np.zeros((1, network.width))
    follow(0, box(start, start), certificate.depth)
    rows = _paths_at_once(regions, network.width)
    for state, (low, high) in enumerate(regions):
        for at in range(0, len(low), rows):
            follow(state, box(low[at : at + rows], high[at : at + rows]), certificate.depth)


def _paths_at_once(regions: list[_Regions], width: int) -> int:
    most_values = max(1, *(each.low.size for each in regions))
    return max(1, min(VALUES_AT_ONCE // width**2, COMPARISONS_AT_ONCE // most_values))


def _prices_of_first_moves(
    machine: Moore, regions: list[_Regions], width: int, work: Work
) -> Iterator[float]:
    """No less is needed to accept the certificate, however soon its paths end."""
    for own, moves in zip(regions, machine.transitions, strict=True):
        if paths := len(own.low):
            for move, target in moves.items():
                yield len(move.split()) * work.of_step(paths, symbols=width)
                yield work.of_comparing(paths, len(regions[target].low))


def _check_limits(certificate: Certificate, network: Weights) -> None:
    if certificate.network_sha256 != network.sha256:
        raise Rejected("it was made for other weights")
    if not all((np.abs(array) <= LARGEST).all() for array in network.arrays):
        raise Rejected("some weights are too large for their rounding to be bounded")
    if network.width > WIDEST:
        raise Rejected(f"the network's state has more than {WIDEST} values")
    if not 1 <= certificate.depth <= DEEPEST:
        raise Rejected(f"its depth is not from 1 to {DEEPEST}")


def _check_names(machine: Moore, network: Weights) -> None:
    if not all(move.split() and {*move.split()} <= {*network.words} for move in machine.moves):
        raise Rejected("its machine has words that the network lacks")
    if not {*machine.answers} <= {*network.classes}:
        raise Rejected("its machine has answers that the network lacks")


def _check_grammar(machine: Moore, grammar: Moore) -> None:
    """Or a machine with a move or an answer left out would be proved of a faulty network."""
    pairs, seen = [(0, 0)], set()
    for state, place in pairs:  # which grows, until every pair that an input reaches is in it
        if machine.transitions[state].keys() != grammar.transitions[place].keys():
            raise Rejected("its machine does not have the moves of the task's grammar")
        for move, target in machine.transitions[state].items():
            next_place = grammar.transitions[place][move]
            if (pair := (target, next_place)) in seen:
                continue
            if (machine.outputs[target] is None) != (grammar.outputs[next_place] is None):
                raise Rejected("its machine does not answer where the task's grammar does")
            seen.add(pair)
            pairs.append(pair)


def _regions(certificate: Certificate, width: int) -> list[_Regions]:
    """For each state of the machine."""
    ends: list[list[np.ndarray]] = [[] for _ in certificate.outputs]
    for region in certificate.regions:
        if not (0 <= region.state < len(ends) and len(region.low) == len(region.high) == width):
            raise Rejected("a region does not fit the machine or the network")
        low, high = both = np.array([region.low, region.high], dtype=float)
        if not ((low >= -LARGEST) & (low <= high) & (high <= LARGEST)).all():
            raise Rejected("a region is empty or too large")
        ends[region.state].append(both)
    stacked = (np.reshape(each, (-1, 2, width)) for each in ends)
    return [_Regions(low=each[:, 0], high=each[:, 1]) for each in stacked]
