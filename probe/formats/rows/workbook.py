"""Excel's workbooks, with each cell as the text that Excel shows."""

import datetime
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from probe.errors import ProbeError, listing, log
from probe.files import check_size
from probe.formats.origin import Origin
from probe.formats.rows.base import TITLE_ROWS, Row, Sheet, tidy
from probe.formats.text import MAX_TEXT_BYTES

SUFFIXES = (".xlsx", ".xlsm")


def workbook_sheet(path: Path, names: Collection[str]) -> Sheet:
    """The first sheet whose header has some of `names`, or else the first that is not empty."""
    check_size(path, MAX_TEXT_BYTES)
    try:
        filled = {name: rows for name, rows in _worksheets(path) if rows}
    except ProbeError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile and its XML parser raise
        raise ProbeError(
            f"{path} cannot be read as an Excel workbook ({error}). Save it again as .xlsx."
        ) from error
    chosen = max(filled, key=lambda title: _names_in_header(filled[title], names), default="")
    if others := [name for name in filled if name != chosen]:
        log.warning(f"{path}: only the sheet {chosen} is read, and not {listing(others)}.")
    return Sheet(Origin(str(path), "row"), filled.get(chosen, []))


def _names_in_header(rows: list[Row], names: Collection[str]) -> int:
    """Two are as good as more, so that the first sheet of examples is taken."""
    counts = (sum(cell.casefold() in names for cell in row.cells) for row in rows[:TITLE_ROWS])
    return min(2, max(counts))


def _worksheets(path: Path) -> Iterator[tuple[str, list[Row]]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_TEXT_BYTES:
            raise ProbeError(f"{path} unpacks to over {MAX_TEXT_BYTES / 1e6:.0f} MB, the limit.")
    with (
        warnings.catch_warnings(action="ignore"),  # of styles and extensions, which are not read
        closing(load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a size that is too small
                rows = (Row(n, list(map(_shown, row))) for n, row in enumerate(sheet.rows, 1))
                yield sheet.title, tidy(rows, Origin(str(path), "row"))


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
    return unicodedata.normalize("NFC", str(value))
