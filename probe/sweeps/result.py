"""What `probe.sweep` returns."""

from pathlib import Path

import pandas as pd

from probe.reporting.exports import plain
from probe.reporting.result import Result
from probe.results.document import Document
from probe.sweeps.ledger import Ledger

HASHES = ("key", "digest", "task_code", "cell_code")
"""They may happen to look like numbers."""
NUMBER = r"-?((0|[1-9]\d*)(\.\d+)?(e[-+]\d+)?|inf|nan)"
GUARD = r"^'(?=[=+\-@])"
"""What keeps a spreadsheet from running a cell as a formula."""


class SweepResult(Result):
    """A study's report, with its rows.

    Attributes:
        results: A row for each run that was asked for, as in `results.csv`.
        curves: A row for each of their epochs, as in `curves.csv`.
        answers: For each finding, the figures that it states, as in `result.json`.
    """

    def __init__(self, document: Document, ledger: Ledger, keys: set[str]) -> None:
        super().__init__(document)
        self.results = _of_these_runs(_as_written(ledger.results), keys)
        self.curves = pd.DataFrame(columns=["key"])
        if ledger.curves.exists():
            self.curves = _of_these_runs(pd.read_csv(ledger.curves, dtype={"key": str}), keys)
        self.answers = plain(document.chapters[0].answers)


def _as_written(path: Path) -> pd.DataFrame:
    """pandas alone would take the settings `None` and `NA` for gaps, and `01` for `1`."""
    cells = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    inferred = pd.read_csv(path)
    for name in cells:
        if name in HASHES or _is_text(cells[name].dropna()):
            inferred[name] = cells[name].str.replace(GUARD, "", regex=True)
    return inferred


def _is_text(cells: pd.Series) -> bool:
    if cells.str.fullmatch(NUMBER).all():
        return cells.map(float).nunique(dropna=False) < cells.nunique()
    return not cells.isin(["True", "False"]).all()


def _of_these_runs(rows: pd.DataFrame, keys: set[str]) -> pd.DataFrame:
    """The files also keep the rows of other grids, and of code that has since been edited."""
    return rows[rows["key"].isin(keys)].reset_index(drop=True)
