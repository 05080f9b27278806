"""What `probe.sweep` returns."""

import pandas as pd

from probe.reporting.result import Result
from probe.results.document import Document
from probe.sweeps.ledger import Ledger

AS_TEXT = dict.fromkeys(("key", "digest", "task_code", "cell_code"), str)
"""Hashes, which may happen to look like numbers."""


class SweepResult(Result):
    """A study's report, with its rows.

    Attributes:
        results: A row for each run that was asked for, as in `results.csv`.
        curves: A row for each of their epochs, as in `curves.csv`.
    """

    def __init__(self, document: Document, ledger: Ledger, keys: set[str]) -> None:
        super().__init__(document)
        self.results, self.curves = (
            _of_these_runs(pd.read_csv(path, dtype=AS_TEXT), keys)
            for path in (ledger.results, ledger.curves)
        )


def _of_these_runs(rows: pd.DataFrame, keys: set[str]) -> pd.DataFrame:
    """The files also keep the rows of other grids, and of code that has since been edited."""
    return rows[rows["key"].isin(keys)].reset_index(drop=True)
