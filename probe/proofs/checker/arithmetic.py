"""Bounds on what a float32 network computes, worked out in float64 and always rounded outwards.

Each allowance for float32 is twice what the theorem assumes, and the spare half covers the
float64 error in the ends of an interval. `SLACK` covers the float64 error in an affine form.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ROUNDING = 2.0**-23
"""Relative, for each float32 sum and product."""
FUNCTION_ERROR = 2.0**-21
"""Absolute, for float32's tanh and sigmoid; relative to its ends, for a weighted mean."""
UNDERFLOW = 2.0**-80
SLACK = 2.0**-34
LARGEST = 2.0**30
"""With no weight or state beyond this, nothing overflows, and `UNDERFLOW` covers denormals."""


class Bounds(NamedTuple):
    """The values within `error` of centre + ξ · shared, for a ξ in [-1, 1]ᵏ that is common to all
    the bounds on one path, which also lie between `low` and `high`."""

    centre: np.ndarray  # [paths, values], as are all but `shared`
    shared: np.ndarray  # [paths, k, values]
    error: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def radius(self) -> np.ndarray:
        return np.abs(self.shared).sum(axis=1) + self.error

    @property
    def size(self) -> np.ndarray:
        return np.maximum(np.abs(self.low), np.abs(self.high))

    @property
    def middle(self) -> np.ndarray:
        return (self.low + self.high) / 2

    def split(self, count: int) -> list["Bounds"]:
        columns = (np.split(field, count, axis=-1) for field in self)
        return [Bounds(*fields) for fields in zip(*columns, strict=True)]

    def clipped(self, low: np.ndarray | float, high: np.ndarray | float) -> "Bounds":
        return self._replace(low=self.low.clip(low, high), high=self.high.clip(low, high))


def between(low: np.ndarray, high: np.ndarray) -> Bounds:
    error = (high - low) / 2 + SLACK * (np.abs(low) + np.abs(high))
    return Bounds((low + high) / 2, np.zeros_like(low)[:, None], error, low, high)


def named(x: Bounds, first: int, count: int) -> Bounds:
    """With each value's error as a ξ of its own, from number `first` of `count`."""
    is_loose = x.error > (x.high - x.low) / 2
    plain, values = between(x.low, x.high), np.arange(x.low.shape[1])
    shared = np.broadcast_to(x.shared, (len(x.low), count, len(values))) * ~is_loose[:, None]
    shared[:, first + values, values] = np.where(is_loose, plain.error, x.error)
    return Bounds(np.where(is_loose, plain.centre, x.centre), shared, 0 * x.error, x.low, x.high)


def dot(x: Bounds, weight: np.ndarray, bias: np.ndarray) -> Bounds:
    """W x + b, summed in any order."""
    return exact_dot(x, weight, bias, dot_error(x, weight, bias))


