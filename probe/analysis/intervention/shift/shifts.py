"""Change a variable's value in a state, by the difference between two values' mean states.

A classifier may read any one copy of a variable, such as a loud echo that nothing uses. The
difference of means changes every copy, and brings nothing else along from another input.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probe.analysis.intervention.shift.decoding import spreads
from probe.analysis.intervention.shift.layers import Layers
from probe.analysis.intervention.shift.pairs import Pairs

SHUFFLES = 10


@dataclass(frozen=True)
class Means:
    """What each value adds to a state, in a regression on the variable and on what is held."""

    values: np.ndarray
    offsets: np.ndarray  # [values, units]

    @classmethod
    def fit(cls, states: np.ndarray, labels: np.ndarray, held: np.ndarray) -> Self:
        values, codes = np.unique(labels, return_inverse=True)
        design = np.eye(len(values))[codes]
        for kind in np.unique(held):  # by Frisch, Waugh and Lovell, this controls for `held`
            alike = held == kind
            design[alike] -= design[alike].mean(axis=0)
        inverse = np.linalg.pinv(design.T @ design, rcond=1e-9, hermitian=True)
        return cls(values, inverse @ (design.T @ states))

    def shifts(self, changes: np.ndarray) -> np.ndarray:
        """From old and new values [pairs, 2] to [pairs, units]."""
        old, new = np.searchsorted(self.values, changes).T
        return self.offsets[new] - self.offsets[old]


@dataclass(frozen=True)
class Response:
    """Shares of pairs."""

    followed: float
    """In which the answer is the predicted one in both directions, which damage seldom gives."""
    shuffled: float
    """The same, for the control."""
    changed: float
    """In which the answer changes in either direction."""


@dataclass(frozen=True)
class Shifts:
    """For each pair, what takes the base's value to the source's, and a control for it."""

    pairs: Pairs
    real: np.ndarray  # [pairs, units]
    control: np.ndarray
    scale: np.ndarray  # [units]

    @classmethod
    def fit(
        cls,
        pairs: Pairs,
        changes: np.ndarray,
        states: np.ndarray,
        labels: np.ndarray,
        held: np.ndarray,
        rng: np.random.Generator,
    ) -> Self:
        real = Means.fit(states, labels, held).shifts(changes)
        control = np.zeros_like(real)
        for turn in range(SHUFFLES):  # each serves a share of the pairs
            shuffled = Means.fit(states, rng.permutation(labels), held)
            control[turn::SHUFFLES] = shuffled.shifts(changes[turn::SHUFFLES])
        return cls(pairs, real, control, spreads(states))

    def response(self, layers: Layers) -> Response:
        real, control = self.real[:, layers.columns], self.control[:, layers.columns]
        scale = self.scale[layers.columns]
        # Shuffled labels have nearly equal means, so unstretched the control could do no harm.
        wanted, length = (np.linalg.norm(each / scale, axis=1) for each in (real, control))
        stretch = np.divide(wanted, length, out=np.zeros_like(wanted), where=length > 0)
        followed, changed = self._both_ways(layers, real)
        shuffled, _ = self._both_ways(layers, control * stretch[:, None])
        return Response(followed=followed, shuffled=shuffled, changed=changed)

    def _both_ways(self, layers: Layers, shifts: np.ndarray) -> tuple[float, float]:
        forth = self.pairs.forth.shifted(layers, shifts)
        back = self.pairs.back.shifted(layers, -shifts)
        followed, changed = forth.followed & back.followed, forth.changed | back.changed
        return float(followed.mean()), float(changed.mean())
