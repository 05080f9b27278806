"""Results for other programs to read: tables as CSV, and everything else as JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from probe.files import spreadsheet_text
from probe.results.statistics import Estimate

SCHEMA_VERSION = 1
NUMBER = r"-?\d[\d.,]*%?"
OUR_FIGURE = re.compile(rf"{NUMBER}( \[{NUMBER}, {NUMBER}\]| \(all equal\))?", re.ASCII)
"""It may begin with a minus, but no spreadsheet can find anything in it to run."""


def as_csv(frame: Any) -> bytes:
    """With a byte-order mark if need be, or Excel misreads accents."""
    columns = [
        column
        for index, heading in enumerate(frame.columns)
        for column in _in_numbers(heading, list(frame.iloc[:, index]))
    ]
    text = io.StringIO()
    rows = zip(*columns, strict=True)
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def _in_numbers(heading: Any, values: list[Any]) -> list[list[Any]]:
    """A column under its heading. One of estimates becomes a column for each of their numbers."""
    estimates = [asdict(value) if isinstance(value, Estimate) else {} for value in values]
    if not any(estimates):
        return [[heading, *values]]
    columns = [
        [f"{heading} {field}", *(estimate.get(field) for estimate in estimates)]
        for field in next(filter(None, estimates))
    ]
    others = [None if isinstance(value, Estimate) else plain(value) for value in values]
    if any(other not in (None, "") for other in others):
        columns.append([heading, *others])
    return columns


def _csv_cell(value: Any) -> str:
    value = plain(value)
    if isinstance(value, str):
        return value if OUR_FIGURE.fullmatch(value) else spreadsheet_text(value)
    if isinstance(value, float):
        return f"{value:z}"
    return "" if value is None else spreadsheet_text(str(value))


def cells(frame: Any) -> list[list[Any]]:
    return [list(row) for row in frame.itertuples(index=False)]


def plain(value: Any) -> Any:
    """As JSON has it: NaN is null, and a path is absolute."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Path):
        return str(value.absolute())
    missing = type(value).__name__ == "NAType" or (
        isinstance(value, float) and not math.isfinite(value)
    )
    return None if missing else value


def as_json(data: Mapping[str, Any]) -> str:
    return json.dumps({"schema_version": SCHEMA_VERSION} | plain(data), indent=1, allow_nan=False)
