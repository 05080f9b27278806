"""Read a user's examples: inputs as tokens, their targets, and the other columns."""

import textwrap
from dataclasses import dataclass
from typing import NamedTuple

from probe.errors import ProbeError, listing, log
from probe.formats.columns import Columns as Columns
from probe.formats.columns import Roles, find_roles
from probe.formats.exports import warn_if_changed_by_export
from probe.formats.limits import MAX_TOKENS
from probe.formats.origin import Origin
from probe.formats.parallel import parallel_sheet
from probe.formats.rows.base import Row, Sheet
from probe.formats.rows.header import could_be_names
from probe.formats.sheet import Source, read_sheet
from probe.formats.tokens import Cutter, cutter_for, into_words


class Entry(NamedTuple):
    line: int
    input: tuple[str, ...]
    target: tuple[str, ...]
    columns: dict[str, str]


@dataclass(frozen=True)
class UserTable:
    sheet: Sheet
    roles: Roles
    entries: list[Entry]

    def summary(self) -> str:
        """One line on what the table was taken for."""
        first, count = self.entries[0], len(self.entries)
        example = " → ".join(_shortened(part) for part in (first.input, first.target) if part)
        size = "1 example" if count == 1 else f"{count:,} examples"
        return f"Read {self.sheet.origin} as {size} ({self._layout()}). The first: {example}"

    def place_of_targets(self) -> str:
        sheet = self.sheet
        if sheet.format or self.roles.target is None:
            return str(sheet.target_origin or sheet.origin)
        return f"{self._column(self.roles.target)} of {sheet.origin}"

    def _layout(self) -> str:
        if self.sheet.format:
            return self.sheet.format
        roles = self.roles
        parts = [] if self.sheet.header else ["no header found"]
        parts.append(f"input: {self._column(roles.input)}")
        if roles.target is not None:
            parts.append(f"target: {self._column(roles.target)}")
        if roles.variables:
            parts.append(f"variables: {listing(roles.variables.values(), 8)}")
        return "; ".join(parts)

    def _column(self, place: int) -> str:
        name = self.sheet.header and self.sheet.header[place]
        return f"column `{name}`" if name else f"column {place + 1}"


def read_table(
    source: Source,
    columns: Columns,
    targets_needed: bool = True,
    like: UserTable | None = None,
    tokens: str | None = None,
    targets: Source | None = None,
) -> UserTable:
    """A table with no header has its columns where `like` has them.

    `tokens` says how inputs are cut; targets are always cut into words. With `targets`, `source`
    holds nothing but inputs, and the two are matched line for line.
    """
    cut = cutter_for(tokens)
    if targets is not None:
        if columns != Columns():
            raise ProbeError("With --targets, a whole line is an input, so no column can be named.")
        source = parallel_sheet(source, targets)
    sheet = read_sheet(source, columns.names())
    origin = sheet.origin
    if sheet.format:
        columns = Columns()
    elif like and not sheet.header:
        columns = like.roles.by_number()
    roles = find_roles(sheet, columns)
    if roles.target is None and targets_needed:
        raise ProbeError(
            f"There is no target column in {origin}. Separate columns by tabs, commas or "
            "semicolons, and call the target's `target`, or give --target-column. If the targets "
            "are in a file of their own, give --targets."
        )
    entries = [_checked(_entry(row, roles, cut), origin, targets_needed) for row in sheet.rows]
    warn_if_changed_by_export(sheet, roles.input)
    if not sheet.header and could_be_names(sheet.rows):
        log.warning(
            f"No header was found in {origin}, so `{' → '.join(sheet.rows[0].cells)}` is an "
            "example. If it names the columns, give those names to --input-column and "
            "--target-column."
        )
    return UserTable(sheet, roles, entries)


def _entry(row: Row, roles: Roles, cut: Cutter) -> Entry:
    return Entry(
        line=row.line,
        input=cut(row.cells[roles.input]),
        target=() if roles.target is None else into_words(row.cells[roles.target]),
        columns={name: row.cells[at] for at, name in roles.variables.items()},
    )


def _checked(entry: Entry, origin: Origin, targets_needed: bool) -> Entry:
    if not entry.input:
        raise origin.error(entry.line, "the input is empty.")
    if targets_needed and not entry.target:
        raise origin.error(entry.line, "the target is empty.")
    if (size := max(len(entry.input), len(entry.target))) > MAX_TOKENS:
        raise origin.error(entry.line, f"it has {size:,} tokens; the limit is {MAX_TOKENS:,}.")
    return entry


def _shortened(tokens: tuple[str, ...]) -> str:
    return textwrap.shorten(" ".join(tokens), 60, placeholder=" …", break_long_words=True)
