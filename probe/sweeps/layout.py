"""A study's table, whose cells are settings to train at."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from probe.errors import ProbeError
from probe.sweeps.naming import ROW, settings_in_words

MAX_RUNS = 100_000
NUMBER = re.compile(r"[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")

Condition = dict[str, Any]
"""Values of settings, by name."""


@dataclass(frozen=True)
class StudyRow:
    label: str = ""
    settings: Condition = field(default_factory=dict)
    """A list of values is pooled in the row."""
    measure: str = "accuracy_test"
    """A column of `results.csv`; `COLUMN=VALUE` is the share of runs with that value."""
    published: Sequence[float] = ()


@dataclass(frozen=True)
class StudyTable:
    name: str
    title: str = ""
    note: str = ""
    settings: Condition = field(default_factory=dict)
    columns: Condition = field(default_factory=dict)
    grid: Condition = field(default_factory=dict)
    """Crossed with the rows."""
    rows: Sequence[StudyRow] = (StudyRow(),)
    figure: str = "lines"
    compare: str = ""
    """A setting of the columns whose values are each set against its first."""
    beside: str = ""
    """A column of `results.csv`, such as a verdict, whose values are counted in each cell."""

    def all_rows(self) -> list[StudyRow]:
        return [
            replace(
                row,
                label=settings_in_words(point | {ROW: row.label}),
                settings=row.settings | point,
            )
            for point, row in product(crossed(self.grid), self.rows)
        ]

    def axes(self) -> list[tuple[str, list[Any]]]:
        """The name and values of each, in the order in which `addresses` crosses them."""
        labels = [row.label for row in self.rows]
        axes = [*self.grid.items(), (ROW, labels), *self.columns.items()]
        return [(name, listed(values)) for name, values in axes]

    def addresses(self) -> list[Condition]:
        """Where each cell lies, row by row."""
        return [
            point | {ROW: row.label} | column
            for point, row, column in product(crossed(self.grid), self.rows, crossed(self.columns))
        ]

    def conditions(self, row: StudyRow, column: Condition) -> list[Condition]:
        """Those that are pooled in one cell."""
        return crossed(self.settings | row.settings | column)

    def all_conditions(self) -> list[Condition]:
        cells = product(crossed(self.columns), self.all_rows())
        return [each for column, row in cells for each in self.conditions(row, column)]


def listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def crossed(axes: Mapping[str, Any]) -> list[Condition]:
    values = [listed(given) for given in axes.values()]
    if math.prod(map(len, values)) > MAX_RUNS:
        raise ProbeError(f"The grid over {', '.join(axes)} has more than {MAX_RUNS:,} points.")
    return [dict(zip(axes, point, strict=True)) for point in product(*values)]


def describe(settings: Condition) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def same_value(value: object, text: str) -> bool:
    """`0` is `0.0`, and `true` is `True`. But `01` is a string of tokens, and not the number 1."""
    ours, theirs = str(value), text.strip()
    if NUMBER.fullmatch(ours) and NUMBER.fullmatch(theirs):
        return float(ours) == float(theirs)
    return ours.casefold() == theirs.casefold()


def places_of(wanted: object, values: Sequence[object]) -> list[int]:
    """Where it stands among them. `0` finds `0.0`, but `"1.1"` not `"1.10"` if it is there too."""
    exact = [at for at, value in enumerate(values) if str(value) == str(wanted)]
    return exact or [at for at, value in enumerate(values) if same_value(value, str(wanted))]
