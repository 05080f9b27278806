"""Tell a header from a title above it, and from an example that happens to hold a column's name."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from probe.errors import listing, log
from probe.formats.rows.base import INPUT_AND_TARGET, TITLE_ROWS, Row, Sheet, width_of

ROWS_TO_JUDGE_BY = 5000


def with_header(sheet: Sheet, names: Collection[str]) -> Sheet:
    """The sheet with its header taken out of the rows. `names` are casefolded."""
    place = _place_of_header(sheet.rows[:ROWS_TO_JUDGE_BY], names)
    if place is None:
        return replace(sheet, header=[])
    (line, header), *rows = sheet.rows[place:]
    origin = sheet.origin
    if place:
        log.warning(f"{origin}: the header is on {origin.unit} {line}; what is above is not read.")
    if repeats := [row.line for row in rows if row.cells == header]:
        log.warning(f"{origin}: the header comes again on {origin.unit} {listing(repeats)}.")
    rows = [row for row in rows if row.cells != header]
    if _has_row_names(header, rows, names):
        rows = [Row(line, cells[1:]) for line, cells in rows]
    return replace(sheet, header=header, rows=rows)


def could_be_names(rows: list[Row]) -> bool:
    """Whether the first row is of words, one a cell, that no other row has."""
    first, *others = (row.cells for row in rows[:ROWS_TO_JUDGE_BY])
    used = {word for cells in others for cell in cells for word in cell.split()}
    if first == [str(number) for number in range(len(first))]:  # as pandas names columns
        return bool(others) and not any("0" in cells[0] for cells in others)
    return len(first) > 1 and all(cell.isidentifier() and cell not in used for cell in first)


def _place_of_header(rows: list[Row], names: Collection[str]) -> int | None:
    for place, row in enumerate(rows[:TITLE_ROWS]):
        known = {cell.casefold() for cell in row.cells if cell.casefold() in names}
        if len(known) > 1 and (place == 0 or not _is_among_examples(rows, place)):
            return place
        if len(known) == 1 and _follows_titles(rows, place) and not _is_example(row, rows, names):
            return place
    return 0 if _stands_out(rows) else None


def _follows_titles(rows: list[Row], place: int) -> bool:
    """A title fills fewer cells than the header, or has a blank line below it."""
    if place == 0 or rows[place].line > rows[place - 1].line + 1:
        return True
    if any(cell.casefold() in INPUT_AND_TARGET for cell in rows[place].cells):
        return not _is_among_examples(rows, place)
    return all(_filled(row) < _filled(rows[place]) for row in rows[:place])


def _is_among_examples(rows: list[Row], place: int) -> bool:
    """Whether the rows above this one are full, and end as rows below it do."""
    below = {row.cells[-1] for row in rows[place + 1 :]}
    full = _filled(rows[place])
    return all(_filled(row) == full and row.cells[-1] in below for row in rows[:place])


def _is_example(row: Row, rows: list[Row], names: Collection[str]) -> bool:
    """Whether its known name is a value of that column, or its other words are those of theirs."""
    others = [other.cells for other in rows if other.cells != row.cells]
    familiar = []
    for at, cell in enumerate(row.cells):
        column = [cells[at] for cells in others if at < len(cells)]
        if cell.casefold() in names:
            if cell in column:
                return True
        elif cell:
            familiar.append(set(cell.split()) <= set(" ".join(column).split()))
    return bool(familiar) and all(familiar)


def _stands_out(rows: list[Row]) -> bool:
    """Whether the first row, alone of all, shares no word with another."""
    if len(rows) <= 5 or len(rows[0].cells) < 2:
        return False
    words = [set(" ".join(row.cells).split()) for row in rows]
    uses = Counter(word for row in words for word in row)
    stands_alone = [all(uses[word] == 1 for word in row) for row in words]
    looks_like_names = all(cell[:1].isalpha() for cell in rows[0].cells)
    return looks_like_names and stands_alone[0] and not any(stands_alone[1:])


def _has_row_names(header: list[str], rows: list[Row], names: Collection[str]) -> bool:
    """R numbers each row in a column that the header leaves out."""
    numbers = [row.cells[0] for row in rows]
    counts_rows = numbers == [str(number) for number in range(1, len(rows) + 1)]
    have_one_more = all(len(row.cells) == len(header) + 1 for row in rows)
    if not any(width_of(row.cells) > width_of(header) for row in rows):
        # The last column may be empty throughout, but inputs would not be 1, 2, 3 and so on.
        return have_one_more and counts_rows and header[0].casefold() in names
    if not header[-1]:  # padded by a spreadsheet, unless the last column just has no name
        return counts_rows
    are_numbers = all(number.isdecimal() and not number.startswith("0") for number in numbers)
    return have_one_more and are_numbers and len(set(numbers)) == len(rows)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))
