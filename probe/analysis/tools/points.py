"""Recorded states as points: one for each distinct prefix, and ways to look at them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from probe.errors import NotApplicable
from probe.recording.trace import Trace
from probe.results.rounding import percent
from probe.tasks.base import Tokens

MOST_FOR_DISTANCES = 800
ROUNDING = 1e-13


def prefixes(trace: Trace) -> list[Tokens]:
    """What had been read at each of the encoder's rows."""
    tokens = trace["encoder/tokens"].tolist()
    return [
        tuple(tokens[r.start : end + 1]) for r in trace.rows() for end in range(r.start, r.stop)
    ]


def first_of_each(keys: Sequence[object]) -> np.ndarray:
    """The first row with each key. Inputs share prefixes, and a state should count once."""
    first: dict[object, int] = {}
    for row, key in enumerate(keys):
        first.setdefault(key, row)
    return np.array(list(first.values()), dtype=int)


def last_rows(trace: Trace) -> np.ndarray:
    return trace["encoder/offsets"][1:] - 1


def side_by_side(trace: Trace, names: Sequence[str]) -> np.ndarray:
    points = np.hstack([trace[name] for name in names]).astype(float)
    if not np.isfinite(points).all():
        raise NotApplicable("its states hold NaN or infinity")
    return points


@dataclass(frozen=True)
class Projection:
    """The first two principal components."""

    mean: np.ndarray
    axes: np.ndarray  # [2, units]
    explained: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray) -> Self:
        centred = points - points.mean(axis=0)
        if 2 <= len(points) < points.shape[1]:  # it is quicker within the space that they span
            basis, within = np.linalg.qr(centred.T)
            variances, directions = np.linalg.eigh(within @ within.T)
            directions = basis @ directions
        else:
            variances, directions = np.linalg.eigh(centred.T @ centred)
        missing = max(0, 2 - len(variances))  # a state may have a single unit
        shares = np.pad(variances[::-1][:2].clip(0) / (variances.sum() or 1), (0, missing))
        return cls(
            points.mean(axis=0), np.pad(directions.T[::-1][:2], [(0, missing), (0, 0)]), shares
        )

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return (points - self.mean) @ self.axes.T

    @property
    def labels(self) -> list[str]:
        return [
            f"PC {n} ({percent(share)} of variance)" for n, share in enumerate(self.explained, 1)
        ]


class Separation:
    """How well labels group the points, measured in the full space.

    It does without scikit-learn, whose import alone takes longer than extracting a machine.
    """

    def __init__(self, points: np.ndarray) -> None:
        self._rows = np.random.default_rng(0).permutation(len(points))[:MOST_FOR_DISTANCES]
        self._points = points[self._rows]
        self._distances = _distances_between(self._points)

    def silhouette(self, labels: np.ndarray) -> float:
        """1 for tight, distant groups, and about 0 or less for none."""
        return self._silhouette(labels[self._rows])

    def nearest_mean(self, labels: np.ndarray) -> float:
        """The share of points nearest to their own group's mean, taken without them."""
        _, codes, sizes = np.unique(labels[self._rows], return_inverse=True, return_counts=True)
        means = np.array([self._points[codes == code].mean(axis=0) for code in range(len(sizes))])
        distances = np.array([np.linalg.norm(self._points - mean, axis=1) for mean in means]).T
        own, size = (np.arange(len(codes)), codes), sizes[codes]
        distances[own] = np.where(size > 1, distances[own] * size / np.maximum(size - 1, 1), np.inf)
        return float((distances.argmin(axis=1) == codes).mean()) if len(sizes) > 1 else np.nan

    def _silhouette(self, labels: np.ndarray) -> float:
        """The mean of (b - a) / max(a, b). A point that is alone in its group counts as 0.

        a is a point's mean distance to the rest of its group, and b to the nearest other group.
        """
        from scipy.sparse import csr_array

        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if not 1 < len(sizes) < len(codes):
            return np.nan
        # [groups, points]. Its product adds up each group's rows without copying them.
        members = csr_array((np.ones(len(codes)), np.argsort(codes), np.append(0, sizes.cumsum())))
        totals = (members @ self._distances).T
        own, companions = (np.arange(len(codes)), codes), sizes[codes] - 1
        within = totals[own] / np.maximum(companions, 1)
        totals[own] = np.inf
        between = (totals / sizes).min(axis=1)
        larger = np.maximum(within, between)
        scored = (companions > 0) & (larger > 0)
        return float(((between - within)[scored] / larger[scored]).sum() / len(codes))


def _distances_between(points: np.ndarray) -> np.ndarray:
    """Euclidean, by one product of matrices."""
    centred = points - points.mean(axis=0, dtype=float)
    lengths = (centred**2).sum(axis=1)
    both = lengths[:, None] + lengths
    squares = both - 2 * centred @ centred.T
    # Rounding would set equal points apart, and a silhouette is blind to scale.
    return np.sqrt(np.where(squares > ROUNDING * both, squares, 0))
