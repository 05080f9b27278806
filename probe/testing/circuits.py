"""Groups of units that compute something known, in a layer whose units all have one activation.

A *signal* is a number that a layer is given or passes on, such as 1 for the current word and 0 for
the others. It is an affine function of the layer's units, so the next layer can read it exactly.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from probe.automata.moore import Moore

SATURATING_GAIN = 40
"""At which tanh is ±1 in float32, for any input that is at least a half from 0."""


@dataclass(frozen=True)
class Activation:
    function: Callable[[np.ndarray], np.ndarray]
    saturates: bool


@dataclass(frozen=True)
class Circuit:
    """h ← activation(from_signals x + from_units h + bias), with the signals read h + at_rest."""

    from_signals: np.ndarray  # [units, signals in]
    from_units: np.ndarray  # [units, units]
    bias: np.ndarray
    read: np.ndarray  # [signals out, units]
    at_rest: np.ndarray

    @classmethod
    def side_by_side(cls, circuits: Sequence[Self]) -> Self:
        return cls(
            from_signals=np.vstack([each.from_signals for each in circuits]),
            from_units=block_diag(*(each.from_units for each in circuits)),
            bias=np.concatenate([each.bias for each in circuits]),
            read=block_diag(*(each.read for each in circuits)),
            at_rest=np.concatenate([each.at_rest for each in circuits]),
        )

    def shuffled(self, rng: np.random.Generator) -> "Circuit":
        order = rng.permutation(len(self.bias))
        return Circuit(
            from_signals=self.from_signals[order],
            from_units=self.from_units[np.ix_(order, order)],
            bias=self.bias[order],
            read=self.read[:, order],
            at_rest=self.at_rest,
        )


@dataclass(frozen=True)
class Switches:
    """Units that turn values at least a half from 0 into two levels, and so lose any small error.

    A ReLU has no upper level, so there a switch is the difference of two units.
    """

    spread: np.ndarray  # [units, switches]
    bias: np.ndarray
    gather: np.ndarray  # [switches, units]

    @classmethod
    def of(cls, count: int, activation: Activation) -> Self:
        one = np.eye(count)
        if activation.saturates:
            return cls(spread=SATURATING_GAIN * one, bias=np.zeros(count), gather=one)
        return cls(  # relu(4 x + 1) - relu(4 x)
            spread=4 * np.vstack([one, one]),
            bias=np.repeat([1.0, 0.0], count),
            gather=np.hstack([one, -one]),
        )

    def levels(self, values: np.ndarray, activation: Activation) -> np.ndarray:
        """[switches, cases] in and out."""
        return self.gather @ activation.function(self.spread @ values + self.bias[:, None])


def following(
    machine: Moore, words: Sequence[str], activation: Activation, rng: np.random.Generator | None
) -> Circuit:
    """From a signal for each word to one for each of the machine's states.

    Each switch is a threshold on the last state and the word. With enough of them, the next state
    is a linear function of their levels. `rng` draws the thresholds, so that no unit stands for a
    state; without it, there is a switch for each state and word that enters it.
    """
    table = machine.table(words)
    states, columns = np.nonzero(table >= 0)
    start = np.eye(len(machine))[0]
    wanted = np.eye(len(machine))[table[states, columns]] - start  # as the units begin at 0
    count = 2 * len(states)
    while True:
        by_state, by_word = _drawn(table, count, rng) if rng else _one_each(table)
        switches = Switches.of(len(by_state), activation)
        levels = switches.levels(by_state[:, states] + by_word[:, columns], activation).T
        decoder = np.linalg.lstsq(levels, wanted, rcond=1e-6)[0]
        if np.allclose(levels @ decoder, wanted, atol=1e-6):
            break
        count *= 2
    read = decoder.T @ switches.gather
    return Circuit(
        from_signals=switches.spread @ by_word,
        from_units=switches.spread @ by_state @ read,
        bias=switches.spread @ by_state @ start + switches.bias,
        read=read,
        at_rest=start,
    )


def _one_each(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last switch is always on, which tells any later step from the start."""
    entries = sorted({(target, column) for (_, column), target in np.ndenumerate(table)})
    entries = [(target, column) for target, column in entries if target >= 0]
    states, words = table.shape
    # Only the right word, which adds 1, after one of the right states takes a switch above 0.
    by_state = [np.where(table[:, column] == target, -0.5, -1.5) for target, column in entries]
    by_word = [np.eye(words)[column] for _, column in entries]
    return np.array([*by_state, np.ones(states)]), np.array([*by_word, np.zeros(words)])


def _drawn(
    table: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each switch ranks the words, and in each state is on for so many of them."""
    states, words = table.shape
    ranks = rng.permuted(np.tile(np.arange(words), (count, 1)), axis=1)
    return rng.integers(words + 1, size=(count, states)) - 0.5, -ranks.astype(float)


def copying(
    signals: int, size: float, activation: Activation, rng: np.random.Generator | None
) -> Circuit:
    """Passes its signals on, at a `size` where the activation is straight. `rng` turns them."""
    turn = _orthogonal(signals, rng) if rng else np.eye(signals)
    offset = np.full(signals, 0 if activation.saturates else size * signals)
    return Circuit(
        from_signals=size * turn,
        from_units=np.zeros((signals, signals)),
        bias=offset,
        read=turn.T / size,
        at_rest=-turn.T @ offset / size,
    )


def dead(units: int, signals: int) -> Circuit:
    return _unread(np.zeros((units, signals)), np.zeros((units, units)))


def noisy(units: int, signals: int, rng: np.random.Generator) -> Circuit:
    """A fading echo of the layer's input."""
    return _unread(rng.normal(size=(units, signals)), 0.9 * _orthogonal(units, rng))


def _unread(from_signals: np.ndarray, from_units: np.ndarray) -> Circuit:
    units = len(from_units)
    return Circuit(
        from_signals=from_signals,
        from_units=from_units,
        bias=np.zeros(units),
        read=np.zeros((0, units)),
        at_rest=np.zeros(0),
    )


def _orthogonal(size: int, rng: np.random.Generator) -> np.ndarray:
    return np.linalg.qr(rng.normal(size=(size, size)))[0]
