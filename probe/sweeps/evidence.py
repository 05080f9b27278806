"""How strongly the seeds speak for a mean, or a difference, lying on one side of a bound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Self

from probe.results.statistics import Estimate, unpaired_difference
from probe.sweeps.cells import TableCell
from probe.sweeps.ledger import could_be_stored_as, levelled

LEVEL = 0.025
"""On each side, as for a 95% interval."""
TIED_SPREAD = 0.1
"""Of the measure's scale. On a small test set, differences can be all equal by chance."""


@dataclass(frozen=True)
class SeedValues:
    values: Sequence[float]
    unpaired: Sequence[float] = ()
    """What they are set against, where the two sides' seeds are not the same."""
    spread_if_tied: float = 0
    is_count: bool = False

    @classmethod
    def of(cls, cell: TableCell) -> Self:
        return cls(list(cell.values.values()), is_count=cell.is_count)

    @classmethod
    def of_change(cls, base: TableCell, cell: TableCell) -> Self:
        """Its mean is always the difference of the two means that the table shows."""
        values, bases = list(cell.values.values()), list(base.values.values())
        magnitude = max(map(abs, [*values, *bases]))
        scale = 1 if cell.is_share and base.is_share else magnitude or 1
        if base.values.keys() != cell.values.keys():
            return cls(values, unpaired=bases, spread_if_tied=TIED_SPREAD * scale)
        changes = {seed: value - base.values[seed] for seed, value in cell.values.items()}
        return cls(list(levelled(changes, magnitude).values()), spread_if_tied=TIED_SPREAD * scale)

    @property
    def size(self) -> int:
        return min(len(self.values), len(self.unpaired or self.values))

    @property
    def estimate(self) -> Estimate:
        if self.unpaired:
            return unpaired_difference(self.unpaired, self.values)
        return Estimate.of(self.values)

    def above(self, bound: float) -> float:
        """The p-value against a true mean of `bound` or less."""
        return self._beyond(bound, side=1)

    def below(self, bound: float) -> float:
        return self._beyond(bound, side=-1)

    def _beyond(self, bound: float, side: int) -> float:
        from scipy import stats

        size, mean, spread = len(self.values), fmean(self.values), stdev(self.values)
        alternative = "greater" if side > 0 else "less"
        if self.is_count:
            # The binomial tail, written so that a trial may succeed in part.
            count, share = (size * mean, bound) if side > 0 else (size * (1 - mean), 1 - bound)
            return stats.beta.cdf(share, count, size - count + 1) if count > 0 else 1.0
        if self.unpaired and (spread or stdev(self.unpaired)):
            theirs = (fmean(self.unpaired), stdev(self.unpaired), len(self.unpaired))
            return stats.ttest_ind_from_stats(
                mean - bound, spread, size, *theirs, equal_var=False, alternative=alternative
            ).pvalue
        ours = self.estimate.mean
        lead = 0 if could_be_stored_as(bound, ours) else side * (ours - bound)
        if spread := spread or self.spread_if_tied:
            return stats.t.sf(lead / spread * math.sqrt(self.size), self.size - 1)
        return 0.0 if lead >= 0 else 1.0


def convincing(chances: Sequence[float]) -> list[bool]:
    """Which of these p-values pass, allowing by Holm's method for how many there are."""
    passed = [False] * len(chances)
    for rank, at in enumerate(sorted(range(len(chances)), key=chances.__getitem__)):
        if not chances[at] <= LEVEL / (len(chances) - rank):
            break
        passed[at] = True
    return passed
