"""A table as lines of text within a width. No word or number is broken, and no cell is cut."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len

GAP = "  "
NARROWEST_WRAPPED = 24
MOST_NAMING_COLUMNS = 2
PIECE = re.compile(r"\S+(?: [\[(][^\])]{1,24}[\])]\S*)?")
"""What stays on one line: a word, with any short bracket after it, as in `0.97 [0.93, 1.00]`."""

Grid = Sequence[Sequence[str]]
"""A row of headings, and then the cells."""


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: Sequence[str]

    @property
    def unwrapped(self) -> int:
        return max(map(cell_len, (self.heading, *self.cells)))

    @property
    def with_whole_cells(self) -> int:
        return max(map(cell_len, (*PIECE.findall(self.heading), *self.cells)), default=0)

    @property
    def narrowest(self) -> int:
        pieces = [piece for text in (self.heading, *self.cells) for piece in PIECE.findall(text)]
        longest = max(map(cell_len, pieces), default=0)
        return max(longest, min(self.with_whole_cells, NARROWEST_WRAPPED))


def table_lines(grid: Grid, width: int) -> list[str]:
    """One that is too wide is turned on its side if it has few rows, or else given in parts."""
    grid = [[" ".join(cell.split()) for cell in row] for row in grid]
    columns = _columns(grid)
    if _total([column.with_whole_cells for column in columns]) <= width:
        return _lines(columns, width)
    turned = _columns(list(zip(*grid, strict=True)))
    if 2 * (len(grid) - 1) < len(columns) and _fits(turned, width):
        return _lines(turned, width)
    lines: list[str] = []
    for part in _parts(columns, width):
        lines += ["", *_lines(part, width)]
    return lines[1:]


def _columns(grid: Grid) -> list[_Column]:
    return [_Column(heading, cells) for heading, *cells in zip(*grid, strict=True)]


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def _fits(columns: Sequence[_Column], width: int) -> bool:
    return _total([column.narrowest for column in columns]) <= width


def _parts(columns: Sequence[_Column], width: int) -> Iterator[list[_Column]]:
    """Each begins with the columns that tell the rows apart."""
    names = _naming_columns(columns)
    part = list(names)
    for column in columns[len(names) :]:
        if len(part) > len(names) and not _fits([*part, column], width):
            yield part
            part = list(names)
        part.append(column)
    yield part


def _naming_columns(columns: Sequence[_Column]) -> Sequence[_Column]:
    first = columns[0].cells
    return columns[: 1 if len(set(first)) == len(first) else MOST_NAMING_COLUMNS]


def _widths(columns: Sequence[_Column], width: int) -> list[int]:
    """Headings are wrapped first, and then the widest cells."""
    if _total(widths := [column.unwrapped for column in columns]) <= width:
        return widths
    widths = [column.with_whole_cells for column in columns]
    floors = [column.narrowest for column in columns]
    for _ in range(_total(widths) - width):
        if can_shrink := [index for index, floor in enumerate(floors) if widths[index] > floor]:
            widths[max(can_shrink, key=widths.__getitem__)] -= 1
    return widths


def _lines(columns: Sequence[_Column], width: int) -> list[str]:
    widths = _widths(columns, width)
    lines = _row([column.heading for column in columns], widths)
    lines.append("─" * min(width, _total(widths)))
    for cells in zip(*(column.cells for column in columns), strict=True):
        lines += _row(cells, widths)
    return lines


def _row(cells: Sequence[str], widths: Sequence[int]) -> list[str]:
    stacked = zip_longest(*map(wrapped, cells, widths), fillvalue="")
    return [GAP.join(map(_filled, line, widths)).rstrip() for line in stacked]


def _filled(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def wrapped(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for piece in PIECE.findall(text):
        if lines and cell_len(f"{lines[-1]} {piece}") <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines or [""]
