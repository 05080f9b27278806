"""The scales on which a reader may be shown the states.

A penalty hides whatever is faint, and magnifying what is faint may only bring up noise, so no one
scale serves every network. Each gives the states' principal components, which loses nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

Scale = Literal["shared", "softened", "whitened"]
SOFTENED_DOWN_TO = 0.03
WHITENED_DOWN_TO = 1e-5
"""Components that vary less than this, beside the largest, are not brought up to its size."""
ROUNDING = 1e-6
"""Relative variation that float32 arithmetic could have made."""


@dataclass(frozen=True)
class Scaling:
    mean: np.ndarray
    axes: np.ndarray  # [units, components]

    def __call__(self, states: np.ndarray) -> np.ndarray:
        return (states - self.mean) @ self.axes


class Scalings:
    """Of one set of training states."""

    def __init__(self, states: np.ndarray) -> None:
        self._mean = states.mean(axis=0, dtype=float)
        centred = states - self._mean
        self._spreads = centred.std(axis=0)
        self._varies = self._spreads > ROUNDING * np.abs(self._mean)
        self._centred = centred[:, self._varies]

    @property
    def are_constant(self) -> bool:
        return not self._varies.any()

    def on(self, scale: Scale) -> Scaling:
        if scale == "whitened":
            spreads = self._spreads[self._varies]
            directions, sizes = _components(self._centred / spreads)
            used = directions / spreads[:, None] / np.hypot(sizes, WHITENED_DOWN_TO * sizes.max())
        else:
            directions, sizes = self._unscaled_components
            softened = np.hypot(sizes, SOFTENED_DOWN_TO * sizes.max())
            used = directions / (softened if scale == "softened" else sizes.max())
        axes = np.zeros((len(self._mean), len(sizes)))
        axes[self._varies] = used
        return Scaling(self._mean, axes)

    @cached_property
    def _unscaled_components(self) -> tuple[np.ndarray, np.ndarray]:
        return _components(self._centred)


def _components(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions [units, components], and the standard deviation along each."""
    rows, units = centred.shape
    is_wide = rows < units  # the smaller product is decomposed, in a fraction of an SVD's time
    squares, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    kept = squares > ROUNDING**2 * squares.max()
    lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    directions = centred.T @ vectors / lengths if is_wide else vectors
    return directions, lengths / np.sqrt(rows)
