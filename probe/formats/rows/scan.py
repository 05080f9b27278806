"""SCAN's lines: `IN: jump twice OUT: I_JUMP I_JUMP`."""

import re
from collections.abc import Mapping

from probe.formats.origin import Origin
from probe.formats.rows.base import INPUT_AND_TARGET, Row, Sheet, tidy
from probe.formats.text import most

LINE = re.compile(r"\s*IN:(.*?)\sOUT:(.*)", re.IGNORECASE)


def is_scan(first_lines: list[str]) -> bool:
    return most(first_lines, LINE.match)


def scan_sheet(origin: Origin, lines: Mapping[int, str]) -> Sheet:
    rows = []
    for number, line in lines.items():
        if not (found := LINE.match(line)):
            raise origin.error(number, "it is not of the form `IN: … OUT: …`, as the others are.")
        rows.append(Row(number, list(found.groups())))
    return Sheet(origin, tidy(rows, origin), list(INPUT_AND_TARGET), format="SCAN's format")
