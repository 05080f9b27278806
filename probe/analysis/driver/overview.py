"""Tables and figures over runs: a row for each, a mean for each group, and differences."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.driver.groups import condition_of, contrasts, grouped, run_names
from probe.results import figures
from probe.results.document import flattened
from probe.results.parts import Chart, Table
from probe.results.statistics import Estimate, difference, pair_up, summarise, unpaired_difference
from probe.runs.run import Run

MOST_ROWS_UNFOLDED = 12


class Overview:
    """`among` is all the runs that were asked about, so that skipping some changes no label."""

    def __init__(
        self,
        summaries: Mapping[Run, Mapping[str, Any]],
        columns: Mapping[str, str],
        among: Sequence[Run] = (),
        are_scores: bool = True,
    ) -> None:
        self._are_scores = are_scores
        self._values = {run: flattened(summary) for run, summary in summaries.items()}
        self._among = among or list(summaries)
        self._asked = grouped(self._among)
        kept = {label: [r for r in runs if r in summaries] for label, runs in self._asked.items()}
        self._groups = {label: runs for label, runs in kept.items() if runs}
        keys = dict.fromkeys(key for values in self._values.values() for key in values)
        self.headings = {
            key: heading.replace("*", "".join(found.groups()))
            for pattern, heading in columns.items()
            for key in keys
            if (found := re.fullmatch(re.escape(pattern).replace(r"\*", "(.+)"), key))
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
                "measures": {
                    key: summarise(self._column(runs, key), self._are_scores)
                    for key in self.headings
                },
            }
            for label, runs in self._groups.items()
        ]

    def row(self, run: Run) -> dict[str, Any]:
        return {key: self._values[run].get(key) for key in self.headings}

    def run_table(self, names: Mapping[Run, str] | None = None) -> Table:
        names = names or run_names(list(self._values))
        rows = [
            {"Run": names[run], "Seed": run.seed}
            | {h: values.get(k) for k, h in self.headings.items()}
            for run, values in self._values.items()
        ]
        frame = pd.DataFrame(rows, dtype=object)
        return Table("runs", "Every run", "", frame, folded=len(rows) > MOST_ROWS_UNFOLDED)

    def group_table(self) -> Table:
        rows = [
            {"Condition": group["label"], "Runs": group["n"]}
            | {heading: _cell(group["measures"][key]) for key, heading in self.headings.items()}
            for group in self.groups()
        ]
        caption = "Means over seeds with 95% intervals, and counts of runs."
        return Table("groups", "Over seeds", caption, pd.DataFrame(rows))

    def differences(self, setting: str) -> list[dict[str, Any]]:
        return [
            {"setting": setting, "measure": heading, "baseline": first, "condition": second}
            | _difference(self._numbers(first, key), self._numbers(second, key))
            for first, second in contrasts(self._among, setting)
            for key, heading in self.headings.items()
            if self._numbers(first, key) and self._numbers(second, key)
        ]

    def _column(self, runs: Sequence[Run], key: str) -> list[Any]:
        return [self._values[run].get(key) for run in runs]

    def _numbers(self, label: str, key: str) -> dict[Run, float]:
        values = {run: self._values[run].get(key) for run in self._groups.get(label, [])}
        return {r: float(v) for r, v in values.items() if isinstance(v, int | float) and v == v}


def _difference(first: Mapping[Run, float], second: Mapping[Run, float]) -> dict[str, Any]:
    """Imported runs all have seed 0 unless they were given another, and then do not pair up."""
    sides = first, second
    if paired := pair_up(*([run.seed for run in side] for side in sides)):
        estimate = difference(*({run.seed: value for run, value in s.items()} for s in sides))
    else:
        estimate = unpaired_difference(list(first.values()), list(second.values()))
    return asdict(estimate) | {
        "paired": paired,
        "baseline_runs": estimate.n if paired else len(first),
        "condition_runs": estimate.n if paired else len(second),
    }


def _cell(summary: Mapping[str, Any]) -> str:
    if "counts" in summary:
        return ", ".join(
            f"{value}\N{NO-BREAK SPACE}×{count}" for value, count in summary["counts"].items()
        )
    estimate = Estimate(*(summary[key] for key in ("mean", "low", "high", "n")))
    perfect = round(summary["perfect"] * estimate.n)
    return f"{estimate}; {perfect} at 1" if 0 < perfect < estimate.n else str(estimate)


def seeds_chart(name: str, title: str, axis: str, groups: Mapping[str, Sequence[float]]) -> Chart:
    """Every seed as a dot, with each group's mean and interval."""

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for row, values in enumerate(groups.values()):
            spread = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
            axes.plot(values, row + spread, "o", color=figures.NETWORK, alpha=0.6, clip_on=False)
            mean = Estimate.of_scores(values)
            axes.plot([mean.low, mean.high], [row + 0.32] * 2, color=figures.INK)
            axes.plot(mean.mean, row + 0.32, "D", color=figures.INK, clip_on=False)
        axes.set_yticks(range(len(groups)), list(groups))
        axes.set(xlim=(-0.02, 1.02), ylim=(len(groups) - 0.4, -0.5), xlabel=axis)

    caption = "A dot for each seed; the diamond and line are the mean and its 95% interval."
    return Chart(name, title, caption, draw, (6.4, 0.8 + 0.6 * len(groups)))
