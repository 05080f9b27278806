"""The cells of a study's tables, filled in from its results."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from statistics import fmean

from probe.errors import ProbeError
from probe.files import spreadsheet_text
from probe.models.recurrent.cells import CELLS
from probe.results.rounding import Writer, decimal, on_any_scale
from probe.results.statistics import Estimate
from probe.results.wording import counted
from probe.sweeps.layout import Condition, StudyRow, StudyTable, crossed, same_value
from probe.sweeps.ledger import levelled
from probe.sweeps.naming import ROW, measure_in_words, settings_in_words
from probe.sweeps.published import Standing, standing_of
from probe.sweeps.study import Study
from probe.training.plan import Plan

FEWEST_SEEDS = 3
"""For an answer, or to mark a published figure."""
NO_VALUE = frozenset({"", "nan"})
ACCURACIES = ("accuracy_", "fresh_")

Results = Mapping[str, Mapping[str, str]]
"""The rows of `results.csv` that succeeded, by key."""
Unit = list[list[Plan]]
"""The runs of one seed, or split, for each condition that a cell pools."""


@dataclass(frozen=True)
class TableCell:
    values: dict[int, float]
    """By seed, or by split where seeds share one. Each is a mean over what the cell pools."""
    plans: list[Plan]
    """The runs that it has."""
    units: int
    """How many seeds, or splits, those make. Some may have no value."""
    published: float | None
    """NaN where the paper has a dash."""
    name: str
    measure: str
    measure_name: str
    limits: tuple[float, float] | None
    """The range of the measure, as far as the study's runs show it."""
    unmeasured: Collection[str] = ()
    """The keys of the runs that have no finite value."""
    has_infinite: bool = False
    is_yes_or_no: bool = False
    is_by_split: bool = False
    beside: Mapping[str, str] = field(default_factory=dict)
    """By key, each run's value of the table's `beside`."""
    perfect: Collection[str] = ()
    """The keys of the runs whose measure is an accuracy of 1."""

    @property
    def is_share(self) -> bool:
        return self.limits == (0, 1)

    @property
    def written(self) -> Writer:
        return decimal if self.is_share else on_any_scale

    @property
    def can_be_judged(self) -> bool:
        """With an infinite value left out, the mean is far from that of the runs."""
        return len(self.values) >= FEWEST_SEEDS and not self.has_infinite

    @property
    def is_count(self) -> bool:
        """Whether it is a share of runs. A seed or split with several runs is still one trial."""
        return self.is_yes_or_no and len(self.values) > 1

    @property
    def estimate(self) -> Estimate:
        values = list(self.values.values())
        if self.is_count:
            return Estimate.of_count(sum(values), len(values))
        return Estimate.of(values, self.limits)

    @property
    def spread(self) -> Estimate:
        """With the interval in which the mean on one more split would lie."""
        ours = Estimate.of(self.values.values())
        if ours.n < 2:
            return ours
        half = (ours.high - ours.mean) * math.sqrt(ours.n + 1)
        least, most = self.limits or (-math.inf, math.inf)
        return Estimate(
            mean=ours.mean,
            low=max(least, ours.mean - half),
            high=min(most, ours.mean + half),
            n=ours.n,
        )

    @property
    def shown(self) -> Estimate:
        """What a published figure is set against: it comes from one split, if ours are by split."""
        return self.spread if self.is_by_split else self.estimate

    @property
    def standing(self) -> Standing | None:
        if self.published is None or math.isnan(self.published) or not self.can_be_judged:
            return None
        means = self.values.values()
        reached = (min(means), max(means)) if self.is_by_split else None
        return standing_of(self.published, self.shown, self.limits, reached)

    def __str__(self) -> str:
        if self.published is None:
            return self._ours
        theirs = "–" if math.isnan(self.published) else f"{self.published:g}"
        standing = f" ({self.standing})" if self.standing else ""
        return f"{self._ours}; paper {theirs}{standing}"

    @property
    def _ours(self) -> str:
        if not self.plans:
            return "not run"
        if not self.values:
            return f"no value in {counted(len(self.unmeasured), 'run')}"
        return f"{self.shown.text(self.written)} {self.size_in_words}"

    @property
    def size_in_words(self) -> str:
        size = f"n={len(self.values)}"
        if len(self.values) < self.units:
            return f"{size} of {self.units}"
        return f"{size}, less {counted(len(self.unmeasured), 'run')}" if self.unmeasured else size


LabelledRow = tuple[str, Sequence[TableCell]]


