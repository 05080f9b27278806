"""Extract a machine by merging states that answer nearly alike on many continuations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor

from probe.analysis.fsa.stepper import NONE, Stepper
from probe.automata.moore import Moore, Moves

TOLERANCES = (1, 0.5, 0.35, 0.2, 0.1, 0.05, 0.02, 0)
CONTINUATIONS = 400
DEEPEST = 8


@dataclass(frozen=True)
class Level:
    """The continuations of one length, each as a shorter one and a move."""

    parents: np.ndarray
    moves: np.ndarray
    places: np.ndarray


@dataclass(frozen=True)
class Visit:
    """Where an input leaves the network."""

    state: Tensor
    place: int
    """Its state in the grammar."""
    answer: int
    behaviour: np.ndarray
    """Its answers to the continuations."""

    def is_like(self, other: Self) -> bool:
        """Only then can the two be one state."""
        return (self.place, self.answer) == (other.place, other.answer)


def affordable_depth(stepper: Stepper) -> int:
    """The greatest length up to which no grammar state has too many continuations."""
    ways, total = np.ones(len(stepper.allowed)), 0
    for depth in range(1, DEEPEST + 1):
        ways = np.append(ways, 0)[stepper.allowed].sum(axis=1)
        total += ways.max()
        if total > CONTINUATIONS:
            return max(1, depth - 1)
    return DEEPEST


class Merger:
    """Tries every continuation up to `depth` moves, and the `extra` ones."""

    def __init__(self, stepper: Stepper, depth: int, extra: Sequence[Moves] = ()) -> None:
        self._stepper = stepper
        further = {row[:n] for row in extra for n in range(1, len(row) + 1)}
        places = range(len(stepper.allowed))
        self._levels = [list(self._continuations(place, depth, further)) for place in places]
        self._weights = [self._weigh(levels) for levels in self._levels]
        (start,) = self._visits(stepper.start(), 0)
        self._start = Visit(start.state, 0, NONE, start.behaviour)
        self._children: dict[int, dict[int, Visit]] = {}

    def extract(self, tolerance: float, limit: int) -> Moore | None:
        """Breadth first, a state joins the nearest kept one if that is within the tolerance."""
        kept, rows = [self._start], []
        for visit in kept:
            row = np.full(len(self._stepper.moves), NONE)
            for move, child in self._expand(visit).items():
                alike = [number for number, other in enumerate(kept) if other.is_like(child)]
                distances = [
                    (kept[n].behaviour != child.behaviour) @ self._weights[child.place]
                    for n in alike
                ]
                if alike and min(distances) <= tolerance + 1e-9:
                    row[move] = alike[np.argmin(distances)]
                else:
                    row[move] = len(kept)
                    kept.append(child)
            if len(kept) > limit + 1:  # the start may yet prove to be one of the others
                return None
            rows.append(row)
        machine = self._stepper.machine(np.array(rows), [visit.answer for visit in kept])
        return machine if len(machine) <= limit else None

    def _expand(self, visit: Visit) -> dict[int, Visit]:
        if id(visit) not in self._children:
            children: dict[int, Visit] = {}
            places = self._stepper.allowed[visit.place]
            for place in set(places.tolist()) - {NONE}:
                (moves,) = np.nonzero(places == place)
                states = self._stepper.advance(visit.state.expand(len(moves), -1), moves)
                children |= zip(moves.tolist(), self._visits(states, place), strict=True)
            self._children[id(visit)] = dict(sorted(children.items()))
        return self._children[id(visit)]

    def _visits(self, states: Tensor, place: int) -> list[Visit]:
        stepper, count = self._stepper, len(states)
        behaviours, reached = [np.empty((count, 0), dtype=int)], states[:, None]
        for level in self._levels[place]:
            flat = stepper.advance(
                reached[:, level.parents].flatten(0, 1), np.tile(level.moves, count)
            )
            behaviours.append(
                stepper.answers(flat, np.tile(level.places, count)).reshape(count, -1)
            )
            reached = flat.unflatten(0, (count, -1))
        answers = stepper.answers(states, np.full(count, place)).tolist()
        rows = zip(states, answers, np.hstack(behaviours), strict=True)
        return [Visit(state, place, answer, behaviour) for state, answer, behaviour in rows]

    def _continuations(self, start: int, depth: int, further: set[Moves]) -> Iterator[Level]:
        names, allowed = self._stepper.moves, self._stepper.allowed.tolist()
        level: list[tuple[Moves, int]] = [((), start)]
        while steps := [
            (parent, move, target)
            for parent, (moves, place) in enumerate(level)
            for move, target in enumerate(allowed[place])
            if target != NONE and (len(moves) < depth or (*moves, names[move]) in further)
        ]:
            yield Level(*np.array(steps).T)
            level = [((*level[parent][0], names[move]), target) for parent, move, target in steps]

    def _weigh(self, levels: list[Level]) -> np.ndarray:
        """Each length weighs the same, or the longest, where drift is worst, would decide."""
        answering = [self._stepper.answering[level.places] for level in levels]
        weights = np.concatenate([[], *(each / max(1, each.sum()) for each in answering)])
        return weights / (weights.sum() or 1)
