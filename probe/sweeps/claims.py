"""What a study asks of its tables, and which of their cells each question is about."""

import math
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from probe.errors import listing
from probe.schema import Misfit, Place
from probe.sweeps.layout import Condition, StudyTable, listed, places_of
from probe.sweeps.naming import ROW

DIRECTIONS = ("higher", "lower", "different")
RULES = ("at_least", "at_most", "contrast", "published")


@dataclass(frozen=True)
class ClaimCase:
    """One setting at which a claim is tested. Cells are numbered as in `StudyTable.addresses`."""

    setting: Condition
    """What sets it apart from the claim's other cases."""
    cell: int
    base: int | None = None
    """In a contrast, the cell that it is set against."""


@dataclass(frozen=True)
class Claim:
    """A question about some cells of a table, with exactly one of the `RULES`."""

    question: str
    table: str
    where: Condition = field(default_factory=dict)
    at_least: float | None = None
    at_most: float | None = None
    contrast: dict[str, list[Any]] | None = None
    """One setting, with its base value and then those that are set against it."""
    expect: str = "different"
    margin: float | None = None
    """The smallest difference that matters. Without it, no difference is ever ruled out."""
    published: bool = False
    """Whether the question is if the published figures are reproduced."""

    def cases(self, table: StudyTable) -> list[ClaimCase]:
        """Cells are told apart by position, since a table's labels may be blank or alike."""
        axes = table.axes()
        axis_of = {name: at for at, (name, _) in enumerate(axes)}
        points = product(*(range(len(values)) for _, values in axes))
        numbers = {point: at for at, point in enumerate(points)}

        def positions(name: str, wanted: list[Any]) -> list[int]:
            _, values = axes[axis_of[name]]
            return [at for each in wanted for at in places_of(each, values)]

        chosen = list(numbers)
        for name, wanted in self.where.items():
            kept = positions(name, listed(wanted))
            chosen = [point for point in chosen if point[axis_of[name]] in kept]
        bases = {}
        if self.contrast:
            ((name, wanted),) = self.contrast.items()
            axis, (base, *others) = axis_of[name], positions(name, wanted)
            chosen = [point for point in chosen if point[axis] in others and point[axis] != base]
            bases = {point: numbers[*point[:axis], base, *point[axis + 1 :]] for point in chosen}
        varied = [name for name, at in axis_of.items() if len({each[at] for each in chosen}) > 1]
        addresses = dict(zip(numbers, table.addresses(), strict=True))
        return [
            ClaimCase({name: addresses[at][name] for name in varied}, numbers[at], bases.get(at))
            for at in chosen
        ]

    def narrowing(self, table: StudyTable) -> Condition:
        """Its `where`, without a row that only picks the measure."""
        are_same_runs = all(row.settings == table.rows[0].settings for row in table.rows)
        return {name: each for name, each in self.where.items() if name != ROW or not are_same_runs}

    def check(self, table: StudyTable, place: Place) -> None:
        rules = [name for name in RULES if getattr(self, name) is not getattr(Claim, name)]
        if len(rules) != 1:
            raise Misfit(place, f"needs exactly one of {listing(RULES)}")
        for name in ("at_least", "at_most", "margin"):
            if not math.isfinite(getattr(self, name) or 0):
                raise Misfit([*place, name], "should be a finite number")
        addresses, axes = table.addresses(), dict(table.axes())
        if not addresses:
            raise Misfit([*place, "table"], "has no cells")
        if len(set(map(str, addresses))) < len(addresses):
            raise Misfit([*place, "table"], "has rows or columns that are not told apart")
        for key, given in (("where", self.where), ("contrast", self.contrast or {})):
            for name, values in given.items():
                _check_axis(axes, name, values, [*place, key, name])
        if self.contrast is not None:
            self._check_contrast(self.contrast, axes, place)
        elif self.expect != Claim.expect or self.margin is not None:
            raise Misfit(place, "has `expect` or `margin`, which need a `contrast`")
        if self.published and not any(row.published for row in table.rows):
            raise Misfit([*place, "published"], "needs a table with published figures")

    def _check_contrast(
        self, contrast: dict[str, list[Any]], axes: dict[str, list[Any]], place: Place
    ) -> None:
        found = [places_of(each, axes[name])[0] for name in contrast for each in contrast[name]]
        if len(contrast) != 1 or len(found) < 2 or len(set(found)) < len(found):
            raise Misfit([*place, "contrast"], "should be one setting, with two values or more")
        if contrast.keys() & self.where.keys():
            raise Misfit([*place, "where"], "should leave out the setting of the contrast")
        if self.expect not in DIRECTIONS:
            raise Misfit([*place, "expect"], f"should be one of {listing(DIRECTIONS)}")
        if self.margin is not None and not self.margin > 0:
            raise Misfit([*place, "margin"], "should be above 0")


def comparison_in(table: StudyTable) -> Claim | None:
    """The contrast that a table's `compare` stands for."""
    values = listed(table.columns.get(table.compare, []))
    if len(values) < 2:
        return None
    return Claim("", table.name, contrast={table.compare: values})


def _check_axis(axes: dict[str, list[Any]], name: str, values: Any, place: Place) -> None:
    if name not in axes:
        raise Misfit(place, f"is not among the table's grid and columns: {listing(axes)}")
    for value in listed(values) or [values]:
        if not places_of(value, axes[name]):
            raise Misfit(place, f"is {value!r}, and the table has only: {listing(axes[name])}")
