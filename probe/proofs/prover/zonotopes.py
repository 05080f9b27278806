"""Sets of vectors: a zonotope, which keeps correlations, cut by a box, which keeps saturation.

A zonotope alone cannot hold an LSTM's growing cell, and a box alone grows at every step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from probe.proofs.weights import Linear

PLAY = 1e-6
"""Left for rounding at each operation: more than the checker takes, so that it will agree."""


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
        generators = radius[:, None] * np.eye(low.shape[1], dtype=low.dtype)
        return cls(low + radius, generators, 0 * radius, radius, low, high)

    @classmethod
    def of_points(cls, points: np.ndarray) -> Self:
        return cls(points, points[:, None][:, :0], 0 * points, 0 * points, points, points)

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
        half, values = (self.high - self.low) / 2, np.arange(self.low.shape[1])
        restarts = self.fuzz > half
        generators = self.padded(taken + len(values))
        if restarts.any():
            generators *= ~restarts[:, None]
        generators[:, taken + values, values] = np.minimum(half, self.fuzz)
        centre = np.where(restarts, self.low + half, self.centre)
        radius = np.where(restarts, half, self.radius)
        return Sets(centre, generators, 0 * half, radius, self.low, self.high)

    def mapped(self, linear: Linear, sizes: Linear | None = None) -> "Sets":
        """`sizes` are those of the terms that the network sums, if not the map's own."""
        weight, stretch = linear.weight.T, np.abs(linear.weight.T)
        sizes = sizes or Linear(stretch.T, np.abs(linear.bias))
        play = PLAY * (len(weight) + 4) / 4 * (self.magnitude @ sizes.weight.T + sizes.bias)
        middle = (self.low + self.high) / 2 @ weight + linear.bias
        half = (self.high - self.low) / 2 @ stretch + play
        generators = self.generators.reshape(-1, len(weight)) @ weight
        return _tightened(
            self.centre @ weight + linear.bias,
            generators.reshape(len(middle), self.count, weight.shape[1]),
            self.fuzz @ stretch + play,
            middle - half,
            middle + half,
        )

    def __add__(self, other: "Sets") -> "Sets":
        count = max(self.count, other.count)
        generators = self.padded(count) + other.padded(count)
        ends = self.low + other.low, self.high + other.high
        return _tightened(self.centre + other.centre, generators, self.fuzz + other.fuzz, *ends)

    def __mul__(self, other: "Sets") -> "Sets":
        """Linear about the middle of the two boxes."""
        x, y, count = self, other, max(self.count, other.count)
        x0, y0 = (x.low + x.high) / 2, (y.low + y.high) / 2
        corners = np.array([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high])
        return _tightened(
            x0 * y.centre + y0 * (x.centre - x0),
            x.padded(count) * y0[:, None] + y.padded(count) * x0[:, None],
            np.abs(x0) * y.fuzz + np.abs(y0) * x.fuzz + (x.high - x0) * (y.high - y0),
            corners.min(axis=0),
            corners.max(axis=0),
        )

    def towards(self, end: "Sets", share: "Sets") -> "Sets":
        """A GRU's weighted mean."""
        count = max(self.count, end.count, share.count)
        start_generators, fuzz = self.padded(count), self.fuzz + end.fuzz
        way = end.padded(count) - start_generators
        gap = _tightened(
            end.centre - self.centre, way, fuzz, end.low - self.high, end.high - self.low
        )
        share0, gap0 = (share.low + share.high) / 2, (gap.low + gap.high) / 2
        shares = np.array([share.low, share.high])
        fuzz = (1 - share0) * self.fuzz + share0 * end.fuzz + np.abs(gap0) * share.fuzz
        return _tightened(
            self.centre + share0 * gap.centre + gap0 * (share.centre - share0),
            start_generators + way * share0[:, None] + share.padded(count) * gap0[:, None],
            fuzz + (share.high - share0) * (gap.high - gap0) + PLAY,
            (self.low + shares * (end.low - self.low)).min(axis=0) - PLAY,
            (self.high + shares * (end.high - self.high)).max(axis=0) + PLAY,
        ).within(np.minimum(self.low, end.low), np.maximum(self.high, end.high))

    def tanh(self) -> "Sets":
        return self._bent(*_tanh_by_chord(self.low, self.high, self.radius)).within(-1, 1)

    def sigmoid(self) -> "Sets":
        slope, *heights = _tanh_by_chord(self.low / 2, self.high / 2, self.radius / 2)
        return self._bent(slope / 4, *((1 + each) / 2 for each in heights)).within(0, 1)

    def relu(self) -> "Sets":
        bottom, top = np.maximum(self.low, 0), np.maximum(self.high, 0)
        slope = np.clip((top - bottom) / (self.high - self.low + 1e-20), 0, 1)
        corner = np.clip(0, self.low, self.high)
        under = np.maximum(corner, 0) - slope * corner
        over = np.maximum(bottom - slope * self.low, top - slope * self.high)
        return self._bent(slope, under, over, bottom, top)

    def _bent(self, slope: np.ndarray, *heights: np.ndarray) -> "Sets":
        """By a function between slope · x + under and slope · x + over, and bottom and top."""
        under, over, bottom, top = heights
        fuzz = (over - under) / 2 + PLAY * (1 + np.abs(over))
        return Sets(
            slope * self.centre + (over + under) / 2,
            self.generators * slope[:, None],
            slope * self.fuzz + fuzz,
            slope * self.radius + fuzz,
            bottom - PLAY,
            top + PLAY,
        )


def _tanh_by_chord(low: np.ndarray, high: np.ndarray, radius: np.ndarray) -> list[np.ndarray]:
    """The slope is flattened where the zonotope reaches far outside the box."""
    bottom, top = np.tanh(low), np.tanh(high)
    slope = np.clip((top - bottom) / (np.maximum(high - low, radius) + 1e-20), 1e-30, 1)
    parallel = np.arccosh(slope**-0.5)
    left, right = np.clip(-parallel, low, high), np.clip(parallel, low, high)
    under = np.minimum(np.tanh(left) - slope * left, top - slope * high)
    over = np.maximum(np.tanh(right) - slope * right, bottom - slope * low)
    return [slope, under, over, bottom, top]


def _tightened(
    centre: np.ndarray, generators: np.ndarray, fuzz: np.ndarray, low: np.ndarray, high: np.ndarray
) -> Sets:
    reach = np.ones(generators.shape[1], np.float32) @ np.abs(generators)  # faster than a sum
    fuzz = fuzz + PLAY / 2 * (np.abs(centre) + reach + fuzz)
    low = np.maximum(low - PLAY / 2 * np.abs(low), centre - reach - fuzz)
    high = np.minimum(high + PLAY / 2 * np.abs(high), centre + reach + fuzz)
    return Sets(centre, generators, fuzz, reach + fuzz, low, high)
