"""A study: tables whose cells are settings to train at."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from probe.errors import ProbeError, unknown
from probe.models.architecture import Architecture
from probe.settings import options_of
from probe.sweeps.own import Question, beside
from probe.tasks import TASKS
from probe.tasks.naming import as_task, task_named
from probe.training.plan import Plan
from probe.training.recipes import Procedure, Recipe

MAX_RUNS = 100_000
FILE_SETTINGS = ("file", "source", "dev", "test", "targets")
CODE_SETTINGS = ("task", "source", "cell")
SETTINGS_CLASSES = (*TASKS.values(), Architecture, Recipe, Procedure)
ALL_SETTINGS = dict.fromkeys(
    ["task", *(name for cls in SETTINGS_CLASSES for name in options_of(cls))]
)

Settings = dict[str, Any]


@dataclass(frozen=True)
class Row:
    label: str = ""
    settings: Settings = field(default_factory=dict)
    """A list of values is pooled in the row."""
    measure: str = "accuracy_test"
    """A column of `results.csv`; `COLUMN=VALUE` is the share of runs with that value."""
    published: Sequence[float] = ()


@dataclass(frozen=True)
class StudyTable:
    name: str
    title: str = ""
    note: str = ""
    settings: Settings = field(default_factory=dict)
    columns: Settings = field(default_factory=dict)
    grid: Settings = field(default_factory=dict)
    """Crossed with the rows."""
    rows: Sequence[Row] = (Row(),)
    figure: str = "lines"
    compare: str = ""
    """A setting of the columns whose values are each set against its first, paired by seed."""
    beside: str = ""
    """A column of `results.csv`, such as a verdict, whose values are counted in each cell."""

    def all_rows(self) -> list[Row]:
        return [
            replace(
                row, label=f"{describe(point)} {row.label}".strip(), settings=row.settings | point
            )
            for point in crossed(self.grid)
            for row in self.rows
        ]

    def conditions(self, row: Row, column: Settings) -> list[Settings]:
        return crossed(self.settings | row.settings | column)


@dataclass(frozen=True)
class Study:
    name: str
    folder: Path
    title: str = ""
    note: str = ""
    seeds: int | Sequence[int] = 3
    analyses: Sequence[Question] = ()
    settings: Settings = field(default_factory=dict)
    tables: Sequence[StudyTable] = ()
    objects: Mapping[str, Any] = field(default_factory=dict)
    """What some values of its settings stand for, in a study that was given from Python."""
    _plans: dict[str, Plan] = field(default_factory=dict, init=False, repr=False)
    """Made once, so that a file that is edited during a sweep does not change its keys."""

    def on(self, device: str | None) -> Self:
        return replace(self, settings=self.settings | {"device": device}) if device else self

    @property
    def setting_names(self) -> list[str]:
        """With the options of users' own tasks."""
        plans = map(self.plan, self._conditions(()))
        return list(ALL_SETTINGS | {name: None for plan in plans for name in plan.settings})

    def seed_list(self, most: int | None = None) -> Sequence[int]:
        if isinstance(self.seeds, int):
            return range(most or self.seeds)
        return self.seeds[:most]

    def plan(self, condition: Settings) -> Plan:
        """The plan of seed 0. Files are looked for beside the study first."""
        settings = self.settings | condition
        if (key := repr(settings)) not in self._plans:
            self._plans[key] = self._planned(settings)
        return self._plans[key]

    def _planned(self, settings: Settings) -> Plan:
        if "seed" in settings:
            raise ProbeError(
                "Give seeds at the top of the study, as `seeds = 5` or `seeds = [3, 4]`."
            )
        for name in settings.keys() & FILE_SETTINGS:
            settings[name] = self._beside(settings[name])
        for name in settings.keys() & CODE_SETTINGS:
            settings[name] = beside(settings[name], self.folder)
        settings = {name: self._object(value) for name, value in settings.items()}
        task = settings.pop("task", "possessive")
        task = task_named(task) if isinstance(task, str) else as_task(task)
        return Plan.of(task, {"record": False} | settings)

    def _object(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._object(each) for each in value]
        return self.objects.get(value, value) if isinstance(value, str) else value

    def _beside(self, given: Any) -> Any:
        """FILE, NAME=FILE or a list of them, with the path of each file that lies by the study."""
        if isinstance(given, list):
            return [self._beside(each) for each in given]
        if (whole := self.folder / str(given)).is_file():
            return str(whole)
        name, _, file = str(given).partition("=")
        return f"{name}={self.folder / file}" if (self.folder / file).is_file() else given

    def plans(
        self, seeds: int | None = None, tables: Sequence[str] = (), where: Sequence[str] = ()
    ) -> list[Plan]:
        """Every distinct run, seed by seed, so that a study cut short is balanced."""
        conditions = {plan.key: plan for plan in map(self.plan, self._conditions(tables))}
        chosen = [_settings_filter(text, self.setting_names) for text in where]
        kept = [plan for plan in conditions.values() if all(test(plan) for test in chosen)]
        if not (count := len(kept) * len(self.seed_list(seeds))):
            raise ProbeError("No run of the study is left. Check its grid and seeds, and --where.")
        if count > MAX_RUNS:
            raise ProbeError(f"The study has {count:,} runs; the limit is {MAX_RUNS:,}.")
        return [plan.seeded(seed) for seed in dict.fromkeys(self.seed_list(seeds)) for plan in kept]

    def _conditions(self, names: Sequence[str]) -> Iterator[Settings]:
        known = {table.name: table for table in self.tables}
        for name in names or known:
            if name not in known:
                raise unknown("table", name, known)
            table = known[name]
            for column, row in product(crossed(table.columns), table.all_rows()):
                yield from table.conditions(row, column)


def crossed(axes: Mapping[str, Any]) -> list[Settings]:
    values = [value if isinstance(value, list) else [value] for value in axes.values()]
    if math.prod(map(len, values)) > MAX_RUNS:
        raise ProbeError(f"The grid over {', '.join(axes)} has more than {MAX_RUNS:,} points.")
    return [dict(zip(axes, point, strict=True)) for point in product(*values)]


def describe(settings: Settings) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def _settings_filter(text: str, known: Sequence[str]) -> Callable[[Plan], bool]:
    name, _, values = text.partition("=")
    name = name.strip().replace("-", "_")
    if name not in known:
        raise unknown("setting", name, known, " in --where")

    def test(plan: Plan) -> bool:
        return any(same_value(plan.settings.get(name), value) for value in values.split(","))

    return test


def same_value(value: object, text: str) -> bool:
    try:
        return float(str(value)) == float(text)
    except ValueError:
        return str(value).casefold() == text.strip().casefold()
