"""Fit a table to an A4 page: wrap its text and, if that is not enough, split it into panels.

Widths are counted in digits. A page holds as many in LaTeX at 9 points as from a browser at 8.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from probe.reporting.exports import cells, plain
from probe.reporting.text_widths import WidthOf
from probe.results.rounding import Writer, decimal
from probe.results.statistics import words

PAGE = 96
GAP = 2
"""What a column takes beside its text."""
MOST_FOR_KEYS = PAGE // 2
ROOMY = 30
"""A column of long text is given at least this much."""
CONTINUED = "↩"
"""Ends each line of a word that is too long for the page."""
# An estimate stays on one line with its interval.
WORD = re.compile(r"[-−]?[\d.]+%? \[[-−]?[\d.]+%?, [-−]?[\d.]+%?\]\S*|[^ ]+")


@dataclass(frozen=True)
class Column:
    """As it is shown. Once it is wrapped, its texts have line breaks."""

    heading: str
    cells: Sequence[str]
    is_numeric: bool

    def map(self, change: Callable[[str], str]) -> "Column":
        return replace(self, heading=change(self.heading), cells=list(map(change, self.cells)))


def columns_of(frame: Any, written: Writer = decimal) -> list[Column]:
    rows = cells(frame)
    columns = []
    for index, heading in enumerate(frame.columns):
        values = [plain(row[index]) for row in rows]
        is_numeric = all(type(value) in (int, float, type(None)) for value in values)
        texts = [words(value, written) for value in values]
        column = Column(words(plain(heading), written), texts, is_numeric)
        columns.append(column.map(_on_one_line))
    return columns


def _on_one_line(text: str) -> str:
    return re.sub(r"[^\S\N{NO-BREAK SPACE}]+", " ", text).strip(" ")


def unwrapped_width(columns: Sequence[Column], width_of: WidthOf) -> int:
    return _total([_widest([each.heading, *each.cells], width_of) for each in columns])


def fitted_panels(columns: Sequence[Column], width_of: WidthOf) -> list[list[Column]]:
    """Tables that each fit the page. If there are several, each begins with the same keys."""
    if _total([_least(column, width_of) for column in columns]) <= PAGE or len(columns) == 1:
        return [_wrapped(columns, width_of)]
    keys, others = _keys_and_others(columns, width_of)
    room = PAGE - _total([_least(key, width_of) for key in keys])
    widths = [_least(column, width_of) for column in others]
    return [_wrapped([*keys, *others[span]], width_of) for span in _even_spans(widths, room)]


def _keys_and_others(
    columns: Sequence[Column], width_of: WidthOf
) -> tuple[Sequence[Column], Sequence[Column]]:
    """The fewest leading columns that tell the rows apart; if those are too wide, row numbers."""
    row_count = len(columns[0].cells)
    for count in range(1, len(columns)):
        keys = columns[:count]
        if _total([_least(key, width_of) for key in keys]) > MOST_FOR_KEYS:
            break
        if len(set(zip(*(key.cells for key in keys), strict=True))) == row_count:
            return keys, columns[count:]
    return [Column("Row", [str(row + 1) for row in range(row_count)], is_numeric=True)], columns


def _even_spans(widths: Sequence[int], room: int) -> list[slice]:
    """As few as will do, and of like width, so that no column is left to stand alone."""
    fewest = len(_spans(widths, room))
    tighter = (_spans(widths, less) for less in range(room + 1))
    return next(spans for spans in tighter if len(spans) == fewest)


def _spans(widths: Sequence[int], room: int) -> list[slice]:
    spans, start = [], 0
    for end in range(1, len(widths)):
        if _total(widths[start : end + 1]) > room:
            spans.append(slice(start, end))
            start = end
    return [*spans, slice(start, len(widths))]


def _least(column: Column, width_of: WidthOf) -> int:
    """Room for each word, for a heading in about three lines, and for short text in two."""
    longest_word = _widest(WORD.findall("  ".join([column.heading, *column.cells])), width_of)
    for_cells = min(ROOMY, math.ceil(_widest(column.cells, width_of) / 2))
    for_heading = min(ROOMY, math.ceil(width_of(column.heading) / 3))
    return max(longest_word, for_cells, for_heading)


def _wrapped(columns: Sequence[Column], width_of: WidthOf) -> list[Column]:
    widths = [_least(column, width_of) for column in columns]
    # Only the last column can be too wide, as one that is has a panel to itself.
    widths[-1] = min(widths[-1], PAGE - GAP - _total(widths[:-1]))
    widths = _widened(widths, [_widest(column.cells, width_of) for column in columns])
    widths = _widened(widths, [_widest([column.heading], width_of) for column in columns])
    return [_wrap(column, width, width_of) for column, width in zip(columns, widths, strict=True)]


def _widened(widths: Sequence[int], wanted: Sequence[int]) -> list[int]:
    """Shares out what is left of the page, to the narrowest columns first."""
    trials = (
        [max(width, min(want, limit)) for width, want in zip(widths, wanted, strict=True)]
        for limit in range(PAGE, -1, -1)
    )
    return next(trial for trial in trials if _total(trial) <= PAGE)


def _wrap(column: Column, width: int, width_of: WidthOf) -> Column:
    def wrapped(text: str) -> str:
        lines: list[str] = []
        for word in WORD.findall(text):
            if lines and width_of(f"{lines[-1]} {word}") <= width:
                lines[-1] += f" {word}"
            else:
                lines += [word] if width_of(word) <= width else _broken(word, width, width_of)
        return "\n".join(lines)

    return column.map(wrapped)


def _broken(word: str, width: int, width_of: WidthOf) -> list[str]:
    lines = [""]
    for character in word:
        if width_of(lines[-1] + character + CONTINUED) > width:
            lines[-1] += CONTINUED
            lines.append("")
        lines[-1] += character
    return lines


def _widest(texts: Sequence[str], width_of: WidthOf) -> int:
    return math.ceil(max(map(width_of, set(texts)), default=0))


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * len(widths)
