"""Cut a user's file into rows of text: TSV, CSV, JSON Lines, or SCAN's `IN: … OUT: …`."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from probe.errors import ProbeError
from probe.formats.limits import MAX_EXAMPLES
from probe.formats.text import read_text

SCAN_LINE = re.compile(r"\s*IN:(.*?)\sOUT:(.*)", re.IGNORECASE)
QUOTED_CELL = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')
DELIMITERS = "\t,;|"
LINES_TO_JUDGE_BY = 200


class Row(NamedTuple):
    line: int
    cells: list[str]


def bad_line(path: Path, line: int, problem: str) -> ProbeError:
    return ProbeError(f"{path}, line {line}: {problem}")


def read_rows(path: Path, is_header: Callable[[list[str]], bool]) -> list[Row]:
    """The rows that are not blank. A format that names its own fields gets a header, as line 0."""
    text = read_text(path)
    if text.count("\n") > 2 * MAX_EXAMPLES:
        raise ProbeError(f"{path} has more than {MAX_EXAMPLES:,} rows, the limit.")
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    first = list(lines.values())[:LINES_TO_JUDGE_BY]
    if re.match(r'\s*\[\s*\{\s*"', text):
        rows = _json_rows(path, dict(enumerate(_json(path, 1, text), 1)))
    elif _most(first, re.compile(r'\s*\{\s*"').match) or path.suffix.lower() == ".jsonl":
        rows = _json_rows(
            path, {number: _json(path, number, line) for number, line in lines.items()}
        )
    elif _most(first, SCAN_LINE.match):
        rows = [Row(0, ["input", "target"]), *(_scan_row(path, *item) for item in lines.items())]
    elif declared := re.match(r'"?sep=(.)"?[ \t,;]*\n', text):
        rows = _delimited(path, "\n" + text[declared.end() :], declared[1])
    else:
        rows = _delimited(path, text, _delimiter(path, first, is_header))
    tidied = (Row(line, [" ".join(cell.split()) for cell in cells]) for line, cells in rows)
    return [row for row in tidied if any(row.cells)]


def _most(lines: list[str], test: Callable[[str], object]) -> bool:
    return bool(lines) and sum(bool(test(line)) for line in lines) >= len(lines) / 2


def _scan_row(path: Path, number: int, line: str) -> Row:
    if not (found := SCAN_LINE.match(line)):
        raise bad_line(path, number, "it is not of the form `IN: … OUT: …`, as the others are.")
    return Row(number, list(found.groups()))


def _json(path: Path, number: int, text: str) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise bad_line(
            path, number + error.lineno - 1, f"this is not JSON ({error.msg})."
        ) from error
    except RecursionError:
        raise bad_line(path, number, "this JSON is nested too deeply.") from None


def _json_rows(path: Path, records: dict[int, Any]) -> list[Row]:
    def cell(value: Any) -> str:
        if isinstance(value, list):
            return " ".join(map(cell, value))
        text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
        return unicodedata.normalize("NFC", text.encode(errors="replace").decode())

    for number, record in records.items():
        if not isinstance(record, dict):
            raise bad_line(path, number, 'expected an object, as {"input": "…", "target": "…"}.')
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = [Row(number, [cell(each.get(key)) for key in keys]) for number, each in records.items()]
    for row in rows:
        if not any(map(str.strip, row.cells)):
            raise bad_line(path, row.line, "the object is empty.")
    return [Row(0, keys), *rows]


def _delimiter(path: Path, lines: list[str], is_header: Callable[[list[str]], bool]) -> str:
    """The one that gives a known header, or else the one that most lines have equally often."""
    split = {each: [_cells(line, each) for line in lines] for each in DELIMITERS}
    for row in range(len(lines)):
        for delimiter, rows in split.items():
            if len(rows[row]) > 1 and is_header([cell.strip() for cell in rows[row]]):
                return delimiter
    if _most(lines, lambda line: "\t" in line.strip()) or not lines or is_header(lines[:1]):
        return "\t"
    regular = {}
    for delimiter, rows in split.items():
        width, count = Counter(map(len, rows)).most_common(1)[0]
        if width > 1 and count > len(rows) / 2:
            regular[delimiter] = count
    best = [each for each in regular if regular[each] == max(regular.values())]
    if len(best) > 1:
        raise ProbeError(
            f"In {path}, columns could be separated by {' or '.join(map(repr, best))}. Add a "
            "header that names them `input` and `target`."
        )
    return best[0] if best else "\t"


def _cells(line: str, delimiter: str) -> list[str]:
    """One line by itself. In TSV a quote is a token, unless a pair encloses the whole cell."""
    if delimiter != "\t":
        return next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
    quoted = ((cell, QUOTED_CELL.fullmatch(cell)) for cell in line.split("\t"))
    return [found[1].replace('""', '"') if found else cell for cell, found in quoted]


def _delimited(path: Path, text: str, delimiter: str) -> list[Row]:
    if delimiter == "\t":
        return [Row(number, _cells(line, "\t")) for number, line in enumerate(text.split("\n"), 1)]
    unpadded = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(
        io.StringIO(unpadded), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise bad_line(path, line, f"a cell is quoted wrongly or is too long ({error}).") from error
    return rows
