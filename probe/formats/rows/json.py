"""JSON Lines, and JSON in each of the shapes that pandas writes."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from probe.formats.origin import Origin
from probe.formats.rows.base import IsHeader, Sheet
from probe.formats.rows.records import column_sheet, record_sheet, value_sheet
from probe.formats.text import most

OBJECT = re.compile(r'\s*\{\s*"')
LIST_OF_OBJECTS = re.compile(r'\s*\[\s*\{\s*"')
LIST = re.compile(r'\s*\[\s*["\[]')


def json_sheet(
    origin: Origin, text: str, lines: Mapping[int, str], is_header: IsHeader
) -> Sheet | None:
    """None if the text is not JSON. Brackets alone do not show that: they may be tokens."""
    suffix = PurePath(origin.name).suffix.lower()
    an_object_a_line = most(lines.values(), OBJECT.match)
    if LIST_OF_OBJECTS.match(text):
        return _document(origin, _parsed(origin, 1, text), is_header)
    if suffix == ".jsonl" or (an_object_a_line and len(lines) > 1):
        return record_sheet(origin, {n: _parsed(origin, n, line) for n, line in lines.items()})
    if an_object_a_line or (suffix == ".json" and (OBJECT.match(text) or LIST.match(text))):
        return _document(origin, _parsed(origin, 1, text), is_header)
    return None


def _parsed(origin: Origin, number: int, text: str) -> Any:
    """Numbers, `true` and `false` stay as they are written."""
    try:
        value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
        return _with_truth_as_text(value)
    except json.JSONDecodeError as error:
        raise origin.error(number + error.lineno - 1, f"this is not JSON ({error.msg}).") from error
    except RecursionError:
        raise origin.error(number, "it is nested too deeply.") from None


def _with_truth_as_text(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_truth_as_text(item) for item in value]
    if isinstance(value, dict):
        return {key: _with_truth_as_text(item) for key, item in value.items()}
    return json.dumps(value) if isinstance(value, bool) else value


def _document(file: Origin, document: Any, is_header: IsHeader) -> Sheet:
    origin = Origin(file.name, "item")
    match document:
        case {"columns": list(header), "data": [list(), *_] as rows}:
            return _lists(origin, rows, header)
        case {"data": [dict(), *_] as records} | ([dict(), *_] as records):
            return record_sheet(origin, dict(enumerate(records, 1)))
        case list(rows):
            return _lists(origin, rows, header=[])
    values = list(document.values())
    if all(isinstance(value, dict) for value in values):
        by_row = is_header(list(values[0])) or all(map(str.isdecimal, document))
        records = values if by_row else _transposed(document)
        return record_sheet(origin, dict(enumerate(records, 1)))
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return column_sheet(origin, document)
    return record_sheet(origin, {1: document})


def _lists(origin: Origin, rows: list[Any], header: list[Any]) -> Sheet:
    values = {n: row if isinstance(row, list) else [row] for n, row in enumerate(rows, 1)}
    return value_sheet(origin, values, header)


def _transposed(columns: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    index = dict.fromkeys(row for column in columns.values() for row in column)
    return [{name: column.get(row) for name, column in columns.items()} for row in index]
