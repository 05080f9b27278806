"""The cells of a study's tables, filled in from its results."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean

from probe.errors import ProbeError
from probe.models.architecture import STACK, TRANSFORMER
from probe.results.statistics import Estimate
from probe.sweeps.study import Row, Study, StudyTable, crossed, describe, same_value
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
    name: str
    measure: str
    is_share: bool
    """Whether the measure is from 0 to 1 in every run of the study."""
    is_users: bool = False
    """Whether a user's analysis gave it, so that its range is not known."""
    beside: Mapping[str, str] = field(default_factory=dict)
    """By key, each run's value of the table's `beside`."""
    perfect: Collection[str] = ()
    """The keys of the runs whose measure is 1."""

    @property
    def estimate(self) -> Estimate:
        values = list(self.values.values())
        if "=" in self.measure and len(values) == len(self.plans) > 1:
            return Estimate.of_count(round(sum(values)), len(values))
        if self.is_users:
            return Estimate.of(values)
        if self.is_share:
            return Estimate.of(values, (0, 1))
        return Estimate.of(values, (0, math.inf) if min(values, default=0) >= 0 else None)

    @property
    def standing(self) -> str | None:
        """Where the published figure lies: `close` to our mean, `inside` our interval, or `off`."""
        if self.published is None or math.isnan(self.published) or len(self.values) < 2:
            return None
        ours = self.estimate
        if round(abs(ours.mean - self.published), 6) <= CLOSE:
            return "close"
        low, high = ours.low, ours.high
        if low == high:  # what all seeds gave has at least this chance; the rest could be anything
            chance = 0.025 ** (1 / ours.n)
            low, high = chance * low, chance * high + (1 - chance if self.is_share else math.inf)
        return "inside" if low <= self.published <= high else "off"

    def __str__(self) -> str:
        ours = f"{self.estimate} n={len(self.values)}"
        if (seeds := len({plan.procedure.seed for plan in self.plans})) > len(self.values):
            ours += f" of {seeds}"
        if not self.values:
            ours = f"no value in {len(self.plans)} runs" if self.plans else "not run"
        if self.beside:
            ours += f" ({tally(self.beside.values())})"
        if self.published is None:
            return ours
        theirs = "–" if math.isnan(self.published) else f"{self.published:g}"
        return f"{ours}; paper {theirs}{' (differs)' * (self.standing == 'off')}"


def tally(values: Iterable[str]) -> str:
    return ", ".join(f"{value} in {count}" for value, count in Counter(values).most_common())


def fill(study: Study, table: StudyTable, results: Results) -> list[list[Cell]]:
    columns = range(len(crossed(table.columns)))
    return [[_cell(study, table, row, at, results) for at in columns] for row in table.all_rows()]


def _cell(study: Study, table: StudyTable, row: Row, at: int, results: Results) -> Cell:
    column = crossed(table.columns)[at]
    pooled = [study.plan(each) for each in table.conditions(row, column)]
    values, found = {}, []
    for seed in sorted({int(result["seed"]) for result in results.values()}):
        plans = [plan.seeded(seed) for plan in pooled]
        if all(plan.key in results for plan in plans):
            found += plans
            value = fmean(_measured(results[plan.key], row.measure) for plan in plans)
            if not math.isnan(value):
                values[seed] = value
    comparable = all(map(_is_as_published, pooled))
    everywhere = (_measured(result, row.measure) for result in results.values())
    own = {plan.key: results[plan.key] for plan in found}
    return Cell(
        values,
        found,
        row.published[at] if row.published and comparable else None,
        name=", ".join(filter(None, [row.label, describe(column)])),
        measure=row.measure,
        is_share=not any(value < 0 or value > 1 for value in everywhere),
        is_users=any(q.code and row.measure.startswith(f"{q.name}_") for q in study.analyses),
        beside={key: each[table.beside] for key, each in own.items() if each.get(table.beside)},
        perfect=[key for key in own if _measured(own[key], row.measure) == 1],
    )


def _is_as_published(plan: Plan) -> bool:
    """The optimiser changes the science, and neither paper has a stack or a Transformer."""
    shape = plan.architecture
    is_other = shape.cell in (TRANSFORMER, STACK) or shape.is_language_model
    return plan.procedure.recipe == "paper" and not plan.overrides and not is_other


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
