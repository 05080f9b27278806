"""The sweeps that would do again just those runs of a study that are done."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any

from probe.sweeps.layout import Condition, StudyTable
from probe.sweeps.study import Study


@dataclass(frozen=True)
class Selection:
    """As `--seeds`, `--table` and `--where` give it."""

    seeds: int | None = None
    table: str | None = None
    where: dict[str, list[Any]] = field(default_factory=dict)


Script = Callable[[Sequence[Selection]], list[str]]
"""Gives the lines that a user would type to run them."""


def unbroken_runs(
    study: Study, done: Collection[str], seeds: Collection[int]
) -> dict[str, list[str]]:
    """For each condition, the keys of the runs that `--seeds` can ask for: those before any gap.

    `done` has the keys of the runs that are done, and `seeds` their seeds.
    """
    in_order = count() if isinstance(study.seeds, int) else study.seeds
    keys = study.keys_at(list(takewhile(lambda seed: seed in seeds, in_order)))
    return {each: list(takewhile(lambda key: key in done, keys[each])) for each in keys}


def selections_of(study: Study, unbroken: Mapping[str, Sequence[str]]) -> list[Selection]:
    counts = {condition: len(keys) for condition, keys in unbroken.items()}
    if len(set(counts.values())) == 1:
        found = [Selection(seeds=seeds) for seeds in set(counts.values()) if seeds]
    else:
        narrowing = _Narrowing(study, counts, waiting={key for key in counts if counts[key]})
        found = [each for table in study.tables for each in _merged(narrowing.in_table(table))]
    usual = len(study.seed_list())
    return [replace(each, seeds=None) if each.seeds == usual else each for each in found]


def _merged(selections: Iterable[Selection]) -> list[Selection]:
    """With those that differ only in the values of one setting made into one."""
    merged: list[Selection] = []
    for selection in selections:
        for at, earlier in enumerate(merged):
            if (earlier.seeds, earlier.where.keys()) != (selection.seeds, selection.where.keys()):
                continue
            differing = [
                name for name in earlier.where if earlier.where[name] != selection.where[name]
            ]
            if len(differing) == 1:
                both = {name: earlier.where[name] + selection.where[name] for name in differing}
                merged[at] = replace(earlier, where=earlier.where | both)
                break
        else:
            merged.append(selection)
    return merged


@dataclass
class _Narrowing:
    study: Study
    counts: dict[str, int]
    """By the key of each condition, how many of its seeds are done."""
    waiting: set[str]
    """The conditions that no selection has yet."""

    def in_table(self, table: StudyTable) -> Iterator[Selection]:
        plans = [self.study.plan(condition) for condition in table.all_conditions()]
        named = (name for each in table.all_conditions() for name in each)
        # Tasks that are given as objects differ in settings that the table does not name.
        unnamed = (name for plan in plans for name in plan.settings)
        names = list(dict.fromkeys([*table.columns, *named, *unnamed]))
        settings = {plan.key: {name: plan.settings.get(name) for name in names} for plan in plans}
        return self._within(Selection(table=table.name), settings, names)

    def _within(
        self, selection: Selection, settings: dict[str, Condition], names: Sequence[str]
    ) -> Iterator[Selection]:
        """Narrow the selection, a setting at a time, until its conditions have the same seeds."""
        if not self.waiting & settings.keys():
            return
        counts = {self.counts[key] for key in settings}
        if len(counts) == 1 or not names:
            self.waiting -= settings.keys()
            yield replace(selection, seeds=max(counts))
            return
        name, *others = names
        groups = self._alike(settings, name)
        for values in groups:
            where = selection.where | {name: values} if len(groups) > 1 else selection.where
            inside = {key: each for key, each in settings.items() if each[name] in values}
            yield from self._within(replace(selection, where=where), inside, others)

    def _alike(self, settings: dict[str, Condition], name: str) -> list[list[Any]]:
        """The setting's values, with those together whose conditions all have one count."""
        groups: dict[object, list[Any]] = {}
        for value in {str(each[name]): each[name] for each in settings.values()}.values():
            counts = {self.counts[key] for key, each in settings.items() if each[name] == value}
            group = counts.pop() if len(counts) == 1 else str(value)
            groups.setdefault(group, []).append(value)
        return list(groups.values())
