"""`results.csv` and `curves.csv`: all that a study needs to go on, or to make its report."""

import csv
import heapq
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from probe.errors import ProbeError
from probe.files import spreadsheet_text
from probe.ownership.rule import check_outputs
from probe.ownership.signatures import is_ledger
from probe.sweeps.own import StudyAnalysis
from probe.writing import replacing

LEADING = ("key", "status", "task", "recipe", "overrides", "cell", "seed", "epoch")
DIGITS = 6
"""Significant ones. A figure with more than that before its point is kept whole."""
ROUNDED_BY = 10 ** (1 - DIGITS) / 2
ROUNDING_ERROR = 4 * ROUNDED_BY
"""Relative to the figures: how far apart two equal differences of them can come out."""


class Ledger:
    """Rows are kept sorted by key, so the files do not depend on the order in which runs end."""

    def __init__(self, folder: Path) -> None:
        self.results, self.curves = folder / "results.csv", folder / "curves.csv"

    def check(self) -> None:
        """Refuse to add to files that no sweep wrote."""
        check_outputs(self.results.parent, [self.results.name, self.curves.name], is_ledger)

    def finished(self, analyses: Sequence[StudyAnalysis]) -> set[str]:
        stamps = {analysis.stamp for analysis in analyses}
        return {
            row["key"]
            for row in read_rows(self.results)
            if row["status"] == "ok" and stamps <= set(row.get("analyses", "").split())
        }

    def add(self, result: Mapping[str, Any], curve: Sequence[Mapping[str, Any]]) -> None:
        # The row in results.csv marks the run as done, so it is written last.
        _merge(self.curves, result["key"], curve)
        _merge(self.results, result["key"], [result])


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    if not path.exists():
        return
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.DictReader(file)
        needed = ("key", "status") if path.name == "results.csv" else ("key",)
        for row in reader:
            if None in row or None in row.values() or not all(name in row for name in needed):
                raise ProbeError(
                    f"Line {reader.line_num} of {path} is not a row that a sweep wrote. Restore "
                    "the file, delete the line, or choose another --out."
                )
            yield row


def without_stale_figures(row: dict[str, str], analyses: Sequence[StudyAnalysis]) -> dict[str, str]:
    """What an analysis found before its code was edited is blanked."""
    stamps = row.get("analyses", "").split()
    stale = tuple(f"{each.name}_" for each in analyses if each.code and each.stamp not in stamps)
    return {name: "" if name.startswith(stale) else text for name, text in row.items()}


def could_be_stored_as(exact: float, stored: float) -> bool:
    """Five inputs in six are written as 0.833333, which must not fall short of a bar of 5/6."""
    half_a_unit = 0.5  # no figure is rounded by more
    return abs(exact - stored) <= min(ROUNDED_BY * abs(exact), half_a_unit)


def levelled(values: Mapping[int, float], magnitude: float) -> dict[int, float]:
    """Made equal, if only the file's rounding of figures of this magnitude parts them.

    On a test set of six, 0.333333 - 0.166667 and 0.5 - 0.333333 are both one input.
    """
    if values and 0 < max(values.values()) - min(values.values()) <= ROUNDING_ERROR * magnitude:
        return dict.fromkeys(values, fmean(values.values()))
    return dict(values)


def _merge(path: Path, key: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Put `rows` in place of the key's earlier ones, streaming the rest."""
    names = {"key", *next(read_rows(path), {}), *(name for row in rows for name in row)}
    columns = [name for name in LEADING if name in names] + sorted(names - set(LEADING))
    earlier = (row for row in read_rows(path) if row["key"] != key)
    added = ({name: _cell(value) for name, value in row.items()} for row in rows)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(heapq.merge(earlier, added, key=lambda row: row["key"]))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.{DIGITS}g}" if abs(value) < 10**DIGITS else str(value)
    return "" if value is None else spreadsheet_text(str(value))
