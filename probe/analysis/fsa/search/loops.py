"""Inputs that repeat themselves. Leaks and counters show there, and chance does not lead there."""

from collections.abc import Iterator
from itertools import count, product

import numpy as np

from probe.analysis.fsa.stepper import Stepper, Whereabouts
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves

LONGEST_LOOP = 6
FIRST_ENDING = 16
"""The length at which endings are first tried, and then each time that it has doubled."""
MOST_ENDINGS = 20
PUMPED_PAIRS = 36
PUMPED_RUNS = (8, 16, 32, 64, 99)


def departures(stepper: Stepper, machine: Moore, most: int, length: int) -> Iterator[Moves]:
    """Go round each of the machine's shortest loops from each state, with each short ending."""
    inputs = [(opening + loop * length)[:length] for opening, loop in _loops(machine, most)]
    if not inputs:
        return
    transitions, outputs = stepper.tables(machine)
    moves, at = stepper.encode(inputs), np.zeros(len(inputs), dtype=int)
    depth = 2 if len(stepper.moves) ** 2 <= MOST_ENDINGS else 1
    with_endings = {length - depth, *(FIRST_ENDING * 2**n for n in range(length.bit_length()))}
    stepper.expect(moves)
    for read, (_, states, places) in enumerate(stepper.prefixes(moves), 1):
        doing(f"repeating loops, move {read} of {length}")
        at = transitions[at, moves[:, read - 1]]
        reached, paths, ended_at = Whereabouts(states, places), moves[:, :read], at
        for ending in count():
            wrong = stepper.answers(*reached) != outputs[ended_at]
            yield from map(stepper.decode, paths[wrong][:3])
            if read not in with_endings or ending == depth or read + ending == length:
                break
            parents, last, reached = stepper.successors(reached)
            paths = np.column_stack([paths[parents], last])
            ended_at = transitions[ended_at[parents], last]


def _loops(machine: Moore, most: int) -> list[tuple[Moves, Moves]]:
    """The way to a state and a loop from it, the shortest loops first."""
    found: list[tuple[Moves, Moves]] = []
    openings = machine.shortest_inputs()
    paths: list[tuple[int, Moves, int]] = [(state, (), state) for state in openings]
    for _ in range(LONGEST_LOOP):
        paths = [
            (first, (*moves, move), target)
            for first, moves, last in paths[: 20 * most]
            for move, target in machine.transitions[last].items()
        ]
        loops = [(openings[first], moves) for first, moves, last in paths if first == last]
        fresh = [(opening, loop) for opening, loop in loops if not _is_repeated(loop)]
        if len(found) + len(fresh) >= most:
            spread = np.linspace(0, len(fresh) - 1, most - len(found)).astype(int)
            return found + [fresh[index] for index in spread]
        found += fresh
    return found


def _is_repeated(loop: Moves) -> bool:
    """Of a shorter one. A run of one move is kept, as it may be what closes the loop."""
    periods = (n for n in range(2, len(loop)) if len(loop) % n == 0)
    return len(set(loop)) > 1 and any(loop == loop[:n] * (len(loop) // n) for n in periods)


def pumped(stepper: Stepper, length: int, rng: np.random.Generator) -> list[Moves]:
    """A long run of one move, and then of another."""
    inputs = (
        (opening + (first,) * n + (second,) * (n + 2))[:length]
        for opening, first, second in run_pairs(stepper, rng)
        for n in PUMPED_RUNS
    )
    return list(dict.fromkeys(inputs))


def run_pairs(stepper: Stepper, rng: np.random.Generator) -> list[tuple[Moves, str, str]]:
    """An opening, and two moves each of which the grammar then lets one repeat."""
    grammar, pairs = stepper.grammar, []
    for state, opening in grammar.shortest_inputs().items():
        rows = grammar.transitions
        repeatable = [move for move, target in rows[state].items() if target == state]
        next_ones = [
            move for move, target in rows[state].items() if rows[target].get(move) == target
        ]
        pairs += [(opening, *pair) for pair in product(repeatable, next_ones)]
    return [pairs[index] for index in rng.permutation(len(pairs))[:PUMPED_PAIRS]]
