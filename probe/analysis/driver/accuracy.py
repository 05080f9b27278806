"""The chapter that opens a whole report: how often each network is right."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from probe.analysis.driver.groups import grouped
from probe.analysis.driver.overview import Overview, estimate_in
from probe.analysis.tools.phrases import interval_of
from probe.results.document import Chapter
from probe.results.parts import Section, Table
from probe.results.rounding import decimal
from probe.results.wording import joined
from probe.runs.run import Run

METHOD = "An answer was counted right only if every token was."


def accuracy_overview(runs: Sequence[Run]) -> Overview:
    summaries = {run: {"accuracy": run.accuracy, "scores": run.scores} for run in runs}
    return Overview(summaries, {"accuracy.*": "* accuracy", "scores.*": "*"})


def accuracy_chapter(runs: Sequence[Run], overview: Overview) -> Chapter:
    conditions, groups = grouped(runs), overview.groups()
    findings = []
    for group in groups:
        own = conditions[group["label"]]
        group["counts"] = _total_counts(own)
        label = f"{group['label']}: " if len(groups) > 1 else ""
        findings.append(label + _finding(group))
    tables = [overview.run_table()]
    if len(runs) > 1:
        tables.insert(0, overview.group_table())
    sections = [Section("Accuracy", "", [_with_plain_headings(table) for table in tables])]
    return Chapter("accuracy", "How often is it right?", findings, sections, METHOD, groups=groups)


def _total_counts(runs: Sequence[Run]) -> dict[str, list[int]]:
    """Right answers and examples, for each split that all have. A language model has none."""
    shared = [split for split in runs[0].counts if all(split in run.counts for run in runs)]
    by_split = {split: [run.counts[split] for run in runs] for split in shared}
    return {split: list(map(sum, zip(*each, strict=True))) for split, each in by_split.items()}


def _finding(group: Mapping[str, Any]) -> str:
    counts, measures = group["counts"], group["measures"]
    opening = "Its" if group["n"] == 1 else f"Over {group['n']} runs, the mean"
    if not counts:
        keys = [key for key in measures if key.endswith("_surprisal") and "mean" in measures[key]]
        splits = {key.removeprefix("scores.").removesuffix("_surprisal"): key for key in keys}
        return f"{opening} surprisal, in bits a token, is {_means(measures, splits)}."
    if group["n"] > 1:
        splits = {split: f"accuracy.{split}" for split in counts}
        return f"{opening} accuracy is {_means(measures, splits)}."
    scores = (f"{right:,} of {size:,} {split} inputs" for split, (right, size) in counts.items())
    return f"The network is right on {joined(scores)}."


def _means(measures: Mapping[str, Any], keys: Mapping[str, str]) -> str:
    estimates = {split: estimate_in(measures[key]) for split, key in keys.items()}
    return joined(
        f"{decimal(estimate.mean)} on {split} inputs{interval_of(estimate)}"
        for split, estimate in estimates.items()
    )


def _with_plain_headings(table: Table) -> Table:
    return replace(table, frame=table.frame.rename(columns=lambda name: name.replace("_", " ")))
