"""`--compare`: the difference that one setting makes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from probe.analysis.driver.groups import condition_of, grouped
from probe.analysis.driver.overview import Overview, estimate_in
from probe.analysis.tools.phrases import interval_of
from probe.errors import ProbeError, unknown
from probe.hashes import digest
from probe.results.document import Chapter
from probe.results.parts import Section, Table
from probe.results.rounding import decimal
from probe.results.statistics import difference, pair_up, unpaired_difference, words
from probe.results.wording import counted
from probe.runs.run import Run

LEADING_MEASURES = ("test accuracy", "withheld accuracy", "test_surprisal")
METHOD = (
    "Conditions were compared by the mean difference between runs of the same seed, with a "
    "95% t interval; where fewer than two seeds were shared, or a condition had several runs "
    "of one seed, by the difference of the means of all runs, with Welch's interval."
)
Difference = Mapping[str, Any]
"""One measure in two conditions, as the JSON has it."""


def check_comparable(runs: Sequence[Run], setting: str) -> None:
    conditions = [condition_of(run) for run in runs]
    known = dict.fromkeys(name for condition in conditions for name in condition)
    if setting not in known:
        raise unknown("setting", setting, known)
    if not _contrasts(grouped(runs), setting):
        varied = [name for name in known if len({str(each.get(name)) for each in conditions}) > 1]
        raise ProbeError(
            f"No two of these runs differ in {setting} alone. They differ in: "
            f"{', '.join(varied) or 'nothing but the seed'}."
        )


def comparison_chapter(
    runs: Sequence[Run], overviews: Mapping[str, Overview], setting: str
) -> Chapter:
    groups = grouped(runs)
    rows = [
        {"analysis": name} | row
        for name, overview in overviews.items()
        for row in _differences(overview, groups, setting)
    ]
    scores = [row for row in rows if row["analysis"] == "accuracy"]
    leading = [row for row in scores if row["measure"] in LEADING_MEASURES] or scores
    has_one_baseline = len({row["baseline"] for row in leading}) == 1
    findings = [
        ("" if has_one_baseline else f"{row['baseline']}: ") + _finding(row) for row in leading
    ]
    sections = [Section("", "", [_table(rows, setting)])]
    title = f"What difference does {_spaced(setting)} make?"
    return Chapter("comparison", title, findings, sections, METHOD, groups=rows)


def _contrasts(groups: Mapping[str, Sequence[Run]], setting: str) -> list[tuple[str, str]]:
    """Pairs of groups that differ in `setting` alone, each against the first of its kind."""
    baselines: dict[str, str] = {}
    pairs = []
    for label, (run, *_) in groups.items():
        varied = {setting, f"{setting}_code"}
        if setting == "recipe":  # its name brings its settings along, but not the overrides
            varied |= run.manifest.recipe.keys() - run.manifest.overrides.keys()
        rest = digest({k: v for k, v in condition_of(run).items() if k not in varied})
        if baselines.setdefault(rest, label) != label:
            pairs.append((baselines[rest], label))
    return pairs


def _differences(
    overview: Overview, groups: Mapping[str, Sequence[Run]], setting: str
) -> Iterator[dict[str, Any]]:
    for baseline, condition in _contrasts(groups, setting):
        contrast = {
            "setting": setting,
            "baseline": baseline,
            "condition": condition,
            "baseline_value": condition_of(groups[baseline][0]).get(setting),
            "condition_value": condition_of(groups[condition][0]).get(setting),
        }
        for key, heading in overview.headings.items():
            first, second = overview.numbers(baseline, key), overview.numbers(condition, key)
            if first and second:
                yield {"measure": heading} | contrast | _estimated(first, second)


def _estimated(first: Mapping[Run, float], second: Mapping[Run, float]) -> dict[str, Any]:
    """Imported runs all have seed 0 unless they were given another, and then do not pair up."""
    if paired := pair_up([run.seed for run in first], [run.seed for run in second]):
        estimate = difference(_by_seed(first), _by_seed(second))
    else:
        estimate = unpaired_difference(list(first.values()), list(second.values()))
    return asdict(estimate) | {
        "paired": paired,
        "baseline_runs": estimate.n if paired else len(first),
        "condition_runs": estimate.n if paired else len(second),
    }


def _by_seed(values: Mapping[Run, float]) -> dict[int, float]:
    return {run.seed: value for run, value in values.items()}


def _finding(row: Difference) -> str:
    estimate, measure = estimate_in(row), _spaced(row["measure"])
    new, old = _value(row["condition_value"]), _value(row["baseline_value"])
    change = f"{_spaced(row['setting'])} {new} in place of {old}"
    if estimate.low > 0 or estimate.high < 0:
        answer = f"With {change}, {measure} is {'higher' if estimate.mean > 0 else 'lower'}"
        if estimate.low == estimate.high:  # an interval of no width shows nothing of other runs
            answer += " in these runs"
    elif estimate.low == estimate.high:
        answer = f"With {change}, {measure} is the same in these runs"
    else:
        answer = f"These runs cannot tell whether {change} changes {measure}"
    figure = decimal(estimate.mean) + interval_of(estimate)
    return f"{answer}: the difference is {figure}, {_compared(row)}."


def _table(rows: Sequence[Difference], setting: str) -> Table:
    cells = [
        {
            "Analysis": row["analysis"],
            "Measure": _spaced(row["measure"]) if row["analysis"] == "accuracy" else row["measure"],
            "Baseline": row["baseline"],
            "Condition": row["condition"],
            "Seeds": row["n"],
            "Difference": estimate_in(row),
            "Compared": _compared(row),
        }
        for row in rows
    ]
    caption = (
        "Condition minus baseline, with a 95% interval. Intervals are not corrected for the number "
        "of rows."
    )
    return Table("differences", f"The effect of {_spaced(setting)}", caption, pd.DataFrame(cells))


def _compared(row: Difference) -> str:
    if row["paired"]:
        return f"over {counted(row['n'], 'seed')}"
    return f"over {counted(row['condition_runs'], 'run')} against {row['baseline_runs']}, unpaired"


def _value(setting: Any) -> str:
    """As it was given, and never rounded."""
    if setting is None:
        return "unset"
    return words(setting) if isinstance(setting, bool) else str(setting)


def _spaced(name: str) -> str:
    return name.replace("_", " ")
