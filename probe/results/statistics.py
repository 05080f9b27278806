"""Statistics over seeds. Intervals are 95%, and Student's t unless said otherwise."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any, Self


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
        from scipy.special import stdtrit

        finite = [float(value) for value in values if math.isfinite(value)]
        if len(finite) < 2:
            return cls(finite[0] if finite else math.nan, math.nan, math.nan, len(finite))
        mean, n = fmean(finite), len(finite)
        half = float(stdtrit(n - 1, 0.975)) * stdev(finite) / math.sqrt(n)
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
    def of_count(cls, count: int, n: int) -> Self:
        """A share of `n` runs, with Clopper and Pearson's exact interval."""
        from scipy.stats import binomtest

        low, high = binomtest(count, n).proportion_ci()
        return cls(count / n, float(low), float(high), n)

    def __str__(self) -> str:
        if self.n < 2:
            return f"{self.mean:.2f}" if self.n else "–"
        if self.low == self.high:  # an interval of no width would claim certainty
            return f"{self.mean:.2f} (all equal)"
        return f"{self.mean:.2f} [{self.low:.2f}, {self.high:.2f}]"


def difference(first: Mapping[Any, float], second: Mapping[Any, float]) -> Estimate:
    """`second` minus `first`, paired by key. Welch's interval serves if under two keys pair up."""
    shared = first.keys() & second.keys()
    if len(shared) >= 2 or min(len(first), len(second)) < 2:
        return Estimate.of(second[key] - first[key] for key in sorted(shared))
    from scipy.stats import ttest_ind

    mean = fmean(second.values()) - fmean(first.values())
    low = high = mean
    if stdev(first.values()) or stdev(second.values()):
        test = ttest_ind(list(second.values()), list(first.values()), equal_var=False)
        low, high = test.confidence_interval()
    return Estimate(mean, float(low), float(high), min(len(first), len(second)))


def summarise(values: Sequence[Any], are_scores: bool = True) -> dict[str, Any]:
    """Numbers get a mean, an interval and the share that are 1; anything else gets counts.

    Only the interval of scores is cut: other numbers may just happen to lie between 0 and 1.
    """
    given = [value for value in values if value is not None]
    if given and all(isinstance(value, float) for value in given):
        perfect = fmean(value == 1 for value in given)
        estimate = Estimate.of_scores(given) if are_scores else Estimate.of(given)
        return asdict(estimate) | {"perfect": perfect}
    return {"counts": dict(Counter(map(words, values)).most_common()), "n": len(values)}


def words(value: Any) -> str:
    """A value as a table shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.001 else f"{value:.2f}"
    return str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
