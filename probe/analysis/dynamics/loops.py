"""A machine's loops, and the ways out of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from probe.automata.moore import Moore, Moves

LONGEST_LOOP = 24
MOST_EXITS = 12
LISTED_FOR_EACH_KEPT = 20
"""Loops of one length may be too many to list. A sample is then taken from so many."""


@dataclass(frozen=True)
class Loop:
    """A round trip that passes through no state twice, from its state nearest the start."""

    state: int
    opening: Moves
    moves: Moves

    def input(self, rounds: int, ending: Moves = ()) -> Moves:
        return self.opening + self.moves * rounds + ending


def shortest_loops(
    machine: Moore, most: int, longest: int, wanted: Callable[[int], bool]
) -> list[Loop]:
    """At most `most`, of at most `longest` moves, from the states that are `wanted`."""
    openings = machine.shortest_inputs()
    order = list(openings)
    # Each loop is found once, from the first of its states, by keeping to the later ones.
    homeward = {
        state: _distances_to(state, machine, set(order[rank:]))
        for rank, state in enumerate(order)
        if wanted(state)
    }
    loops: list[Loop] = []
    for length in range(1, min(longest, len(machine), LONGEST_LOOP) + 1):
        found = [
            Loop(state, openings[state], moves)
            for state, distances in homeward.items()
            for moves in islice(
                _round_trips(machine, [state], length, distances), LISTED_FOR_EACH_KEPT * most
            )
        ]
        if len(loops) + len(found) >= most:
            spread = np.linspace(0, len(found) - 1, most - len(loops)).round().astype(int)
            return loops + [found[index] for index in spread]
        loops += found
    return loops


def _distances_to(home: int, machine: Moore, within: set[int]) -> dict[int, int]:
    distances, nearest = {home: 0}, {home}
    while nearest:
        further = 1 + max(distances.values())
        left = within - distances.keys()
        nearest = {state for state in left if nearest & set(machine.transitions[state].values())}
        distances |= dict.fromkeys(nearest, further)
    return distances


def _round_trips(
    machine: Moore, visited: list[int], left: int, homeward: dict[int, int]
) -> Iterator[Moves]:
    for move, target in machine.transitions[visited[-1]].items():
        if left == 1 and target == visited[0]:
            yield (move,)
        elif target not in visited and homeward.get(target, left) < left:
            for rest in _round_trips(machine, [*visited, target], left - 1, homeward):
                yield (move, *rest)


def exits(machine: Moore, state: int) -> list[Moves]:
    """Short inputs that end in an answer: one for each answer first, and then the shortest.

    A state can go astray while its own answer stays right, and only what follows shows it.
    """
    endings: list[tuple[Moves, int]] = []
    waiting, seen = [(Moves(), state)], {state}
    for moves, source in waiting:
        for move, target in machine.transitions[source].items():
            if machine.outputs[target] is not None and (not moves or target not in seen):
                endings.append(((*moves, move), target))
            if target not in seen:
                seen.add(target)
                waiting.append(((*moves, move), target))
    by_answer = {machine.outputs[target]: moves for moves, target in reversed(endings)}
    in_turn = [*sorted(by_answer.values(), key=len), *(moves for moves, _ in endings)]
    return list(dict.fromkeys(in_turn))[:MOST_EXITS]
