"""Statistics over seeds. Intervals are 95%, and Student's t unless said otherwise."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, variance
from typing import Any, Self

from probe.results.rounding import Writer, decimal

FLOAT_NOISE = 1e-12
"""Values that differ by less than this share of their size are equal, as 0.3 - 0.2 and 0.1 are."""


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    """Both ends are NaN where there is one value."""
    n: int

    @classmethod
    def of(cls, values: Iterable[float], within: tuple[float, float] | None = None) -> Self:
        """`within` gives the range of the measure, at which the interval is cut."""
        finite = [float(value) for value in values if math.isfinite(value)]
        if len(finite) < 2:
            return cls(finite[0] if finite else math.nan, math.nan, math.nan, len(finite))
        mean, n = fmean(finite), len(finite)
        half = _half_width(math.sqrt(_variance(finite) / n), n - 1)
        least, most = within or (-math.inf, math.inf)
        return cls(mean, max(least, mean - half), min(most, mean + half), n)

    @classmethod
    def of_scores(cls, values: Iterable[float]) -> Self:
        """Cut at 0 if no value is negative, and at 1 if they also look like shares."""
        finite = [value for value in values if math.isfinite(value)]
        if min(finite, default=0) < 0:
            return cls.of(finite)
        return cls.of(finite, (0, 1 if max(finite, default=0) <= 1 else math.inf))

    @classmethod
    def of_bits(cls, values: Iterable[float]) -> Self:
        """Cut only at 0, as a surprisal may just happen to lie below 1."""
        return cls.of(values, (0, math.inf))

    @classmethod
    def of_count(cls, count: float, n: int) -> Self:
        """A share of `n` trials, with Clopper and Pearson's interval. One may succeed in part."""
        from scipy.special import betaincinv

        low = betaincinv(count, n - count + 1, 0.025) if count > 0 else 0
        high = betaincinv(count + 1, n - count, 0.975) if count < n else 1
        return cls(count / n, float(low), float(high), n)

    def __str__(self) -> str:
        return self.text(decimal)

    def text(self, written: Writer) -> str:
        if self.n < 2:
            return written(self.mean)
        if self.low == self.high:  # an interval of no width would claim certainty
            return f"{written(self.mean)} (all equal)"
        return f"{written(self.mean)} [{written(self.low)}, {written(self.high)}]"


def difference(first: Mapping[Any, float], second: Mapping[Any, float]) -> Estimate:
    """`second` minus `first`, paired by key where they `pair_up`."""
    if not pair_up(first, second):
        return unpaired_difference(list(first.values()), list(second.values()))
    return Estimate.of(second[key] - first[key] for key in sorted(first.keys() & second.keys()))


def pair_up(first: Collection[Any], second: Collection[Any]) -> bool:
    """Whether no key is repeated, and two are shared, or the only one that a side has."""
    if any(len(set(keys)) < len(keys) for keys in (first, second)):
        return False
    return len(set(first) & set(second)) >= min(2, len(first), len(second))


def unpaired_difference(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """Of the means, with Welch's interval if each side has two values."""
    mean = fmean(second) - fmean(first)
    n = min(len(first), len(second))
    if n < 2:
        return Estimate(mean, math.nan, math.nan, n)
    before, after = _variance(first) / len(first), _variance(second) / len(second)
    if not (both := before + after):
        return Estimate(mean, mean, mean, n)
    freedom = 1 / (
        (before / both) ** 2 / (len(first) - 1) + (after / both) ** 2 / (len(second) - 1)
    )
    half = _half_width(math.sqrt(both), freedom)
    return Estimate(mean, mean - half, mean + half, n)


def _variance(values: Sequence[float]) -> float:
    are_equal = math.isclose(min(values), max(values), rel_tol=FLOAT_NOISE)
    return 0.0 if are_equal else variance(values)


def _half_width(standard_error: float, degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975)) * standard_error


def summarise(
    values: Sequence[Any], estimated: Callable[[Sequence[float]], Estimate] = Estimate.of_scores
) -> dict[str, Any]:
    """Numbers get a mean, an interval and the share that are 1; anything else gets counts."""
    given = [value for value in values if value is not None]
    if given and all(isinstance(value, float) for value in given):
        perfect = fmean(value == 1 for value in given)
        return asdict(estimated(given)) | {"perfect": perfect}
    return {"counts": dict(Counter(map(words, values)).most_common()), "n": len(values)}


def words(value: Any, written: Writer = decimal) -> str:
    """A value as a table shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, float):
        return written(value)
    return value.text(written) if isinstance(value, Estimate) else str(value)
