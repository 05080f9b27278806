"""A user's table of pairs, between which values are to be patched."""

import os

from probe.errors import ProbeError, listing
from probe.formats.columns import Columns
from probe.formats.pairs import read_pairs
from probe.formats.rows.base import Sheet
from probe.formats.rows.memory import memory_sheet
from probe.formats.sheet import Source, read_sheet
from probe.runs.run import Run
from probe.tasks.offers import InputPair

COLUMNS = ("base", "source")


def is_table_of_pairs(source: Source) -> bool:
    """Only by its header: two bare columns may as well be inputs and their targets."""
    try:
        sheet = read_sheet(source, {*COLUMNS, *Columns().names()})
    except ProbeError:  # whoever goes on to read it says what is wrong
        return False
    return set(COLUMNS) <= set(_header(sheet)) and "input" not in _header(sheet)


def read_given_pairs(run: Run, source: Source) -> list[InputPair]:
    pairs = []
    for *texts, place in _rows(source):
        first, second = (run.tokenize(text, f" in {place}") for text in texts)
        if first == second:
            raise ProbeError(f"The two inputs in {place} are the same, so a patch changes nothing.")
        if len(first) != len(second):
            raise ProbeError(
                f"The inputs in {place} have {len(first)} and {len(second)} words. The two of a "
                "pair must be equally long, so that their positions line up."
            )
        pairs.append((first, second))
    return pairs


def _rows(source: Source) -> list[tuple[str, str, str]]:
    """Each pair's two texts, and where it stands."""
    is_read = isinstance(source, str | os.PathLike | Sheet)
    table = source if is_read else memory_sheet(source, pairs=True, parts=COLUMNS)
    sheet = read_sheet(table, COLUMNS)
    header, width = _header(sheet), len(sheet.rows[0].cells)
    if set(COLUMNS) <= set(header):
        first, second = map(header.index, COLUMNS)
        return [(cells[first], cells[second], sheet.origin.at(line)) for line, cells in sheet.rows]
    try:
        return [(pair.good, pair.bad, pair.place) for pair in read_pairs(table)]
    except ProbeError as error:
        raise ProbeError(
            "Patching needs pairs of inputs, in two columns named `base` and `source`. "
            f"{sheet.origin} has {listing(header) or f'{width} without a header'}."
        ) from error


def _header(sheet: Sheet) -> list[str]:
    return [name.casefold() for name in sheet.header or []]
