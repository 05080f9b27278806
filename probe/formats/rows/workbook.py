"""Excel's workbooks, with each cell as the text that Excel shows."""

import datetime
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from probe.errors import ProbeError, listing, log
from probe.files import check_size
from probe.formats.origin import Origin
from probe.formats.rows.base import TITLE_ROWS, Row, Sheet, tidy
from probe.formats.text import MAX_TEXT_BYTES

SUFFIXES = (".xlsx", ".xlsm")
EXCELS_DIGITS = 15


class Worksheet(NamedTuple):
    rows: list[Row]
    losses: dict[str, str]
    """Each way in which cells are not what was typed, with the first such cell."""


def workbook_sheet(path: Path, names: Collection[str]) -> Sheet:
    """The first sheet whose header has some of `names`, or else the first that is not empty."""
    check_size(path, MAX_TEXT_BYTES)
    try:
        filled = {name: sheet for name, sheet in _worksheets(path) if sheet.rows}
    except ProbeError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile and its XML parser raise
        raise ProbeError(
            f"{path} cannot be read as an Excel workbook ({error}). Save it again as .xlsx."
        ) from error
    chosen = max(filled, key=lambda title: _names_in_header(filled[title].rows, names), default="")
    if others := [name for name in filled if name != chosen]:
        log.warning(f"{path}: only the sheet {chosen} is read, and not {listing(others)}.")
    rows, losses = filled.get(chosen, Worksheet([], {}))
    for loss, cell in losses.items():
        log.warning(f"{path}: the cell {cell} {loss}")
    return Sheet(Origin(str(path), "row"), rows)


def _names_in_header(rows: list[Row], names: Collection[str]) -> int:
    """Two are as good as more, so that the first sheet of examples is taken."""
    counts = (sum(cell.casefold() in names for cell in row.cells) for row in rows[:TITLE_ROWS])
    return min(2, max(counts))


def _worksheets(path: Path) -> Iterator[tuple[str, Worksheet]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_TEXT_BYTES:
            raise ProbeError(f"{path} unpacks to over {MAX_TEXT_BYTES / 1e6:.0f} MB, the limit.")
    with (
        warnings.catch_warnings(action="ignore"),  # of styles and extensions, which are not read
        closing(load_workbook(path, read_only=True, data_only=True)) as book,
        closing(load_workbook(path, read_only=True)) as with_formulas,
    ):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                losses: dict[str, str] = {}
                rows = _rows(sheet, with_formulas[sheet.title], losses)
                yield sheet.title, Worksheet(tidy(rows, Origin(str(path), "row")), losses)


def _rows(sheet: Any, with_formulas: Any, losses: dict[str, str]) -> Iterator[Row]:
    """Adds to `losses` on the way."""
    for each in (sheet, with_formulas):
        each.reset_dimensions()  # some programs state a size that is too small
    for number, (cells, typed) in enumerate(zip(sheet.rows, with_formulas.rows, strict=True), 1):
        for cell, as_typed in zip(cells, typed, strict=True):
            if loss := _loss(cell, is_formula=as_typed.data_type == "f"):
                losses.setdefault(loss, as_typed.coordinate)
        yield Row(number, list(map(_shown, cells)))


def _loss(cell: Any, is_formula: bool) -> str | None:
    if cell.data_type == "e":
        return "holds one of Excel's errors, which is read as text."
    if cell.data_type == "n" and cell.value is None and is_formula:
        return "is a formula with no saved value, and is read as empty. Save the file from Excel."
    if cell.data_type == "n" and abs(cell.value or 0) >= 10**EXCELS_DIGITS:
        return f"is a number, of which Excel keeps only {EXCELS_DIGITS} digits. Type it as text."
    return None


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if value == int(value):
            # A format of `0000` is how a binary string keeps its leading zeros.
            padded = re.fullmatch("0+", cell.number_format)
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
        case datetime.datetime():
            return value.isoformat().removesuffix("T00:00:00")
    # Excel writes a carriage return in a cell so.
    return unicodedata.normalize("NFC", str(value).replace("_x000D_", " "))
