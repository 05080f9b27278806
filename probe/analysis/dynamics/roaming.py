"""Random inputs: the control for a loop, and where on the machine errors first show."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from probe.analysis.dynamics.pairing import Pairing
from probe.analysis.fsa.search.walks import Walks, random_moves, walked
from probe.analysis.fsa.stepper import NONE, states_along
from probe.automata.moore import Moore, Moves
from probe.automata.sampling import draw_columns

WALKS = 200
LENGTH = 100


@dataclass(frozen=True)
class TransitionErrors:
    state: int
    move: str
    tried: int
    """How often it ended a random input on which the network had been right until then."""
    wrong: int


@dataclass(frozen=True)
class Roamed:
    length: int
    walks: list[Moves]
    departures: dict[int, Moves]
    """By walk, the first input on which the network leaves the machine, unless it is right to."""
    excused: int
    """Walks whose first disagreement is the machine's fault."""
    transitions: list[TransitionErrors]

    def left_by(self, length: float) -> int:
        return sum(len(moves) <= length for moves in self.departures.values())

    def share_left_by(self, length: float) -> float:
        return self.left_by(length) / len(self.walks)

    @property
    def lengths(self) -> list[int]:
        """At which the walks that left did so, soonest first."""
        return sorted(map(len, self.departures.values()))

    @property
    def half_life(self) -> int | None:
        """The length by which half have left."""
        half = math.ceil(len(self.walks) / 2)
        return self.lengths[half - 1] if len(self.departures) >= half else None


def roam(pairing: Pairing, length: int, rng: np.random.Generator) -> Roamed:
    stepper, walks = pairing.stepper, _walks(pairing, length, rng)
    wrong = walks.machine_answers(pairing.transitions, pairing.outputs) != walks.answers
    counted = walks.answers != NONE
    departures, excused = {}, 0
    for walk in np.flatnonzero(wrong.any(axis=1)).tolist():
        step = int(wrong[walk].argmax())
        moves = stepper.decode(walks.input(walk, step))
        if pairing.task_answer(moves) == stepper.classes[walks.answers[walk, step]]:
            excused += 1
            counted[walk, step:] = False
        else:
            departures[walk] = moves
            counted[walk, step + 1 :] = False
    sources = _sources(pairing, walks.moves)

    def tally(where: np.ndarray) -> Counter[tuple[int, int]]:
        return Counter(zip(sources[where].tolist(), walks.endings[where].tolist(), strict=True))

    errors = tally(counted & wrong)
    transitions = [
        TransitionErrors(state, stepper.moves[move], tried, errors[state, move])
        for (state, move), tried in sorted(tally(counted).items())
    ]
    whole = list(map(stepper.decode, walks.moves))
    return Roamed(max(map(len, whole)), whole, departures, excused, transitions)


def _walks(pairing: Pairing, length: int, rng: np.random.Generator) -> Walks:
    """Chance soon leads into any state whose answer is final, so half keep out of those."""
    table, answering = pairing.transitions, pairing.stepper.answering
    moves, endings = random_moves(table, answering, WALKS, length, rng)
    is_final = _final_states(pairing.machine)
    if is_final.any() and not is_final[0]:
        avoiding_moves, avoiding_endings = _avoiding(pairing, is_final, length, rng)
        moves = _stacked([moves[: WALKS // 2], avoiding_moves])
        endings = _stacked([endings[: WALKS // 2], avoiding_endings])
    # Where only one input keeps out, its copies would be no control for that very loop.
    distinct = np.sort(np.unique(moves, axis=0, return_index=True)[1])
    return walked(pairing.stepper, moves[distinct], endings[distinct])


def _avoiding(
    pairing: Pairing, is_final: np.ndarray, length: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Moves that keep out of final states. At every other length, any move may be the ending."""
    table, answering = pairing.transitions, pairing.stepper.answering
    avoiding = np.where(is_final[:, None], NONE, table)
    moves, endings = random_moves(avoiding, answering, WALKS // 2, length, rng)
    can_end = ((table != NONE) & answering[table])[_sources(pairing, moves)]
    for step in range(1, moves.shape[1], 2):
        going = (moves[:, step] != NONE) & can_end[:, step].any(axis=1)
        endings[going, step] = draw_columns(can_end[going, step], rng)
    return moves, endings


def _final_states(machine: Moore) -> np.ndarray:
    """Those that can go on, but to no other answer than their own."""
    answers = [{output} - {None} for output in machine.outputs]
    for _ in machine.outputs:
        for state, row in enumerate(machine.transitions):
            answers[state] = answers[state].union(*(answers[target] for target in row.values()))
    rows = machine.transitions
    return np.array([len(each) < 2 and bool(row) for each, row in zip(answers, rows, strict=True)])


def _sources(pairing: Pairing, moves: np.ndarray) -> np.ndarray:
    """The machine's state before each move."""
    return np.pad(states_along(pairing.transitions, moves), [(0, 0), (1, 0)])[:, :-1]


def _stacked(blocks: list[np.ndarray]) -> np.ndarray:
    width = max(block.shape[1] for block in blocks)
    paddings = ([(0, 0), (0, width - block.shape[1])] for block in blocks)
    pairs = zip(blocks, paddings, strict=True)
    return np.vstack([np.pad(block, padding, constant_values=NONE) for block, padding in pairs])
