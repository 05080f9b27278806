"""The header and rows of any table: a text file, a workbook, a list or a DataFrame."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from probe.errors import ProbeError
from probe.files import StrPath, user_path
from probe.formats.limits import MAX_EXAMPLES
from probe.formats.origin import Origin
from probe.formats.rows.abbadingo import abbadingo_sheet, is_abbadingo
from probe.formats.rows.base import (
    INPUT_AND_TARGET,
    IsHeader,
    Row,
    Sheet,
    check_line_count,
    too_many_rows,
    width_of,
)
from probe.formats.rows.delimited import delimited_sheet
from probe.formats.rows.header import with_header
from probe.formats.rows.json import json_sheet
from probe.formats.rows.memory import memory_sheet
from probe.formats.rows.scan import is_scan, scan_sheet
from probe.formats.rows.workbook import SUFFIXES, workbook_sheet
from probe.formats.text import numbered_lines, read_text

Source = StrPath | Iterable[Any] | Sheet
"""A file; strings, lists of tokens, (input, target) pairs or dicts; or a DataFrame."""

LINES_TO_JUDGE_BY = 200


def read_sheet(source: Source, names: Collection[str]) -> Sheet:
    """The table as text, with every row as wide as the header, which is empty if there is none.

    A header is known by `names`, which are those that a column might have, in any letter case.
    """
    known = {name.casefold() for name in names}

    def is_header(cells: list[str]) -> bool:
        found = known.intersection(map(str.casefold, cells))
        return len(found) > 1 or not found.isdisjoint(INPUT_AND_TARGET)

    if isinstance(source, str | os.PathLike):
        path = user_path(source)
        is_workbook = path.suffix.lower() in SUFFIXES
        sheet = workbook_sheet(path, known) if is_workbook else _text_sheet(path, is_header)
    else:
        sheet = source if isinstance(source, Sheet) else memory_sheet(source)
    if sheet.header is None:
        sheet = with_header(sheet, known)
    return _rectangular(sheet)


def _text_sheet(path: Path, is_header: IsHeader) -> Sheet:
    origin, text = Origin(str(path)), read_text(path)
    check_line_count(text, origin)
    lines = numbered_lines(text)
    first_lines = list(lines.values())[:LINES_TO_JUDGE_BY]
    if sheet := json_sheet(origin, text, lines, is_header):
        return sheet
    if is_scan(first_lines):
        return scan_sheet(origin, lines)
    if is_abbadingo(first_lines):
        return abbadingo_sheet(origin, lines)
    return delimited_sheet(origin, text, first_lines, is_header)


def _rectangular(sheet: Sheet) -> Sheet:
    if not sheet.rows:
        raise ProbeError(f"There are no examples in {sheet.origin}.")
    if len(sheet.rows) > MAX_EXAMPLES:
        raise too_many_rows(sheet.origin)
    widths = [width_of(row.cells) for row in sheet.rows]
    width = len(sheet.header) if sheet.header else Counter(widths).most_common(1)[0][0]
    for row, own in zip(sheet.rows, widths, strict=True):
        if own > width:
            raise sheet.origin.error(row.line, f"it has {own} cells, and the table has {width}.")
    padding = [""] * width
    return replace(sheet, rows=[Row(line, (cells + padding)[:width]) for line, cells in sheet.rows])
