"""Sets of vectors: a zonotope, which keeps correlations, cut by a box, which keeps saturation.

A zonotope alone cannot hold an LSTM's growing cell, and a box alone grows at every step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from probe.proofs.weights import Linear

PLAY = 1e-6
"""Left for rounding at each operation: more than the checker takes, so that it will agree."""


class _Chord(NamedTuple):
    """A function lies from slope · x + under to slope · x + over, and from bottom to top."""

    slope: np.ndarray
    under: np.ndarray
    over: np.ndarray
    bottom: np.ndarray
    top: np.ndarray


@dataclass(frozen=True, slots=True)
class Sets:
    """Each array is [sets, values], but `generators`, which is [sets, generators, values]."""

    centre: np.ndarray
    generators: np.ndarray
    fuzz: np.ndarray
    """The part of each value's radius that is correlated with nothing."""
    radius: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of_boxes(cls, low: np.ndarray, high: np.ndarray) -> Self:
        radius = (high - low) / 2
        return cls(
            centre=low + radius,
            generators=radius[:, None] * np.eye(low.shape[1], dtype=low.dtype),
            fuzz=np.zeros_like(radius),
            radius=radius,
            low=low,
            high=high,
        )

    @classmethod
    def of_points(cls, points: np.ndarray) -> Self:
        sets, values = points.shape
        return cls(
            centre=points,
            generators=np.zeros((sets, 0, values), points.dtype),
            fuzz=np.zeros_like(points),
            radius=np.zeros_like(points),
            low=points,
            high=points,
        )

    @classmethod
    def joined(cls, parts: Sequence[Self], axis: int) -> Self:
        count = max(each.count for each in parts)
        alike = (replace(each, generators=each.padded(count)).arrays for each in parts)
        return cls(*(np.concatenate(arrays, axis) for arrays in zip(*alike, strict=True)))

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.centre, self.generators, self.fuzz, self.radius, self.low, self.high

    @property
    def count(self) -> int:
        """Of generators."""
        return int(self.generators.shape[1])

    @property
    def middle(self) -> np.ndarray:
        """Of the box."""
        return (self.low + self.high) / 2

    @property
    def magnitude(self) -> np.ndarray:
        return np.maximum(-self.low, self.high)

    def rows(self, chosen: np.ndarray | slice) -> "Sets":
        return Sets(*(array[chosen] for array in self.arrays))

    def block(self, number: int, size: int) -> "Sets":
        return Sets(*(array[..., number * size : (number + 1) * size] for array in self.arrays))

    def padded(self, count: int) -> np.ndarray:
        if count == self.count:
            return self.generators
        generators = np.zeros((len(self.low), count, self.low.shape[1]), np.float32)
        generators[:, : self.count] = self.generators
        return generators

    def within(self, low: np.ndarray | float, high: np.ndarray | float) -> "Sets":
        return replace(self, low=np.maximum(self.low, low), high=np.minimum(self.high, high))

    def with_fuzz_as_generators(self, taken: int) -> "Sets":
        """So that it can cancel later. Where the box alone is tighter, the zonotope restarts."""
        half = (self.high - self.low) / 2
        values = np.arange(self.low.shape[1])
        restarts = self.fuzz > half
        generators = self.padded(taken + len(values))
        if restarts.any():
            np.copyto(generators, 0, where=restarts[:, None])
        generators[:, taken + values, values] = np.minimum(half, self.fuzz)
        return replace(
            self,
            centre=np.where(restarts, self.low + half, self.centre),
            generators=generators,
            fuzz=np.zeros_like(half),
            radius=np.where(restarts, half, self.radius),
        )

    def mapped(self, linear: Linear, sizes: Linear | None = None) -> "Sets":
        """`sizes` are those of the terms that the network sums, if not the map's own."""
        weight, stretch = linear.weight.T, np.abs(linear.weight.T)
        sizes = sizes or Linear(stretch.T, np.abs(linear.bias))
        play = PLAY * (len(weight) + 4) / 4 * (self.magnitude @ sizes.weight.T + sizes.bias)
        middle = self.middle @ weight + linear.bias
        half = (self.high - self.low) / 2 @ stretch + play
        generators = self.generators.reshape(-1, len(weight)) @ weight
        return _tightened(
            centre=self.centre @ weight + linear.bias,
            generators=generators.reshape(len(middle), self.count, weight.shape[1]),
            fuzz=self.fuzz @ stretch + play,
            low=middle - half,
            high=middle + half,
        )

    def __add__(self, other: "Sets") -> "Sets":
        count = max(self.count, other.count)
        return _tightened(
            centre=self.centre + other.centre,
            generators=self.padded(count) + other.padded(count),
            fuzz=self.fuzz + other.fuzz,
            low=self.low + other.low,
            high=self.high + other.high,
        )

    def __mul__(self, other: "Sets") -> "Sets":
        """Linear about x0 and y0, the middles of the two boxes."""
        x, y = self, other
        x0, y0 = x.middle, y.middle
        count = max(x.count, y.count)
        corners = np.array([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high])
        return _tightened(
            centre=x0 * y.centre + y0 * (x.centre - x0),
            generators=x.padded(count) * y0[:, None] + y.padded(count) * x0[:, None],
            fuzz=np.abs(x0) * y.fuzz + np.abs(y0) * x.fuzz + (x.high - x0) * (y.high - y0),
            low=corners.min(axis=0),
            high=corners.max(axis=0),
        )

    def towards(self, end: "Sets", share: "Sets") -> "Sets":
        """A GRU's weighted mean, self + share · (end - self), which is linear as a product is."""
        count = max(self.count, end.count, share.count)
        at_start = self.padded(count)
        gap = _tightened(
            centre=end.centre - self.centre,
            generators=end.padded(count) - at_start,
            fuzz=self.fuzz + end.fuzz,
            low=end.low - self.high,
            high=end.high - self.low,
        )
        share0, gap0 = share.middle, gap.middle
        along_gap = gap.generators * share0[:, None]
        along_share = share.padded(count) * gap0[:, None]
        fuzz = (1 - share0) * self.fuzz + share0 * end.fuzz + np.abs(gap0) * share.fuzz
        shares = np.array([share.low, share.high])
        mean = _tightened(
            centre=self.centre + share0 * gap.centre + gap0 * (share.centre - share0),
            generators=at_start + along_gap + along_share,
            fuzz=fuzz + (share.high - share0) * (gap.high - gap0) + PLAY,
            low=(self.low + shares * (end.low - self.low)).min(axis=0) - PLAY,
            high=(self.high + shares * (end.high - self.high)).max(axis=0) + PLAY,
        )
        return mean.within(np.minimum(self.low, end.low), np.maximum(self.high, end.high))

    def tanh(self) -> "Sets":
        return self._bent(_chord_of_tanh(self.low, self.high, self.radius)).within(-1, 1)

    def sigmoid(self) -> "Sets":
        """(1 + tanh(x / 2)) / 2."""
        slope, *heights = _chord_of_tanh(self.low / 2, self.high / 2, self.radius / 2)
        chord = _Chord(slope / 4, *((1 + height) / 2 for height in heights))
        return self._bent(chord).within(0, 1)

    def relu(self) -> "Sets":
        bottom, top = np.maximum(self.low, 0), np.maximum(self.high, 0)
        slope = np.clip((top - bottom) / (self.high - self.low + 1e-20), 0, 1)
        corner = np.clip(0, self.low, self.high)
        under = np.maximum(corner, 0) - slope * corner
        over = np.maximum(bottom - slope * self.low, top - slope * self.high)
        return self._bent(_Chord(slope, under, over, bottom, top))

    def _bent(self, chord: _Chord) -> "Sets":
        slope, under, over, bottom, top = chord
        fuzz = (over - under) / 2 + PLAY * (1 + np.abs(over))
        return Sets(
            centre=slope * self.centre + (over + under) / 2,
            generators=self.generators * slope[:, None],
            fuzz=slope * self.fuzz + fuzz,
            radius=slope * self.radius + fuzz,
            low=bottom - PLAY,
            high=top + PLAY,
        )


