"""One attempt at one grain: follow every path until it lies in a region, or may be wrong."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from probe.automata.moore import Moore
from probe.proofs.certificate import Region
from probe.proofs.prover.budget import Budget
from probe.proofs.prover.regions import THINNEST, Box, Boxes, Grain, Space
from probe.proofs.prover.stepping import margins, stepped
from probe.proofs.prover.zonotopes import Sets
from probe.proofs.weights import Weights

PATHS = 16
"""Regions are followed for as many moves as give about so many paths."""
DEEPEST = 10
SHRUNK, STEADY = 0.3, 1.1
"""Against its region's size. Boxing a set loses its correlations, so wait until it is small."""
NUDGE, MOVES_TO_FORGET = 0.01, 30
LEAST_MARGIN = 1e-4
REGIONS_AT_ONCE = 16
VALUES_AT_ONCE = 2**18


class Found(NamedTuple):
    regions: list[Region]
    depth: int


class Unsafe(Exception):
    """Sets that came from these regions may get the wrong answer."""

    def __init__(self, origins: list[Box | None]) -> None:
        self.origins = origins


class Paths(NamedTuple):
    sets: Sets
    states: np.ndarray
    origins: np.ndarray
    """Which of the regions that are being followed each path began in."""

    def only(self, rows: np.ndarray | slice) -> "Paths":
        return Paths(self.sets.rows(rows), self.states[rows], self.origins[rows])


class Attempt:
    def __init__(self, network: Weights, machine: Moore, grain: Grain, budget: Budget) -> None:
        self._network, self._budget, self._space = network, budget, Space(network)
        self._table = machine.table(machine.moves)
        self._answers = [None if a is None else network.classes.index(a) for a in machine.outputs]
        self._spellings = [[network.words.index(w) for w in move.split()] for move in machine.moves]
        self._branching = max(2, *map(len, machine.transitions))
        self._usual_depth = max(1, round(math.log(PATHS, self._branching)))
        self._depth = min(DEEPEST, 3 * self._usual_depth)
        self.regions = [Boxes(state, self._space, grain) for state in range(len(machine))]

    def forgets(self) -> bool:
        """Along one random input. With no saturation to stop it, rounding would pile up."""
        rng = np.random.default_rng(0)
        nudge = np.full((1, self._network.width), NUDGE, np.float32)
        around_start = Sets.of_boxes(-nudge, nudge)
        path = Paths(around_start, states=np.zeros(1, int), origins=np.zeros(1, int))
        for _ in range(MOVES_TO_FORGET):
            reached = self._successors(path)
            if reached is None or (reached.sets.high - reached.sets.low).max() < NUDGE:
                return True
            path = reached.only(rng.integers(len(reached.states), size=1))
        return False

    def closed(self) -> Found:
        """Follows the start, and then each region again whenever it has grown."""
        start = np.zeros((1, self._network.width), np.float32)
        waiting = dict.fromkeys(self._follow([None], start, start))
        while waiting:
            boxes = list(waiting)[:REGIONS_AT_ONCE]
            for box in boxes:
                del waiting[box]
            low = np.array([self.regions[box.state].low[box.row] for box in boxes])
            high = np.array([self.regions[box.state].high[box.row] for box in boxes])
            waiting |= dict.fromkeys(self._follow([*boxes], low, high))
        regions = [
            Region(boxes.state, low.tolist(), high.tolist())
            for boxes in self.regions
            for low, high in zip(boxes.low, boxes.high, strict=True)
        ]
        return Found(regions, self._depth + 1)  # one to spare, as the checker rounds otherwise

    def _follow(
        self, origins: list[Box | None], low: np.ndarray, high: np.ndarray
    ) -> Iterator[Box]:
        """Until every path is in a region. Yields the regions that had to change."""
        states = np.array([box.state if box else 0 for box in origins])
        first_sizes = self._space.size(low, high)
        stack = [(Paths(Sets.of_boxes(low, high), states, np.arange(len(states))), 1)]
        while stack:
            paths, depth = stack.pop()
            rows = max(1, VALUES_AT_ONCE // (paths.sets.generators[0].size * self._branching))
            if len(paths.states) > rows:
                stack.append((paths.only(slice(rows, None)), depth))
            if (reached := self._successors(paths.only(slice(rows)))) is None:
                continue
            if (unsafe := ~self._are_safe(reached)).any():
                raise Unsafe([origins[at] for at in np.unique(reached.origins[unsafe])])
            low, high = reached.sets.low, reached.sets.high
            sizes = self._space.size(low, high)
            is_ripe = self._are_ripe(sizes, first_sizes[reached.origins], depth)
            goes_on = np.zeros(len(low), bool)
            for state in np.unique(reached.states):
                boxes = self.regions[state]
                here = np.flatnonzero(reached.states == state)
                self._budget.compare(len(here), len(boxes.members))
                outside = here[~boxes.hold(low[here], high[here])]
                goes_on[outside] = ~is_ripe[outside]
                if len(ripe := outside[is_ripe[outside]]):
                    self._budget.join(len(ripe), len(boxes.members))
                    sources = [origins[at] for at in reached.origins[ripe]]
                    yield from boxes.take_in(low[ripe], high[ripe], sources)
            if goes_on.any():
                stack.append((reached.only(goes_on), depth + 1))

    def _are_ripe(self, sizes: np.ndarray, first_sizes: np.ndarray, depth: int) -> np.ndarray:
        """Whether each set should now be taken into a region, rather than followed further.

        Where a gate holds a value a set never shrinks, so in time it is enough not to grow.
        """
        if depth >= self._depth:
            return np.ones(len(sizes), bool)
        if depth >= self._usual_depth:
            return sizes < STEADY * first_sizes + 30 * THINNEST
        return sizes < SHRUNK * first_sizes

    def _successors(self, paths: Paths) -> Paths | None:
        """After each move that the machine has, if it has any."""
        parents, moves = np.nonzero(self._table[paths.states] >= 0)
        lengths = np.array([len(self._spellings[move]) for move in moves])
        groups = []
        for length in np.unique(lengths):
            is_that_long = lengths == length
            sets = paths.sets.rows(parents[is_that_long])
            spellings = np.array([self._spellings[move] for move in moves[is_that_long]])
            for words in spellings.T:
                self._budget.step(len(words), sets.count)
                sets = stepped(self._network, sets, words)
            groups.append(sets)
        if not groups:
            return None
        order = np.argsort(lengths, kind="stable")
        parents, moves = parents[order], moves[order]
        sets = groups[0] if len(groups) == 1 else Sets.joined(groups, axis=0)
        return Paths(sets, self._table[paths.states[parents], moves], paths.origins[parents])

    def _are_safe(self, paths: Paths) -> np.ndarray:
        is_safe = np.isfinite(paths.sets.magnitude).all(axis=1)
        answers = [self._answers[state] for state in paths.states]
        for answer in {each for each in answers if each is not None}:
            is_due = np.array([each == answer for each in answers])
            lead = margins(self._network, paths.sets.rows(is_due), answer)
            is_safe[is_due] &= lead > LEAST_MARGIN
        return is_safe