def fill(study: Study, table: StudyTable, results: Results) -> list[TableCell]:
    """In the order of the table's `addresses`."""
    columns = list(enumerate(crossed(table.columns)))
    measures = {row.measure for row in table.rows}
    limits = {measure: _limits(study, table, measure, results) for measure in measures}
    yes_or_no = {measure for measure in measures if _is_yes_or_no(measure, results)}
    cells = []
    for row, (at, column) in product(table.all_rows(), columns):
        pooled = table.conditions(row, column)
        units = _finished_units(study, pooled, results)
        plans = [plan for unit in units.values() for runs in unit for plan in runs]
        rows = {plan.key: results[plan.key] for plan in plans}
        scores = {key: _measured(each, row.measure) for key, each in rows.items()}
        is_accuracy = row.measure.startswith(ACCURACIES) and "=" not in row.measure.removesuffix(
            "=1"
        )
        beside = {key: each.get(table.beside, "") for key, each in rows.items()}
        cell = TableCell(
            values=_means(units, scores),
            plans=plans,
            units=len(units),
            published=_published(study, row, at, pooled),
            name=settings_in_words({ROW: row.label} | column),
            measure=row.measure,
            measure_name=measure_in_words(row.measure, study.measures),
            limits=limits[row.measure],
            unmeasured=[key for key, score in scores.items() if not math.isfinite(score)],
            has_infinite=any(map(math.isinf, scores.values())),
            is_yes_or_no=row.measure in yes_or_no,
            is_by_split=study.seeds_per_split is not None,
            beside={key: text for key, text in beside.items() if text not in NO_VALUE},
            perfect=[key for key, score in scores.items() if is_accuracy and score == 1],
        )
        cells.append(cell)
    return cells


def by_row(table: StudyTable, cells: Sequence[TableCell]) -> list[LabelledRow]:
    width = len(crossed(table.columns))
    labels = [row.label for row in table.all_rows()]
    return [(label, cells[at * width : (at + 1) * width]) for at, label in enumerate(labels)]


def _finished_units(study: Study, pooled: Sequence[Condition], results: Results) -> dict[int, Unit]:
    """Each seed, or split, that has all of its runs."""
    size = study.seeds_per_split or 1
    units: dict[int, Unit] = defaultdict(lambda: [[] for _ in pooled])
    for seed in sorted({int(result["seed"]) for result in results.values()}):
        for condition, runs in zip(pooled, units[seed // size], strict=True):
            if (plan := study.seeded(condition, seed)).key in results:
                runs.append(plan)
    return {number: unit for number, unit in units.items() if set(map(len, unit)) == {size}}


def _means(units: Mapping[int, Unit], scores: Mapping[str, float]) -> dict[int, float]:
    """Of each unit with a score for all that it pools: a mean of the rest is of something else."""
    means = {}
    used: list[float] = []
    for number, unit in units.items():
        finite = [list(filter(math.isfinite, (scores[plan.key] for plan in runs))) for runs in unit]
        if all(finite):
            means[number] = fmean(map(fmean, finite))
            used += chain.from_iterable(finite)
    is_averaged = len(used) > len(means)
    return levelled(means, magnitude=max(map(abs, used))) if is_averaged else means


def texts_under(column: str, results: Results) -> set[str]:
    return {result.get(column, "") for result in results.values()} - NO_VALUE


def _is_yes_or_no(measure: str, results: Results) -> bool:
    texts = texts_under(measure, results)
    return "=" in measure or (bool(texts) and all(map(_is_boolean, texts)))


def _is_boolean(text: str) -> bool:
    return text.casefold() in ("true", "false")


def _limits(
    study: Study, table: StudyTable, measure: str, results: Results
) -> tuple[float, float] | None:
    if _is_yes_or_no(measure, results):
        return (0, 1)
    # A user's figure may just happen to lie between 0 and 1.
    if any(each.code and measure.startswith(f"{each.name}_") for each in study.analyses):
        return None
    values = list(filter(math.isfinite, (_measured(each, measure) for each in results.values())))
    if not measure.startswith(ACCURACIES):  # so may a number of epochs, in a few runs
        values += [each for row in table.rows if row.measure == measure for each in row.published]
    if any(value < 0 for value in values):
        return None
    return (0, math.inf) if any(value > 1 for value in values) else (0, 1)


def _published(study: Study, row: StudyRow, at: int, pooled: Sequence[Condition]) -> float | None:
    is_comparable = all(_is_as_published(study.plan(condition)) for condition in pooled)
    return row.published[at] if row.published and is_comparable else None


def _is_as_published(plan: Plan) -> bool:
    """The optimiser changes the science, and the papers have only the three usual cells."""
    shape = plan.architecture
    is_other = shape.cell not in CELLS or shape.is_language_model
    return plan.procedure.recipe == "paper" and not plan.overrides and not is_other


def is_among(text: str, wanted: str) -> bool:
    """Whether a cell of `results.csv` is the `VALUE` or one of the `A|B` that a measure counts."""
    return any(same_value(text, spreadsheet_text(each)) for each in [wanted, *wanted.split("|")])


def _measured(result: Mapping[str, str], measure: str) -> float:
    column, is_counted, wanted = measure.partition("=")
    if (text := result.get(column, "")) in NO_VALUE:
        return math.nan
    if is_counted or _is_boolean(text):
        return float(is_among(text, wanted or "true"))
    try:
        return float(text)
    except ValueError:
        raise ProbeError(
            f"{column} is not a number. To count a value, measure {column}={text}."
        ) from None
