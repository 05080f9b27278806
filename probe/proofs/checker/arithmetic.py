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


Values = np.ndarray | float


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

    def clipped(self, low: Values, high: Values) -> "Bounds":
        return self._replace(low=self.low.clip(low, high), high=self.high.clip(low, high))


def between(low: np.ndarray, high: np.ndarray) -> Bounds:
    error = (high - low) / 2 + SLACK * (np.abs(low) + np.abs(high))
    nothing_shared = np.zeros_like(low)[:, None]
    return Bounds(centre=(low + high) / 2, shared=nothing_shared, error=error, low=low, high=high)


def named(x: Bounds, first: int, count: int) -> Bounds:
    """With each value's error as a ξ of its own, from number `first` of `count`.

    Where that error is wider than the value's interval, the interval alone is kept.
    """
    paths, width = x.low.shape
    interval = between(x.low, x.high)
    is_loose = x.error > (x.high - x.low) / 2
    shared = np.where(is_loose[:, None], 0, np.broadcast_to(x.shared, (paths, count, width)))
    values = np.arange(width)
    shared[:, first + values, values] = np.where(is_loose, interval.error, x.error)
    centre = np.where(is_loose, interval.centre, x.centre)
    return x._replace(centre=centre, shared=shared, error=np.zeros_like(x.error))


def dot(x: Bounds, weight: np.ndarray, bias: np.ndarray) -> Bounds:
    """W x + b, summed in any order."""
    return exact_dot(x, weight, bias, dot_error(x, weight, bias))


def dot_error(x: Bounds, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """The most by which float32 can miss each row of W x + b."""
    terms = weight.shape[1]
    sizes = x.size @ np.abs(weight).T + np.abs(bias)
    return (terms + 2) * ROUNDING * sizes + UNDERFLOW


def exact_dot(x: Bounds, weight: np.ndarray, bias: np.ndarray, allowance: np.ndarray) -> Bounds:
    """What is within `allowance` of the true W x + b."""
    weight, bias = weight.T.astype(float), bias.astype(float)
    stretch = np.abs(weight)
    middle = x.middle @ weight + bias
    half = (x.high - x.low) / 2 @ stretch + allowance
    unrounded = Bounds(
        centre=x.centre @ weight + bias,
        shared=x.shared @ weight,
        error=x.error @ stretch + allowance,
        low=middle - half,
        high=middle + half,
    )
    return _outwards(unrounded, scale=(np.abs(x.centre) + x.radius) @ stretch + np.abs(bias))


def plus(x: Bounds, y: Bounds) -> Bounds:
    terms = [(1.0, x), (1.0, y)]
    return _rounded(terms, offset=0.0, rest=0.0, low=x.low + y.low, high=x.high + y.high)


def times(x: Bounds, y: Bounds) -> Bounds:
    """x y = b x + a y - a b + (x - a)(y - b), for any a and b."""
    a, b = x.middle, y.middle
    corners = [p * q for p in (x.low, x.high) for q in (y.low, y.high)]
    return _rounded(
        [(b, x), (a, y)],
        offset=-a * b,
        rest=(x.high - x.low) * (y.high - y.low) / 4,
        low=np.min(corners, axis=0),
        high=np.max(corners, axis=0),
    )


def mean(x: Bounds, y: Bounds, share: Bounds) -> Bounds:
    """x + share (y - x), which is expanded as in `times`."""
    difference = [(1.0, y), (-1.0, x)]
    gap = _linear(difference, offset=0.0, rest=0.0, low=y.low - x.high, high=y.high - x.low)
    a, b = share.middle, gap.middle
    allowance = FUNCTION_ERROR * (x.size + y.size) + UNDERFLOW
    lows = [x.low + end * (y.low - x.low) for end in (share.low, share.high)]
    highs = [x.high + end * (y.high - x.high) for end in (share.low, share.high)]
    result = _linear(
        [(1 - a, x), (a, y), (b, share)],
        offset=-a * b,
        rest=(share.high - share.low) * (gap.high - gap.low) / 4 + allowance,
        low=np.min(lows, axis=0) - allowance,
        high=np.max(highs, axis=0) + allowance,
    )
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
    # Any slope is sound. A flatter one is tighter where the affine form is wider than the interval.
    run = np.maximum(x.high - x.low, x.radius) + UNDERFLOW
    slope = ((high - low) / run).clip(0, k * k)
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
    """A function of x, from `low` to `high`, whose extreme gaps from slope · x are among `gaps`."""
    least, most = np.min(gaps, axis=0), np.max(gaps, axis=0)
    return _linear(
        [(slope, x)],
        offset=(most + least) / 2,
        rest=(most - least) / 2 + allowance,
        low=low - allowance,
        high=high + allowance,
    )


Terms = Sequence[tuple[Values, Bounds]]
"""Each a factor, and what it multiplies."""


def _rounded(
    terms: Terms, offset: Values, rest: Values, low: np.ndarray, high: np.ndarray
) -> Bounds:
    """Each end has its own allowance, so a cell that may be huge keeps a sharp lower bound."""
    below = ROUNDING * np.abs(low) + UNDERFLOW
    above = ROUNDING * np.abs(high) + UNDERFLOW
    return _linear(terms, offset, rest + np.maximum(below, above), low - below, high + above)


def _linear(
    terms: Terms, offset: Values, rest: Values, low: np.ndarray, high: np.ndarray
) -> Bounds:
    """What is within `rest` of offset + Σ factor · term, and between `low` and `high`."""
    zeros = np.zeros_like(low)  # gives a plain number the values' shape
    centre = zeros + offset
    shared = zeros[:, None]
    error = zeros + rest
    scale = np.abs(centre)
    for factor, x in terms:
        centre = centre + factor * x.centre
        shared = shared + (zeros + factor)[:, None] * x.shared
        error = error + np.abs(factor) * x.error
        scale = scale + np.abs(factor) * (np.abs(x.centre) + x.radius)
    return _outwards(Bounds(centre=centre, shared=shared, error=error, low=low, high=high), scale)


def _outwards(x: Bounds, scale: np.ndarray) -> Bounds:
    """With room for float64's error. `scale` is at least the size of every term that was summed."""
    slack = SLACK * (scale + x.error)
    widened = x._replace(error=x.error + slack)
    reach = widened.radius + slack
    return widened.clipped(x.centre - reach, x.centre + reach)
