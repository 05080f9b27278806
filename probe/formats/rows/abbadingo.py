"""Abbadingo's format: `EXAMPLES SYMBOLS`, and then `LABEL LENGTH SYMBOL…` for each example."""

import re
from collections.abc import Mapping

from probe.errors import log
from probe.formats.origin import Origin
from probe.formats.rows.base import INPUT_AND_TARGET, Row, Sheet, tidy
from probe.formats.text import most

FIRST_LINE = re.compile(r"\s*([1-9]\d{0,8})\s+[1-9]\d*\s*")
UNKNOWN_LABELS = ("-1", "?")


def is_abbadingo(first_lines: list[str]) -> bool:
    # `1 1` is far more often the first of a list of binary strings.
    found = FIRST_LINE.fullmatch(first_lines[0]) if first_lines else None
    return found is not None and found[1] != "1" and most(first_lines[1:], _states_its_length)


def abbadingo_sheet(origin: Origin, lines: Mapping[int, str]) -> Sheet:
    (first_number, first_line), *examples = lines.items()
    if (promised := int(first_line.split()[0])) != len(examples):
        problem = f"it promises {promised:,} examples, and {len(examples):,} follow."
        raise origin.error(first_number, problem)
    rows = []
    for number, line in examples:
        if not _states_its_length(line):
            raise origin.error(number, "it is not a label, a length, and that many symbols.")
        label, _, *symbols = line.split()
        if symbols:
            rows.append(Row(number, [" ".join(symbols), "" if label in UNKNOWN_LABELS else label]))
        else:
            log.warning(f"{origin.at(number)}: the empty string is left out, as it has no token.")
    return Sheet(origin, tidy(rows, origin), list(INPUT_AND_TARGET), format="Abbadingo's format")


def _states_its_length(line: str) -> bool:
    fields = line.split()
    return len(fields) >= 2 and fields[1] == str(len(fields) - 2)
