"""A classifier seen as a machine with continuous states, which is stepped a move at a time."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from probe.automata.moore import Moore, Moves
from probe.models.recurrent.network import Network
from probe.tasks.grammar import Grammar

NONE = -1
"""No move, at padding; and no answer, where a prefix is not a whole input."""


class OutOfBudget(Exception):
    pass


class Stepper:
    """A state is one row: the hidden and cell states of every layer, side by side."""

    def __init__(self, network: Network, grammar: Grammar) -> None:
        self.network, self.grammar = network, grammar
        self.moves, self.classes = grammar.moves, list(network.vocabulary.outputs)
        self.allowed = grammar.table(self.moves)
        self.answering = np.array([output is not None for output in grammar.outputs])
        self.deadline = np.inf
        self._move_ids = {move: index for index, move in enumerate(self.moves)}
        ids = [[network.input_ids[token] for token in move.split()] for move in self.moves]
        self._tokens = torch.as_tensor(padded(ids), device=network.device)
        self._terms = network.encoder.affine("ih", "0", network.embedding.weight).detach()

    def start(self, count: int = 1) -> Tensor:
        encoder = self.network.encoder
        return self._terms.new_zeros(
            count, encoder.layers * len(encoder.cell.state) * encoder.hidden
        )

    def check_budget(self) -> None:
        if time.process_time() > self.deadline:
            raise OutOfBudget

    def advance(self, states: Tensor, moves: np.ndarray) -> Tensor:
        self.check_budget()
        tokens = self._tokens[torch.as_tensor(moves)]
        states = self._read(states, tokens[:, 0])
        for column in tokens.T[1:]:
            if (going := column != NONE).all():
                states = self._read(states, column)
            elif going.any():
                states[going] = self._read(states[going], column[going])
        return states

    def logits(self, states: Tensor) -> np.ndarray:
        encoder = self.network.encoder
        top = states[:, -len(encoder.cell.state) * encoder.hidden :][:, : encoder.hidden]
        return self.network.readout(top).cpu().numpy()

    def answers(self, states: Tensor, places: np.ndarray) -> np.ndarray:
        """The class of each state, given where in the grammar it is."""
        return np.where(self.answering[places], self.logits(states).argmax(axis=1), NONE)

    def encode(self, inputs: Sequence[Moves]) -> np.ndarray:
        return padded([[self._move_ids[move] for move in moves] for moves in inputs])

    def decode(self, row: Sequence[int] | np.ndarray) -> Moves:
        return tuple(self.moves[move] for move in row if move != NONE)

    def prefixes(self, moves: np.ndarray) -> Iterator[tuple[np.ndarray, Tensor, np.ndarray]]:
        """After each step: the rows that are still going, their states and grammar states."""
        rows = np.arange(len(moves))
        states, places = self.start(len(moves)), np.zeros(len(moves), dtype=int)
        for column in moves.T:
            if not (going := column[rows] != NONE).all():
                rows, states, places = rows[going], states[going], places[going]
            states = self.advance(states, column[rows])
            places = self.allowed[places, column[rows]]
            yield rows, states, places

    def prefix_answers(self, moves: np.ndarray) -> np.ndarray:
        answers = np.full(moves.shape, NONE)
        for step, (rows, states, places) in enumerate(self.prefixes(moves)):
            answers[rows, step] = self.answers(states, places)
        return answers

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

    def _read(self, states: Tensor, tokens: Tensor) -> Tensor:
        encoder = self.network.encoder
        parts = iter(states.split(encoder.hidden, dim=1))
        layers = [{name: next(parts) for name in encoder.cell.state} for _ in range(encoder.layers)]
        stepped = encoder.step(self._terms.index_select(0, tokens), layers)
        return torch.cat([layer[name] for layer in stepped for name in encoder.cell.state], dim=1)


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([[*row, *[NONE] * (width - len(row))] for row in rows])


def states_along(transitions: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """A machine's state after each move; it stays where it is at padding."""
    states, state = np.empty_like(moves), np.zeros(len(moves), dtype=int)
    for step, column in enumerate(moves.T):
        states[:, step] = state = np.where(column == NONE, state, transitions[state, column])
    return states


def last_of(values: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Each row's value at its last move."""
    return values[np.arange(len(moves)), (moves != NONE).sum(axis=1) - 1]
