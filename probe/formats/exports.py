"""Inputs that pandas or a spreadsheet changed on their way into the file."""

import re

from probe.errors import log
from probe.formats.rows.base import Sheet

SIGNS = {
    re.compile(r"\d([.,]\d+)?E\+\d\d+"): (
        "looks like a string of digits that a spreadsheet took for a number, and rounded. Import "
        "that column as text."
    ),
    re.compile(r"\['[^']+'(,? '[^']+')+\]"): (
        "looks like a Python list, but its brackets and quotes are read as parts of tokens. Join "
        "the tokens with spaces, or save the table as JSON."
    ),
}


def warn_if_changed_by_export(sheet: Sheet, column: int) -> None:
    for sign, advice in SIGNS.items():
        if row := next((row for row in sheet.rows if sign.fullmatch(row.cells[column])), None):
            log.warning(f"{sheet.origin.at(row.line)}: `{row.cells[column]:.40}` {advice}")
