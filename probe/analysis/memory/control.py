"""The finite control that, with a given store, best gives the network's answers."""

import math
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from probe.analysis.memory.evidence import AnsweredInputs
from probe.analysis.memory.folding import folded
from probe.automata.moore import Moves
from probe.automata.store import Store, StoreMachine

TOLERANCES = (0.1, 0.02, 0.001)
MOST_STATES = 8
"""Beside the dead one."""
SIGNS = (0, 1, -1)
"""In an order in which a sign is its own index."""
ERROR_FLOOR = 0.001
PRICE_OF_A_STATE = 1.5
MOST_SWEEPS = 3
MOST_MACHINES = 4
DEAD = PADDING = -1
"""A table's last row is the dead state's, and its last column is for padding."""


def cost(error: float, states: int) -> float:
    """A state must remove a third of the errors. So a noisy network gets a small machine too."""
    return math.log(error + ERROR_FLOOR) + states * math.log(PRICE_OF_A_STATE)


def fitted(
    store: Store, evidence: AnsweredInputs, moves: Moves, usual_answer: str
) -> Iterator[StoreMachine]:
    """The best few, in order of their cost."""
    fit = _Fit(store, evidence, usual_answer)
    tables: list[np.ndarray] = []
    for tolerance in TOLERANCES:
        tables += fit.ever_smaller(fit.by_folding(tolerance))
        if min(map(fit.error, tables)) < ERROR_FLOOR:
            break
    costs = {cost(fit.error(table), len(table)): table for table in tables}
    return (fit.machine(costs[each], moves) for each in sorted(costs)[:MOST_MACHINES])


class _Fit:
    """The evidence as a control sees it. A control is a table of [states, symbols]."""

    def __init__(self, store: Store, evidence: AnsweredInputs, usual_answer: str) -> None:
        self._store, self._weights = store, evidence.weights
        rewritten = [store.rewrite(moves) for moves in evidence.inputs]
        self._symbols = list(dict.fromkeys(symbol for row, _ in rewritten for symbol in row))
        numbers = {symbol: number for number, symbol in enumerate(self._symbols)}
        self._rows = [[numbers[symbol] for symbol in row] for row, _ in rewritten]
        longest = max(map(len, self._rows))
        padded = [row + [len(self._symbols)] * (longest - len(row)) for row in self._rows]
        self._columns = np.array(padded).T.copy()  # [steps, inputs]
        self._signs = np.array([contents.sign for _, contents in rewritten])
        self._names = [usual_answer, *sorted(set(evidence.answers) - {usual_answer})]
        self._answers = np.array([self._names.index(answer) for answer in evidence.answers])

    def by_folding(self, tolerance: float) -> np.ndarray:
        votes = np.eye(len(self._names))[self._answers] * self._weights[:, None]
        transitions = folded(self._rows, self._signs, votes, tolerance, MOST_STATES)
        table = np.full((len(transitions) + 1, len(self._symbols) + 1), DEAD)
        for state, row in enumerate(transitions):
            table[state, [*row, PADDING]] = [*row.values(), state]
        return table

    def ever_smaller(self, table: np.ndarray) -> Iterator[np.ndarray]:
        """The control mended; then the same without the state that it misses least, and so on."""
        yield (table := self._mended(table))
        while len(table) > 2:
            pairs = permutations([DEAD, *range(len(table) - 1)], 2)
            smaller = (_without(table, state, heir) for state, heir in pairs if state > 0)
            yield (table := self._mended(min(smaller, key=self.error)))

    def error(self, table: np.ndarray) -> float:
        return float(self._weights @ self._misfits(table, self._states(table)[-1]))

    def machine(self, table: np.ndarray, moves: Moves) -> StoreMachine:
        """Without the transitions that no input takes, and numbered as the inputs reach it."""
        states = self._states(table)
        taken = np.zeros(table.shape, dtype=bool)
        taken[states[:-1], self._columns] = True
        order = [state for state in dict.fromkeys(states.ravel().tolist()) if state != DEAD]
        outputs = self._outputs(table, states[-1])
        return StoreMachine(
            self._store,
            moves,
            transitions=[
                {
                    symbol: order.index(table[state, number])
                    for number, symbol in enumerate(self._symbols)
                    if taken[state, number] and table[state, number] != DEAD
                }
                for state in order
            ],
            outputs=[
                {sign: self._names[row[sign]] for sign in SIGNS if row[sign]}
                for row in outputs[order]
            ],
            otherwise=self._names[0],
        )

    def _mended(self, table: np.ndarray) -> np.ndarray:
        """Each transition that a misfit takes is led to wherever the fewest inputs then misfit."""
        table, targets = table.copy(), np.arange(DEAD, len(table) - 1)
        for _ in range(MOST_SWEEPS):
            before, states = table.copy(), self._states(table)
            outputs = self._outputs(table, states[-1])
            misfits = self._misfits(table, states[-1])
            taken = np.zeros((*table.shape, len(misfits)), dtype=bool)
            taken[states[:-1], self._columns, np.arange(len(misfits))] = True
            for state, symbol in np.argwhere(taken[:-1, :-1] @ misfits):
                rows = taken[state, symbol]
                variants = np.repeat(table[:, None], len(targets), axis=1)
                variants[state, :, symbol] = targets
                finals = _finals(variants, self._columns[:, rows])
                wrong = outputs[finals, self._signs[rows]] != self._answers[rows]
                errors = wrong @ self._weights[rows]
                if errors.min() < errors[table[state, symbol] + 1]:
                    table[state, symbol] = targets[errors.argmin()]
            if self.error(table) >= self.error(before):
                return before
        return table

    def _states(self, table: np.ndarray) -> np.ndarray:
        """[1 + steps, inputs]"""
        states = np.zeros((1 + len(self._columns), len(self._rows)), dtype=int)
        for step, column in enumerate(self._columns):
            states[step + 1] = table.take(states[step] * table.shape[1] + column)
        return states

    def _outputs(self, table: np.ndarray, finals: np.ndarray) -> np.ndarray:
        """[states, signs], by the vote of the inputs that end there."""
        votes = np.zeros((len(table), len(SIGNS), len(self._names)))
        np.add.at(votes, (finals, self._signs, self._answers), self._weights)
        votes[DEAD] = 0
        return votes.argmax(axis=2)

    def _misfits(self, table: np.ndarray, finals: np.ndarray) -> np.ndarray:
        return self._outputs(table, finals)[finals, self._signs] != self._answers


def _finals(variants: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """From tables of [states, variants, symbols], each input's last state as [variants, inputs].

    One flat index is several times as quick as three, so a state is kept as where its row begins.
    """
    _, count, symbols = variants.shape
    row_size = count * symbols
    rows, offsets = variants * row_size, symbols * np.arange(count)[:, None]
    at = np.zeros((count, columns.shape[1]), dtype=int)
    for column in columns:
        at += offsets
        at += column
        at = rows.take(at)
    return at // row_size


def _without(table: np.ndarray, state: int, heir: int) -> np.ndarray:
    """What led to `state` leads to `heir`, which takes over its moves where it would die."""
    table = table.copy()
    if heir != DEAD:
        table[heir] = np.where(table[heir] == DEAD, table[state], table[heir])
    table = np.delete(np.where(table == state, heir, table), state, axis=0)
    return np.where(table > state, table - 1, table)