def _chord_of_tanh(low: np.ndarray, high: np.ndarray, radius: np.ndarray) -> _Chord:
    """The slope is flattened where the zonotope reaches far outside the box."""
    bottom, top = np.tanh(low), np.tanh(high)
    slope = np.clip((top - bottom) / (np.maximum(high - low, radius) + 1e-20), 1e-30, 1)
    parallel = np.arccosh(slope**-0.5)  # where tanh has that slope
    left, right = np.clip(-parallel, low, high), np.clip(parallel, low, high)
    under = np.minimum(np.tanh(left) - slope * left, top - slope * high)
    over = np.maximum(np.tanh(right) - slope * right, bottom - slope * low)
    return _Chord(slope, under, over, bottom, top)


def _tightened(
    centre: np.ndarray, generators: np.ndarray, fuzz: np.ndarray, low: np.ndarray, high: np.ndarray
) -> Sets:
    """With room for rounding, and with the box cut down to the zonotope's reach."""
    reach = np.ones(generators.shape[1], np.float32) @ np.abs(generators)  # faster than a sum
    fuzz = fuzz + PLAY / 2 * (np.abs(centre) + reach + fuzz)
    low = np.maximum(low - PLAY / 2 * np.abs(low), centre - reach - fuzz)
    high = np.minimum(high + PLAY / 2 * np.abs(high), centre + reach + fuzz)
    return Sets(centre, generators, fuzz, radius=reach + fuzz, low=low, high=high)