def dot_error(x: Bounds, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return (weight.shape[1] + 2) * ROUNDING * (x.size @ np.abs(weight).T + np.abs(bias)) + UNDERFLOW


def exact_dot(x: Bounds, weight: np.ndarray, bias: np.ndarray, allowance: np.ndarray) -> Bounds:
    weight, bias = weight.T.astype(float), bias.astype(float)
    middle, half = x.middle @ weight + bias, (x.high - x.low) / 2 @ np.abs(weight) + allowance
    error = x.error @ np.abs(weight) + allowance
    scale = (np.abs(x.centre) + x.radius) @ np.abs(weight) + np.abs(bias)
    return _outwards(
        x.centre @ weight + bias, x.shared @ weight, error, middle - half, middle + half, scale
    )


def plus(x: Bounds, y: Bounds) -> Bounds:
    return _rounded([(1.0, x), (1.0, y)], 0.0, 0.0, x.low + y.low, x.high + y.high)


def times(x: Bounds, y: Bounds) -> Bounds:
    """x y = b x + a y - a b + (x - a)(y - b), for any a and b."""
    a, b = x.middle, y.middle
    corners = [p * q for p in (x.low, x.high) for q in (y.low, y.high)]
    rest = (x.high - x.low) * (y.high - y.low) / 4
    return _rounded([(b, x), (a, y)], -a * b, rest, np.min(corners, 0), np.max(corners, 0))


def mean(x: Bounds, y: Bounds, share: Bounds) -> Bounds:
    """x + share (y - x), which is expanded as in `times`."""
    gap = _linear([(1.0, y), (-1.0, x)], 0.0, 0.0, y.low - x.high, y.high - x.low)
    a, b, allowance = share.middle, gap.middle, FUNCTION_ERROR * (x.size + y.size) + UNDERFLOW
    rest = (share.high - share.low) * (gap.high - gap.low) / 4 + allowance
    low = np.min([x.low + s * (y.low - x.low) for s in (share.low, share.high)], 0) - allowance
    high = np.max([x.high + s * (y.high - x.high) for s in (share.low, share.high)], 0) + allowance
    result = _linear([(1 - a, x), (a, y), (b, share)], -a * b, rest, low, high)
    return result.clipped(np.minimum(x.low, y.low), np.maximum(x.high, y.high))


def tanh(x: Bounds) -> Bounds:
    return _s_curve(x, 1.0).clipped(-1, 1)


def sigmoid(x: Bounds) -> Bounds:
    return _s_curve(x, 0.5).clipped(0, 1)


def relu(x: Bounds) -> Bounds:
    low, high = np.maximum(x.low, 0), np.maximum(x.high, 0)
    slope = (high - low) / (x.high - x.low + UNDERFLOW)
    gaps = [np.maximum(p, 0) - slope * p for p in (x.low, x.high, np.clip(0, x.low, x.high))]
    return _along(x, slope, gaps, UNDERFLOW, low, high)


def _s_curve(x: Bounds, k: float) -> Bounds:
    """k tanh(k x) + 1 - k. Its gap from a line is extreme at an end, or where the slopes agree."""

    def curve(points: np.ndarray) -> np.ndarray:
        return k * np.tanh(k * points) + 1 - k

    low, high = curve(x.low), curve(x.high)
    slope = ((high - low) / (np.maximum(x.high - x.low, x.radius) + UNDERFLOW)).clip(0, k * k)
    with np.errstate(divide="ignore"):
        agree = np.arccosh(np.maximum(1, k / np.sqrt(slope))) / k
    points = (x.low, x.high, agree.clip(x.low, x.high), (-agree).clip(x.low, x.high))
    gaps = [curve(p) - slope * p for p in points]
    return _along(x, slope, gaps, FUNCTION_ERROR, low, high)


def _along(
    x: Bounds,
    slope: np.ndarray,
    gaps: Sequence[np.ndarray],
    allowance: float,
    low: np.ndarray,
    high: np.ndarray,
) -> Bounds:
    least, most = np.min(gaps, 0), np.max(gaps, 0)
    rest = (most - least) / 2 + allowance
    return _linear([(slope, x)], (most + least) / 2, rest, low - allowance, high + allowance)


Terms = Sequence[tuple[np.ndarray | float, Bounds]]
Values = np.ndarray | float


def _rounded(
    terms: Terms, offset: Values, rest: Values, low: np.ndarray, high: np.ndarray
) -> Bounds:
    """Each end has its own allowance, so a cell that may be huge keeps a sharp lower bound."""
    below, above = ROUNDING * np.abs(low) + UNDERFLOW, ROUNDING * np.abs(high) + UNDERFLOW
    return _linear(terms, offset, rest + np.maximum(below, above), low - below, high + above)


def _linear(
    terms: Terms, offset: Values, rest: Values, low: np.ndarray, high: np.ndarray
) -> Bounds:
    """What is within `rest` of offset + Σ factor · term, and between `low` and `high`."""
    centre, error, scale = offset + 0 * low, rest + 0 * low, np.abs(offset) + 0 * low
    shared = np.zeros_like(low)[:, None]
    for factor, x in terms:
        centre = centre + factor * x.centre
        shared = shared + (factor + 0 * low)[:, None] * x.shared
        error = error + np.abs(factor) * x.error
        scale = scale + np.abs(factor) * (np.abs(x.centre) + x.radius)
    return _outwards(centre, shared, error, low, high, scale)


def _outwards(
    centre: np.ndarray,
    shared: np.ndarray,
    error: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    scale: np.ndarray,
) -> Bounds:
    """`scale` is at least the size of every term that was summed."""
    x = Bounds(centre, shared, error + SLACK * (scale + error), low, high)
    reach = x.radius + SLACK * (scale + error)
    return x.clipped(centre - reach, centre + reach)
