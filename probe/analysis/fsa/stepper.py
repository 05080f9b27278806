"""A classifier seen as a machine with continuous states, which is stepped a move at a time."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from probe.automata.moore import Moore, Moves
from probe.models.interface import Model
from probe.models.stepping import PADDING
from probe.tasks.grammar import Grammar

NONE = PADDING
"""No move, at padding; and no answer, where a prefix is not a whole input."""


class OutOfBudget(Exception):
    pass


class Whereabouts(NamedTuple):
    """Where some inputs have led: the model's states, and the grammar's."""

    states: Tensor
    places: np.ndarray

    def only(self, rows: np.ndarray) -> "Whereabouts":
        return Whereabouts(self.states[rows], self.places[rows])


class Stepper:
    """The model's own stepping, in the moves and with the places of a grammar."""

    def __init__(self, model: Model, grammar: Grammar) -> None:
        self.model, self.grammar, self.stepping = model, grammar, model.stepping()
        self.moves, self.classes = grammar.moves, list(model.vocabulary.outputs)
        self.allowed = grammar.table(self.moves)
        self.answering = np.array([output is not None for output in grammar.outputs])
        self.deadline = np.inf
        self._move_ids = {move: index for index, move in enumerate(self.moves)}
        self._ids = padded([[model.input_ids[word] for word in m.split()] for m in self.moves])
        self._tokens = torch.as_tensor(self._ids, device=self.start().device)

    def within_context(self, moves: int) -> int:
        """That many moves, or as many as the model is sure to have room for."""
        context = self.model.context
        return moves if context is None else min(moves, context // self._ids.shape[1])

    def start(self, count: int = 1) -> Tensor:
        return self.stepping.start(count)

    def check_budget(self) -> None:
        if time.process_time() > self.deadline:
            raise OutOfBudget

    def advance(self, states: Tensor, moves: np.ndarray) -> Tensor:
        self.check_budget()
        tokens = self._tokens[torch.as_tensor(moves)]
        states = self.stepping.step(states, tokens[:, 0])
        for column in tokens.T[1:]:
            if (going := column != NONE).all():
                states = self.stepping.step(states, column)
            elif going.any():
                states[going] = self.stepping.step(states[going], column[going])
        return states

    def successors(self, origins: Whereabouts) -> tuple[np.ndarray, np.ndarray, Whereabouts]:
        """After each move that the grammar allows: from which row, by which move, and where to."""
        parents, moves = np.nonzero(self.allowed[origins.places] != NONE)
        states = self.advance(origins.states[parents], moves) if len(moves) else origins.states[:0]
        return parents, moves, Whereabouts(states, self.allowed[origins.places[parents], moves])

    def logits(self, states: Tensor) -> np.ndarray:
        return self.stepping.read(states).cpu().numpy()

    def expect(self, moves: np.ndarray) -> None:
        """Say that every prefix of these inputs is about to be read."""
        ids = np.where(moves[..., None] == NONE, PADDING, self._ids[moves])
        self.stepping.expect(ids.reshape(len(moves), -1))

    def answers(self, states: Tensor, places: np.ndarray) -> np.ndarray:
        """The class of each state, given where in the grammar it is."""
        return np.where(self.answering[places], self.logits(states).argmax(axis=1), NONE)

    def encode(self, inputs: Sequence[Moves]) -> np.ndarray:
        return padded([[self._move_ids[move] for move in moves] for moves in inputs])

    def decode(self, row: Sequence[int] | np.ndarray) -> Moves:
        return tuple(self.moves[move] for move in row if move != NONE)

    def beginning(self, count: int = 1) -> Whereabouts:
        return Whereabouts(self.start(count), np.zeros(count, dtype=int))

    def prefixes(
        self, moves: np.ndarray, origins: Whereabouts | None = None
    ) -> Iterator[tuple[np.ndarray, Tensor, np.ndarray]]:
        """After each step: the rows that are still going, their states and grammar states."""
        rows = np.arange(len(moves))
        states, places = origins or self.beginning(len(moves))
        for column in moves.T:
            if not (going := column[rows] != NONE).all():
                rows, states, places = rows[going], states[going], places[going]
            if not len(rows):
                return
            states = self.advance(states, column[rows])
            places = self.allowed[places, column[rows]]
            yield rows, states, places

    def prefix_answers(self, moves: np.ndarray) -> np.ndarray:
        self.expect(moves)
        answers = np.full(moves.shape, NONE)
        for step, (rows, states, places) in enumerate(self.prefixes(moves)):
            answers[rows, step] = self.answers(states, places)
        return answers

    def last_answers(self, moves: np.ndarray, origins: Whereabouts | None = None) -> np.ndarray:
        """As the last of `prefix_answers`, without asking the model about the others."""
        origins = origins or self.beginning(len(moves))
        finals, places = origins.states.clone(), origins.places.copy()
        lengths = (moves != NONE).sum(axis=1)
        for length, (rows, states, reached) in enumerate(self.prefixes(moves, origins), 1):
            ending = lengths[rows] == length
            finals[rows[ending]], places[rows[ending]] = states[ending], reached[ending]
        return self.answers(finals, places)

    def tables(self, machine: Moore) -> tuple[np.ndarray, np.ndarray]:
        """A machine's transitions and outputs in this stepper's numbers."""
        number = {name: index for index, name in enumerate(self.classes)}
        outputs = [NONE if out is None else number.get(out, len(number)) for out in machine.outputs]
        return machine.table(self.moves), np.array(outputs)

    def machine(self, transitions: np.ndarray, outputs: Sequence[int] | np.ndarray) -> Moore:
        """The minimal machine for tables in this stepper's numbers."""
        rows = [
            {move: target for move, target in zip(self.moves, row, strict=True) if target != NONE}
            for row in transitions.tolist()
        ]
        return Moore(
            rows, [None if out == NONE else self.classes[out] for out in outputs]
        ).minimised()


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([[*row, *[NONE] * (width - len(row))] for row in rows], dtype=int)


def states_along(transitions: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """A machine's state after each move; it stays where it is at padding."""
    states, state = np.empty_like(moves), np.zeros(len(moves), dtype=int)
    for step, column in enumerate(moves.T):
        states[:, step] = state = np.where(column == NONE, state, transitions[state, column])
    return states


def last_of(values: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Each row's value at its last move."""
    return values[np.arange(len(moves)), (moves != NONE).sum(axis=1) - 1]
