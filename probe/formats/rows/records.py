"""Records and columns with names, whether they come from JSON or from Python."""

import json
import math
import unicodedata
from collections.abc import Mapping
from typing import Any

from probe.errors import ProbeError
from probe.formats.origin import Origin
from probe.formats.rows.base import Row, Sheet, tidy

MAX_NESTING = 20


def record_sheet(origin: Origin, records: Mapping[int, Any]) -> Sheet:
    """A row for each record, and a column for each key that any has."""
    for number, record in records.items():
        if not isinstance(record, Mapping):
            raise origin.error(number, 'expected an object, as {"input": "…", "target": "…"}.')
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    values = {number: [record.get(key) for key in keys] for number, record in records.items()}
    return value_sheet(origin, values, header=keys)


def value_sheet(origin: Origin, values: Mapping[int, list[Any]], header: list[Any]) -> Sheet:
    rows = []
    for number, row in values.items():
        try:
            rows.append(Row(number, [_text(value) for value in row]))
        except RecursionError:
            raise origin.error(number, "it is nested too deeply.") from None
        if not any(map(str.strip, rows[-1].cells)):
            raise origin.error(number, "it is empty.")
    return Sheet(origin, tidy(rows, origin), [" ".join(_text(name).split()) for name in header])


def column_sheet(origin: Origin, columns: Mapping[Any, list[Any]]) -> Sheet:
    if len({len(column) for column in columns.values()}) > 1:
        sizes = ", ".join(f"{name} has {len(column):,}" for name, column in columns.items())
        raise ProbeError(f"The columns of {origin} differ in length: {sizes}.")
    rows = map(list, zip(*columns.values(), strict=True))
    return value_sheet(origin, dict(enumerate(rows, 1)), header=list(columns))


def as_built_in(value: Any) -> Any:
    """An array, a tensor, a series or one of their numbers, as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _text(value: Any, depth: int = 0) -> str:
    """A list is the tokens of one cell."""
    if depth > MAX_NESTING:
        raise RecursionError
    match value := as_built_in(value):
        case list() | tuple():
            return " ".join(_text(item, depth + 1) for item in value)
        case dict():
            return json.dumps(value, default=str)
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():  # one gap turns a column of whole numbers to floats
            return str(int(value))
    return unicodedata.normalize("NFC", str(value).encode(errors="replace").decode())
