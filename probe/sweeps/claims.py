"""What a study asks of its tables, and which of their cells each question is about."""

from dataclasses import dataclass, field
from typing import Any

from probe.errors import listing
from probe.schema import Misfit, Place
from probe.sweeps.layout import Condition, StudyTable, listed, same_value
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
        addresses = table.addresses()
        chosen = [at for at, address in enumerate(addresses) if _lies_in(address, self.where)]
        bases: dict[int, int | None] = dict.fromkeys(chosen)
        if self.contrast:
            ((name, (base, *others)),) = self.contrast.items()
            bases = {
                at: _partner(addresses, addresses[at] | {name: base})
                for at in chosen
                if _lies_in(addresses[at], {name: others})
            }
        varied = [
            name for name in addresses[0] if len({str(addresses[at][name]) for at in bases}) > 1
        ]
        return [
            ClaimCase({name: addresses[at][name] for name in varied}, at, base)
            for at, base in bases.items()
        ]

    def check(self, table: StudyTable, place: Place) -> None:
        rules = [name for name in RULES if getattr(self, name) is not getattr(Claim, name)]
        if len(rules) != 1:
            raise Misfit(place, f"needs exactly one of {listing(RULES)}")
        addresses = table.addresses()
        if len(set(map(str, addresses))) < len(addresses):
            raise Misfit([*place, "table"], "has rows or columns that are not told apart")
        for key, given in (("where", self.where), ("contrast", self.contrast or {})):
            for name, values in given.items():
                _check_axis(addresses, name, values, [*place, key, name])
        if self.contrast is not None:
            self._check_contrast(self.contrast, place)
        elif self.expect != Claim.expect or self.margin is not None:
            raise Misfit(place, "has `expect` or `margin`, which need a `contrast`")
        if self.published and not any(row.published for row in table.rows):
            raise Misfit([*place, "published"], "needs a table with published figures")

    def _check_contrast(self, contrast: dict[str, list[Any]], place: Place) -> None:
        values = next(iter(contrast.values()), [])
        is_repeated = any(_lies_in({"": each}, {"": values[:at]}) for at, each in enumerate(values))
        if len(contrast) != 1 or len(values) < 2 or is_repeated:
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


def _lies_in(address: Condition, where: Condition) -> bool:
    return all(
        any(same_value(address[name], str(value)) for value in listed(values))
        for name, values in where.items()
    )


def _partner(addresses: list[Condition], wanted: Condition) -> int:
    return next(at for at, address in enumerate(addresses) if _lies_in(address, wanted))


def _check_axis(addresses: list[Condition], name: str, values: Any, place: Place) -> None:
    axes = addresses[0] if addresses else {ROW: ""}
    if name not in axes:
        raise Misfit(place, f"is not among the table's grid and columns: {listing(axes)}")
    known = dict.fromkeys(str(address[name]) for address in addresses)
    for value in listed(values) or [values]:
        if not any(same_value(each, str(value)) for each in known):
            raise Misfit(place, f"is {value!r}, and the table has only: {listing(known)}")
