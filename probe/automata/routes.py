"""Inputs that take a counter or stack machine to a chosen depth, and back to an answer.

Walks are steered by a map of waypoints: configurations with only the height of their stack.
The map takes any move to be on top, so a walk may get stuck, and is then given up.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from probe.automata.moore import Moves
from probe.automata.store import Configuration, Contents, StoreMachine, Symbol

MOST_DETOURS = 8


class Waypoint(NamedTuple):
    state: int | None
    level: int
    marked: bool

    @classmethod
    def of(cls, at: Configuration) -> "Waypoint":
        return cls(at.state, at.contents.level, at.contents.marked)


Distances = Mapping[Waypoint, int]


class Routes:
    """Home is wherever the machine gives an answer of its own, at a level within 1 of zero."""

    def __init__(self, machine: StoreMachine, deepest: int) -> None:
        self.machine = machine
        self.symbols: dict[int, set[Symbol]] = defaultdict(set)
        """All that each state can be shown."""
        self._sources: dict[Waypoint, set[Waypoint]] = defaultdict(set)
        self._homes: list[Waypoint] = []
        self._draw_map(deepest)
        self._to_home = self._distances(self._homes, deepest)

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
            if not up:
                continue
            peak = self.machine.path(up)[-1]
            down = self._walk(peak, to_home, detours, rng)
            if down is not None:
                inputs.append(up + down)
        return inputs

    def home_from(self, at: Configuration, rng: np.random.Generator) -> Moves | None:
        """A way without detours."""
        return self._walk(at, self._to_home, 0, rng)

    def _draw_map(self, deepest: int) -> None:
        """Fills in `symbols`, the homes, and the waypoints from which each is entered."""
        machine = self.machine
        waypoints = [Waypoint.of(machine.start)]
        seen = set(waypoints)
        for waypoint in waypoints:
            assert waypoint.state is not None
            for at in self._configurations(waypoint):
                if abs(waypoint.level) <= 1 and machine.output(at) != machine.otherwise:
                    self._homes.append(waypoint)
                for move in machine.moves:
                    symbol, _ = machine.store.step(at.contents, move)
                    self.symbols[waypoint.state].add(symbol)
                    target = Waypoint.of(machine.step(at, move))
                    if target.state is None or abs(target.level) > deepest:
                        continue
                    self._sources[target].add(waypoint)
                    if target not in seen:
                        seen.add(target)
                        waypoints.append(target)

    def _configurations(self, waypoint: Waypoint) -> Iterator[Configuration]:
        """One for each move that may be on top. What lies below that is never looked at."""
        store = self.machine.store
        has_a_top = store.kind == "stack" and waypoint.level > 0
        stacks = [(top,) for top in store.push] if has_a_top else [()]
        for stack in stacks:
            contents = Contents(level=waypoint.level, stack=stack, marked=waypoint.marked)
            yield Configuration(waypoint.state, contents)

    def _distances(self, goals: list[Waypoint], deepest: int) -> Distances:
        distances = dict.fromkeys(goals, 0)
        waiting = deque(distances)
        while waiting:
            waypoint = waiting.popleft()
            for source in self._sources[waypoint]:
                if source not in distances and abs(source.level) <= deepest:
                    distances[source] = distances[waypoint] + 1
                    waiting.append(source)
        return distances

    def _walk(
        self, at: Configuration, distances: Distances, detours: int, rng: np.random.Generator
    ) -> Moves | None:
        """Each move brings the goal nearer, but for about `detours` that only keep it in reach."""
        if (left := distances.get(Waypoint.of(at))) is None:
            return None
        chance = min(0.5, detours / (left + 1))
        moves = []
        while left:
            strays = detours > 0 and rng.random() < chance
            if strays:
                detours -= 1
            for index in rng.permutation(len(self.machine.moves)):
                move = self.machine.moves[index]
                after = self.machine.step(at, move)
                distance = distances.get(Waypoint.of(after))
                if distance is not None and (strays or distance < left):
                    break
            else:
                return None
            moves.append(move)
            at, left = after, distance
        return tuple(moves)
