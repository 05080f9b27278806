"""Long random inputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from probe.analysis.fsa.stepper import NONE, Stepper, states_along
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves
from probe.automata.sampling import draw_columns

FULL_STRENGTH = 50


@dataclass(frozen=True)
class Walks:
    """Long random inputs, with the network's answer at every length.

    Where a prefix is not a whole input, as `the child of` is not, one more move ends it.
    """

    moves: np.ndarray  # [walks, steps]
    endings: np.ndarray
    """The last move of the input of each length."""
    answers: np.ndarray

    def input(self, walk: int, step: int) -> list[int]:
        return [*self.moves[walk, :step], self.endings[walk, step]]

    def machine_answers(self, transitions: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        before = np.pad(states_along(transitions, self.moves), [(0, 0), (1, 0)])[:, :-1]
        return np.where(self.answers == NONE, NONE, outputs[transitions[before, self.endings]])


def walk(stepper: Stepper, count: int, length: int, rng: np.random.Generator) -> Walks:
    moves, endings = random_moves(stepper.allowed, stepper.answering, count, length, rng)
    return walked(stepper, moves, endings)


def tapering(stepper: Stepper, count: int, length: int, rng: np.random.Generator) -> Walks:
    """Only a third go on past `FULL_STRENGTH` moves, which halves the work."""
    moves, endings = random_moves(stepper.allowed, stepper.answering, count, length, rng)
    for each in (moves, endings):
        each[1 + count // 3 :, FULL_STRENGTH:] = NONE
    return walked(stepper, moves, endings)


def walked(stepper: Stepper, moves: np.ndarray, endings: np.ndarray) -> Walks:
    count, length = moves.shape
    stepper.expect(moves)
    answers, before = np.full(moves.shape, NONE), stepper.start(count)
    for step, (rows, states, places) in enumerate(stepper.prefixes(moves)):
        doing(f"trying random inputs, move {step + 1} of {length}")
        answers[rows, step] = stepper.answers(states, places)
        if len(unended := rows[endings[rows, step] != moves[rows, step]]):
            ended = stepper.advance(before[unended], endings[unended, step])
            answers[unended, step] = stepper.logits(ended).argmax(axis=1)
        before[rows] = states
    return Walks(moves, endings, answers)


def random_moves(
    allowed: np.ndarray, answering: np.ndarray, count: int, length: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A walk's moves and endings. It keeps away from dead ends for as long as it can."""
    ends = np.append(answering, False)
    endless = np.append(np.ones(len(allowed), dtype=bool), False)
    for _ in allowed:
        endless[:-1] = endless[allowed].any(axis=1)
    moves, endings = np.full((count, length), NONE), np.full((count, length), NONE)
    rows, places = np.arange(count), np.zeros(count, dtype=int)
    for step in range(length):
        going = (allowed[places] != NONE).any(axis=1)
        rows, places = rows[going], places[going]
        if not len(rows):
            return moves[:, :step], endings[:, :step]
        targets = allowed[places]
        onward = np.where(endless[places, None], endless[targets], targets != NONE)
        moves[rows, step] = endings[rows, step] = draw_columns(onward, rng)
        places = allowed[places, moves[rows, step]]
        if (unended := ~ends[places] & ends[targets].any(axis=1)).any():
            endings[rows[unended], step] = draw_columns(ends[targets[unended]], rng)
    return moves, endings


def departures(stepper: Stepper, machine: Moore, walks: Walks) -> Iterator[Moves]:
    """The walks' inputs on which network and machine disagree, shortest first."""
    wrong = walks.machine_answers(*stepper.tables(machine)) != walks.answers
    for step, row in np.argwhere(wrong.T):
        yield stepper.decode(walks.input(row, step))
