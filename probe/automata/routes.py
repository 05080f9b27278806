"""Inputs that take a counter or stack machine to a chosen depth, and back to an answer.

Walks are steered by a map of places: configurations of which only the stack's height is kept.
The map takes any move to be on top, so a walk may get stuck, and is then given up.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from probe.automata.moore import Moves
from probe.automata.store import Configuration, Contents, StoreMachine, Symbol

MOST_DETOURS = 8


class Place(NamedTuple):
    state: int | None
    level: int
    marked: bool

    @classmethod
    def of(cls, at: Configuration) -> "Place":
        return cls(at.state, at.contents.level, at.contents.marked)


Distances = Mapping[Place, int]


class Routes:
    """Home is wherever the machine gives an answer of its own, at a level within 1 of zero."""

    def __init__(self, machine: StoreMachine, deepest: int) -> None:
        self.machine = machine
        self.symbols: dict[int, set[Symbol]] = defaultdict(set)
        """All that each state can be shown."""
        self._sources: dict[Place, set[Place]] = defaultdict(set)
        places, homes = [Place.of(machine.start)], []
        seen = set(places)
        for place in places:
            assert place.state is not None
            for at in self._configurations(place):
                if abs(place.level) <= 1 and machine.output(at) != machine.otherwise:
                    homes.append(place)
                for move in machine.moves:
                    self.symbols[place.state].add(machine.store.step(at.contents, move)[0])
                    target = Place.of(machine.step(at, move))
                    if target.state is None or abs(target.level) > deepest:
                        continue
                    self._sources[target].add(place)
                    if target not in seen:
                        seen.add(target)
                        places.append(target)
        self._homes = homes
        self._to_home = self._distances(homes, deepest)

    @property
    def can_die(self) -> bool:
        transitions = self.machine.transitions
        return any(shown - transitions[state].keys() for state, shown in self.symbols.items())

    def through(self, depth: int, count: int, rng: np.random.Generator) -> list[Moves]:
        """At most `count` inputs of just that depth that end at home. The first has no detour."""
        to_home = self._distances(self._homes, depth)
        to_peak = self._distances([at for at in to_home if abs(at.level) == depth], depth)
        inputs = []
        for number in range(count):
            detours = number % (1 + MOST_DETOURS // 2)
            up = self._walk(self.machine.start, to_peak, detours, rng)
            if (
                up
                and (down := self._walk(self.machine.path(up)[-1], to_home, detours, rng))
                is not None
            ):
                inputs.append(up + down)
        return inputs

    def home_from(self, at: Configuration, rng: np.random.Generator) -> Moves | None:
        """A way without detours."""
        return self._walk(at, self._to_home, 0, rng)

    def _configurations(self, place: Place) -> Iterator[Configuration]:
        """One for each move that may be on top. What lies below that is never looked at."""
        store = self.machine.store
        stacks = [(top,) for top in store.push] if store.kind == "stack" and place.level else [()]
        for stack in stacks:
            yield Configuration(place.state, Contents(place.level, stack, place.marked))

    def _distances(self, goals: list[Place], deepest: int) -> Distances:
        distances = dict.fromkeys(goals, 0)
        waiting = deque(distances)
        while waiting:
            place = waiting.popleft()
            for source in self._sources[place]:
                if source not in distances and abs(source.level) <= deepest:
                    distances[source] = distances[place] + 1
                    waiting.append(source)
        return distances

    def _walk(
        self, at: Configuration, distances: Distances, detours: int, rng: np.random.Generator
    ) -> Moves | None:
        """Each move brings the goal nearer, but for about `detours` that only keep it in reach."""
        if (left := distances.get(Place.of(at))) is None:
            return None
        moves, chance = [], min(0.5, detours / (left + 1))
        while left:
            strays = detours > 0 and rng.random() < chance
            detours -= strays
            for index in rng.permutation(len(self.machine.moves)):
                after = self.machine.step(at, move := self.machine.moves[index])
                distance = distances.get(Place.of(after))
                if distance is not None and (strays or distance < left):
                    break
            else:
                return None
            moves.append(move)
            at, left = after, distance
        return tuple(moves)
