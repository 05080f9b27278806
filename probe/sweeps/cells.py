"""The cells of a study's tables, filled in from its results."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from probe.errors import ProbeError
from probe.results.statistics import Estimate
from probe.sweeps.study import Row, Study, StudyTable, crossed, same_value
from probe.training.plan import Plan

CLOSE = 0.05
Results = Mapping[str, Mapping[str, str]]
"""The rows of `results.csv` that succeeded, by key."""


@dataclass(frozen=True)
class Cell:
    values: dict[int, float]
    """By seed. Where a cell pools conditions, a seed's value is its mean over all of them."""
    plans: list[Plan]
    """The runs that it has."""
    published: float | None
    """NaN where the paper has a dash."""

    @property
    def estimate(self) -> Estimate:
        return Estimate.of_scores(self.values.values())

    @property
    def agrees(self) -> bool | None:
        """Whether the published figure is in our interval, or close to our mean."""
        if self.published is None or math.isnan(self.published) or len(self.values) < 2:
            return None
        ours = self.estimate
        return ours.low <= self.published <= ours.high or abs(ours.mean - self.published) <= CLOSE

    def __str__(self) -> str:
        ours = f"{self.estimate} n={len(self.values)}"
        if not self.values:
            ours = f"no value in {len(self.plans)} runs" if self.plans else "not run"
        if self.published is None:
            return ours
        return f"{ours}; paper {'–' if math.isnan(self.published) else f'{self.published:g}'}"


def fill(study: Study, table: StudyTable, results: Results) -> list[list[Cell]]:
    seeds = sorted({int(row["seed"]) for row in results.values()})
    return [
        [
            _cell(
                [study.plan(each) for each in table.conditions(row, column)],
                seeds,
                row,
                at,
                results,
            )
            for at, column in enumerate(crossed(table.columns))
        ]
        for row in table.all_rows()
    ]


def _cell(
    pooled: Sequence[Plan], seeds: Sequence[int], row: Row, column: int, results: Results
) -> Cell:
    values, found = {}, []
    for seed in seeds:
        plans = [plan.seeded(seed) for plan in pooled]
        if all(plan.key in results for plan in plans):
            found += plans
            value = fmean(_measured(results[plan.key], row.measure) for plan in plans)
            if not math.isnan(value):
                values[seed] = value
    # The optimiser changes the science: no other recipe stands beside a published figure.
    comparable = all(plan.procedure.recipe == "paper" and not plan.overrides for plan in pooled)
    return Cell(values, found, row.published[column] if row.published and comparable else None)


def _measured(result: Mapping[str, str], measure: str) -> float:
    column, counts, wanted = measure.partition("=")
    if not (text := result.get(column)):
        return math.nan
    if counts or text in ("True", "False"):
        return float(same_value(text, wanted or "true"))
    try:
        return float(text)
    except ValueError:
        raise ProbeError(
            f"{column} is not a number. To count a value, measure {column}={text}."
        ) from None
