"""TSV, CSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from probe.errors import ProbeError, log
from probe.formats.origin import Origin
from probe.formats.rows.base import TITLE_ROWS, IsHeader, Row, Sheet, tidy
from probe.formats.text import most

DELIMITERS = "\t,;|"
QUOTED_CELL = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')
EXCEL_DECLARATION = re.compile(r'"?sep=(.)"?[ \t,;]*\n')
R_HEADER = re.compile(r'"[\w.]+"( "[\w.]+")+ *')
"""R's `write.table` quotes the names, and puts only a space between them."""
R_ROW = re.compile(r'"\d+" ".*')
CELL_OVER_LINES = re.compile(r'(?<![^\t\n])"(?:[^"\t\n]|"")*+\n(?:[^"\t]|"")*+"(?![^\t\n])')
SOURCE_SUFFIXES = (".src", ".source")


def delimited_sheet(
    origin: Origin, text: str, first_lines: list[str], is_header: IsHeader
) -> Sheet:
    if _is_one_column_of_r(first_lines):
        (_, header), *rows = tidy(_rows(origin, text, " "), origin)
        return Sheet(origin, [Row(line, cells[1:]) for line, cells in rows], header)
    if declared := EXCEL_DECLARATION.match(text):
        text, delimiter = "\n" + text[declared.end() :], declared[1]
    else:
        delimiter = _by_header(first_lines, is_header) or _by_regularity(origin, first_lines)
    if delimiter == "\t" and (cell := CELL_OVER_LINES.search(text)):
        number = text.count("\n", 0, cell.start()) + 1
        log.warning(
            f"{origin.at(number)}: a quote opens here and closes on a later line, but each line is "
            "read as a row. If that is one cell, remove its line break."
        )
    return Sheet(origin, tidy(_rows(origin, text, delimiter), origin))


def _is_one_column_of_r(lines: list[str]) -> bool:
    """A quoted name, and below it each value after its row's number."""
    if len(lines) < 2 or not QUOTED_CELL.fullmatch(lines[0]):
        return False
    return all(map(R_ROW.fullmatch, lines[1:]))


def _by_header(lines: list[str], is_header: IsHeader) -> str | None:
    for line in lines[:TITLE_ROWS]:
        for delimiter in DELIMITERS:
            cells = [cell.strip() for cell in _cells(line, delimiter)]
            if len(cells) > 1 and is_header(cells):
                return delimiter
    if not lines or is_header([lines[0].strip()]):
        return "\t"
    return " " if R_HEADER.fullmatch(lines[0]) else None


def _by_regularity(origin: Origin, lines: list[str]) -> str:
    """The delimiter that most lines have equally often; a tab if there is one column."""
    suffix = PurePath(origin.name).suffix.lower()
    if most(lines, lambda line: "\t" in line.strip()) or suffix in SOURCE_SUFFIXES:
        return "\t"
    regular_lines = {}
    for delimiter in DELIMITERS:
        width, count = Counter(len(_cells(line, delimiter)) for line in lines).most_common(1)[0]
        if width > 1 and count > len(lines) / 2:
            regular_lines[delimiter] = count
    if not regular_lines:
        return "\t"
    best = [each for each, count in regular_lines.items() if count == max(regular_lines.values())]
    if len(best) > 1:
        raise ProbeError(
            f"In {origin}, columns could be separated by {' or '.join(map(repr, best))}. Add a "
            "header that names them `input` and `target`."
        )
    if suffix != ".csv" and most(lines, lambda line: best[0] in line.split()):
        log.warning(
            f"{origin} is cut into columns at {best[0]!r}. If that is a token, give the targets "
            "in a file of their own with --targets, or add the header `input`."
        )
    return best[0]


def _cells(line: str, delimiter: str) -> list[str]:
    """One line by itself. In TSV a quote is a token, unless a pair encloses the whole cell."""
    if delimiter != "\t":
        return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
    quoted = ((cell, QUOTED_CELL.fullmatch(cell)) for cell in line.split("\t"))
    return [found[1].replace('""', '"') if found else cell for cell, found in quoted]


def _without_spaces_after_quoted_cells(text: str, delimiter: str) -> str:
    """Each such cell is matched whole, so that no quote within it is taken for its end."""
    mark = re.escape(delimiter)
    cell = rf'(?<![^{mark}\n]) *+"(?:[^"]|"")*+"'
    return re.sub(rf"({cell})(?: +(?={mark}|$))?", r"\1", text, flags=re.MULTILINE)


def _rows(origin: Origin, text: str, delimiter: str) -> Iterator[Row]:
    if delimiter == "\t":
        for number, line in enumerate(text.split("\n"), 1):
            yield Row(number, _cells(line, "\t"))
        return
    unpadded = io.StringIO(_without_spaces_after_quoted_cells(text, delimiter))
    reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        problem = f"a cell is quoted wrongly or is too long ({error})."
        raise origin.error(number, problem) from error
