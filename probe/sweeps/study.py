"""A study: its tables, what it asks of them, and the runs that they need."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from probe.errors import ProbeError, listing, log, unknown
from probe.models.architecture import Architecture
from probe.settings import options_of
from probe.sweeps.claims import Claim
from probe.sweeps.layout import MAX_RUNS, Condition, StudyTable, places_of
from probe.sweeps.own import StudyAnalysis, beside
from probe.tasks import TASKS
from probe.tasks.naming import as_task, task_named
from probe.training.plan import Plan
from probe.training.recipes import Procedure, Recipe

BUILT_IN_FOLDER = Path(__file__).absolute().with_name("studies")
FILE_SETTINGS = ("file", "source", "dev", "test", "targets")
CODE_SETTINGS = ("task", "source", "cell")
SETTINGS_CLASSES = (*TASKS.values(), Architecture, Recipe, Procedure)
ALL_SETTINGS = dict.fromkeys(
    ["task", *(name for cls in SETTINGS_CLASSES for name in options_of(cls))]
)


@dataclass(frozen=True)
class Study:
    name: str
    folder: Path
    title: str = ""
    note: str = ""
    seeds: int | Sequence[int] = 3
    seeds_per_split: int | None = None
    """So many seeds in a row share a split, which is then the unit in place of a seed."""
    analyses: Sequence[StudyAnalysis] = ()
    settings: Condition = field(default_factory=dict)
    tables: Sequence[StudyTable] = ()
    claims: Sequence[Claim] = ()
    measures: Mapping[str, str] = field(default_factory=dict)
    """What reports call its measures."""
    objects: Mapping[str, Any] = field(default_factory=dict)
    """What some values of its settings stand for, in a study that was given from Python."""
    _plans: dict[str, Plan] = field(default_factory=dict, init=False, repr=False)
    """Made once, so that a file that is edited during a sweep does not change its keys."""

    @property
    def is_built_in(self) -> bool:
        return self.folder == BUILT_IN_FOLDER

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

    def plan(self, condition: Condition) -> Plan:
        """The plan of seed 0. Files are looked for beside the study first."""
        settings = self.settings | condition
        if (key := repr(settings)) not in self._plans:
            self._plans[key] = self._planned(settings)
        return self._plans[key]

    def seeded(self, condition: Condition, seed: int) -> Plan:
        if self.seeds_per_split:
            task = self.plan(condition).description
            if "split_seed" not in options_of(type(task)):
                raise ProbeError(
                    f"seeds_per_split needs a task with a split_seed, and {task.name} has none."
                )
            condition = condition | {"split_seed": seed // self.seeds_per_split}
        return self.plan(condition).seeded(seed)

    def _planned(self, settings: Condition) -> Plan:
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
        conditions = {self.plan(each).key: each for each in self._conditions(tables)}
        settings = {key: self.plan(each).settings for key, each in conditions.items()}
        chosen = [_keys_where(text, settings, self.setting_names) for text in where]
        kept = [each for key, each in conditions.items() if all(key in keys for keys in chosen)]
        if not (count := len(kept) * len(self.seed_list(seeds))):
            raise ProbeError("No run of the study is left. Check its grid and seeds, and --where.")
        if count > MAX_RUNS:
            raise ProbeError(f"The study has {count:,} runs; the limit is {MAX_RUNS:,}.")
        distinct_seeds = dict.fromkeys(self.seed_list(seeds))
        return [self.seeded(condition, seed) for seed in distinct_seeds for condition in kept]

    def keys_at(self, seeds: Sequence[int]) -> dict[str, list[str]]:
        """For each condition, by the key of its `plan`, the keys of its runs at these seeds."""
        conditions = {self.plan(each).key: each for each in self._conditions(())}
        return {
            key: [self.seeded(condition, seed).key for seed in seeds]
            for key, condition in conditions.items()
        }

    def _conditions(self, names: Sequence[str]) -> Iterator[Condition]:
        known = {table.name: table for table in self.tables}
        for name in names or known:
            if name not in known:
                raise unknown("table", name, known)
            yield from known[name].all_conditions()


def _keys_where(text: str, settings: Mapping[str, Condition], known: Sequence[str]) -> set[str]:
    """The keys of the conditions that one `--where` picks."""
    name, _, wanted = text.partition("=")
    name = name.strip().replace("-", "_")
    if name not in known:
        raise unknown("setting", name, known, " in --where")
    own = {key: str(each.get(name)) for key, each in settings.items()}
    values = list(dict.fromkeys(own.values()))
    picked = {values[at] for each in wanted.split(",") for at in places_of(each, values)}
    picked |= {value for value in values if f",{value}," in f",{wanted},"}  # it may have commas
    for each in wanted.split(","):
        if picked and not (
            places_of(each, values) or any(each in value.split(",") for value in picked)
        ):
            log.warning(f"No run that is asked for has {name}={each}, only {listing(values)}.")
    return {key for key, value in own.items() if value in picked}
