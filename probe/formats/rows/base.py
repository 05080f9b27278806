"""What every format is cut into."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from probe.errors import ProbeError
from probe.formats.limits import MAX_EXAMPLES
from probe.formats.origin import Origin

IsHeader = Callable[[list[str]], bool]
INPUT_AND_TARGET = ("input", "target")
TITLE_ROWS = 20
"""How far down a header is looked for."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    origin: Origin
    rows: list[Row]
    header: list[str] | None = None
    """None while a header may still be among the rows; empty once it is known to have none."""
    format: str = ""
    """The name of a format that fixes which part is the input and which the target."""
    target_origin: Origin | None = None
    """Where the targets came from, if not from `origin`."""

    @property
    def width(self) -> int:
        """Once all rows are as wide, as `read_sheet` leaves them."""
        return len(self.rows[0].cells)

    def filled(self) -> list[int]:
        """The places of the columns that hold anything."""
        return [at for at in range(self.width) if any(row.cells[at] for row in self.rows)]


def tidy(rows: Iterable[Row], origin: Origin) -> list[Row]:
    """The rows that are not blank, without stray spaces."""
    kept = []
    for line, cells in rows:
        if any(tidied := [" ".join(cell.split()) for cell in cells]):
            kept.append(Row(line, tidied))
        if len(kept) > MAX_EXAMPLES + TITLE_ROWS:
            raise too_many_rows(origin)
    return kept


def check_line_count(text: str, origin: Origin) -> None:
    """Before a file is cut into rows. There may be a blank line after each."""
    if text.count("\n") > 2 * MAX_EXAMPLES:
        raise too_many_rows(origin)


def too_many_rows(origin: Origin) -> ProbeError:
    return ProbeError(f"{origin} has more than {MAX_EXAMPLES:,} rows, the limit.")


def width_of(cells: list[str]) -> int:
    """Spreadsheets pad rows with empty cells, which do not count."""
    return max((place for place, cell in enumerate(cells, 1) if cell), default=0)
