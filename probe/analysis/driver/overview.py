"""Tables over runs: a row for each, and a mean for each group."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from probe.analysis.driver.groups import condition_of, grouped, run_names
from probe.results.document import flattened
from probe.results.parts import Table
from probe.results.rounding import Writer, decimal, on_any_scale
from probe.results.statistics import Estimate, summarise, words
from probe.results.wording import counted
from probe.runs.run import Run

MOST_ROWS_UNFOLDED = 12
HOW_TO_READ_GROUPS = (
    "A score is a mean over seeds, with its 95% interval. Any other value holds for every run, "
    "unless the cell counts them."
)
ESTIMATE_KEYS = ("mean", "low", "high", "n")


class Overview:
    """`columns` and `terms` are as an `Analysis` has them.

    `among` is all the runs that were asked about, so that skipping some changes no label.
    """

    def __init__(
        self,
        summaries: Mapping[Run, Mapping[str, Any]],
        columns: Mapping[str, str],
        *,
        terms: Mapping[str, str] | None = None,
        among: Sequence[Run] = (),
        are_scores: bool = True,
    ) -> None:
        self._terms, self._are_scores = terms or {}, are_scores
        self.written: Writer = decimal if are_scores else on_any_scale
        self._values = {run: flattened(summary) for run, summary in summaries.items()}
        self._asked = grouped(among or list(summaries))
        kept = {label: [r for r in runs if r in summaries] for label, runs in self._asked.items()}
        self._groups = {label: runs for label, runs in kept.items() if runs}
        keys = dict.fromkeys(key for values in self._values.values() for key in values)
        self.headings = {
            key: heading.replace("*", "".join(found.groups()))
            for pattern, heading in columns.items()
            for key in keys
            if (found := _matched(pattern, key))
            and any(values.get(key) is not None for values in self._values.values())
        }

    def groups(self) -> list[dict[str, Any]]:
        return [
            {
                "label": label,
                "settings": condition_of(runs[0]),
                "runs": [str(run.path) for run in runs],
                "seeds": [run.seed for run in runs],
                "n": len(runs),
                "skipped_runs": [str(run.path) for run in self._asked[label] if run not in runs],
                "measures": {key: self._summary(runs, key) for key in self.headings},
            }
            for label, runs in self._groups.items()
        ]

    def row(self, run: Run) -> dict[str, Any]:
        return {key: self._values[run].get(key) for key in self.headings}

    def numbers(self, label: str, key: str) -> dict[Run, float]:
        """Of the runs in a group that have one."""
        values = {run: self._values[run].get(key) for run in self._groups.get(label, [])}
        return {
            run: float(value)
            for run, value in values.items()
            if isinstance(value, int | float) and not pd.isna(value)
        }

    @property
    def legend(self) -> str:
        """The meaning of each heading and value in the tables that has one."""
        cells = [value for run in self._values for value in self.row(run).values()]
        shown = {*self.headings.values(), *(cell for cell in cells if isinstance(cell, str))}
        return " ".join(
            f"“{term.replace('*', '…')}”: {meaning}."
            for term, meaning in self._terms.items()
            if any(_matched(term, text) for text in shown)
        )

    def run_table(self, names: Mapping[Run, str] | None = None, caption: str = "") -> Table:
        names = names or run_names(list(self._values))
        rows = [
            {"Run": names[run], "Seed": run.seed}
            | {heading: values.get(key) for key, heading in self.headings.items()}
            for run, values in self._values.items()
        ]
        frame = pd.DataFrame(rows, dtype=object)
        is_long = len(rows) > MOST_ROWS_UNFOLDED
        return Table("runs", "Every run", caption, frame, folded=is_long, written=self.written)

    def group_table(self) -> Table:
        shown, numbers = [], []
        for group in self.groups():
            cells = {"Condition": group["label"], "Runs": group["n"]}
            figures = dict(cells)
            for key, heading in self.headings.items():
                cells[heading] = self._cell(group["measures"][key], group["n"])
                figures |= _figures(heading, group["measures"][key])
            shown.append(cells)
            numbers.append(figures)
        caption = f"{HOW_TO_READ_GROUPS} {self.legend}".strip()
        frame = pd.DataFrame(shown)
        return Table("groups", "Over seeds", caption, frame, numbers=pd.DataFrame(numbers))

    def _summary(self, runs: Sequence[Run], key: str) -> dict[str, Any]:
        values = [self._values[run].get(key) for run in runs]
        return summarise(values, self._estimator(key, self._values[runs[0]]))

    def _estimator(
        self, key: str, figures: Mapping[str, Any]
    ) -> Callable[[Sequence[float]], Estimate]:
        """Only a share's interval is cut at 1: other numbers may just happen to lie below it."""
        if not self._are_scores:
            return Estimate.of
        measure = figures.get(f"{key.rpartition('.')[0]}.measure", key)
        return Estimate.of_bits if measure.endswith("surprisal") else Estimate.of_scores

    def _cell(self, summary: Mapping[str, Any], runs: int) -> str:
        if "counts" in summary:
            return _tally(summary["counts"])
        estimate = estimate_in(summary)
        cell = estimate.text(self.written)
        if 0 < estimate.n < runs:
            cell += f", from {counted(estimate.n, 'run')}"
        perfect = round(summary["perfect"] * estimate.n)
        if self._are_scores and 0 < perfect < estimate.n:  # a mean would hide that
            cell += f"; {decimal(1)} in {perfect} of {estimate.n} runs"
        return cell


def estimate_in(figures: Mapping[str, Any]) -> Estimate:
    return Estimate(*(figures[key] for key in ESTIMATE_KEYS))


def _matched(pattern: str, text: str) -> re.Match[str] | None:
    """`*` stands for any name."""
    return re.fullmatch(re.escape(pattern).replace(r"\*", "(.+)"), text)


def _tally(counts: Mapping[str, int]) -> str:
    if len(counts) == 1:
        (value,) = counts
        return value
    tallies = []
    for value, count in counts.items():
        runs = f" ({counted(count, 'run')})".replace(" ", "\N{NO-BREAK SPACE}")
        tallies.append(("no value" if value == words(None) else value) + runs)
    return ", ".join(tallies)


def _figures(heading: str, summary: Mapping[str, Any]) -> dict[str, Any]:
    """A cell's numbers, each with a column of its own."""
    if "counts" in summary:
        return {f"Runs with {heading}: {value}": n for value, n in summary["counts"].items()}
    return {f"{heading} {key}": summary[key] for key in (*ESTIMATE_KEYS, "perfect")}
