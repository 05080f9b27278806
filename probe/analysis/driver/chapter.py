"""What one analysis found in some runs, as a chapter."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from probe.analysis.driver.groups import copies_among, grouped, run_names
from probe.analysis.driver.measuring import Measured, rows_of
from probe.errors import listing
from probe.results.document import Chapter
from probe.results.parts import Part, Section
from probe.results.wording import counted
from probe.runs.run import Run

MOST_CONDITIONS_AT_LENGTH = 2


def chapter_of(measured: Measured, details: int) -> Chapter:
    analysis, conditions = measured.analysis, grouped(measured.runs)
    briefly = len(conditions) > MOST_CONDITIONS_AT_LENGTH
    findings = [
        _opened(f"{label}: " if len(conditions) > 1 else "", _finding(measured, runs, briefly))
        for label, runs in conditions.items()
    ]
    if len(measured.runs) == 1:
        sections = [_only_section(measured, in_full=details > 0)]
    else:
        sections = _sections(measured, conditions, details)
    return Chapter(
        analysis=analysis.name,
        title=analysis.question,
        findings=findings,
        sections=sections,
        method=analysis.method(measured.options),
        references=analysis.works_cited(measured.options),
        runs=rows_of(measured),
        groups=measured.overview.groups(),
    )


def _opened(opening: str, finding: str) -> str:
    """Each paragraph says what it is about, or it could be taken for the next condition's."""
    return "\n".join(opening + paragraph for paragraph in finding.split("\n"))


def _only_section(measured: Measured, in_full: bool) -> Section:
    (run,), analysis, overview = measured.runs, measured.analysis, measured.overview
    table = replace(overview.run_table(caption=overview.legend), title="In figures", folded=True)
    if not in_full:
        return Section(run.name, "", [table], _warnings(run))
    found = measured.measures[run]
    parts = [*analysis.parts(found), table]
    return Section(run.name, analysis.in_words([found]), parts, _warnings(run))


def _sections(
    measured: Measured, conditions: Mapping[str, Sequence[Run]], details: int
) -> list[Section]:
    """A summary, and then some of the runs in full."""
    analysis, measures, overview = measured.analysis, measured.measures, measured.overview
    names = run_names(measured.runs)
    groups = {label: [r for r in runs if r in measures] for label, runs in conditions.items()}
    by_group = {label: [measures[run] for run in runs] for label, runs in groups.items() if runs}
    # The first seeds of each condition in turn, so that no run is shown for how it came out.
    in_turn = [run for turn in zip_longest(*groups.values()) for run in turn if run]
    shown = [run for run in measures if run in in_turn[:details]]
    summary = [overview.group_table(), *analysis.across(by_group), overview.run_table(names)]
    in_full = [
        Section(
            title=_with_seed(names[run], run.seed),
            finding=analysis.in_words([measures[run]]),
            parts=_prefixed(analysis.parts(measures[run]), names[run]),
            notes=_warnings(run),
        )
        for run in shown
    ]
    return [Section("Summary", "", summary, _notes(measured, names, shown)), *in_full]


def _with_seed(name: str, seed: int) -> str:
    return name if name.endswith(f"seed{seed}") else f"{name} (seed {seed})"


def _notes(measured: Measured, names: Mapping[Run, str], shown: Sequence[Run]) -> list[str]:
    notes = [f"{names[run]} was skipped: {why}." for run, why in measured.refusals.items()]
    not_shown = [run for run in measured.measures if run not in shown]
    notes += [f"{names[run]}: {warning}" for run in not_shown for warning in _warnings(run)]
    notes += [
        f"{names[run]} is a copy of another run, so findings and means leave it out."
        for run in copies_among(measured.runs)
    ]
    if shown and not_shown:
        notes.append(
            f"The first {len(shown)} of {len(measured.measures)} runs are shown in full below; "
            "--details shows more."
        )
    return notes


def _finding(measured: Measured, runs: Sequence[Run], briefly: bool) -> str:
    """Of one condition. What was skipped comes first, or the rest would read as about all."""
    found = [measured.measures[run] for run in runs if run in measured.measures]
    refusals = [measured.refusals[run] for run in runs if run in measured.refusals]
    if not refusals:
        return measured.analysis.in_words(found, briefly)
    reasons = "; ".join(dict.fromkeys(refusals))
    skipped = f"{len(refusals)} of {counted(len(runs), 'run')} skipped: {reasons}."
    if not found:
        return skipped
    rest = "one" if len(found) == 1 else len(found)
    return f"{skipped} For the other {rest}: {measured.analysis.in_words(found, briefly)}"


def warnings_about(runs: Sequence[Run]) -> list[str]:
    """Each once, with the runs that it is about if there are several."""
    warned = defaultdict(list)
    for run, name in run_names(runs).items():
        for warning in _warnings(run):
            warned[warning].append(name)
    if len(runs) == 1:
        return list(warned)
    return [f"{listing(names, 4)}: {warning}" for warning, names in warned.items()]


def _warnings(run: Run) -> Sequence[str]:
    """They are about the final weights."""
    return run.manifest.warnings if run.epoch is None else ()


def _prefixed(parts: Sequence[Part], prefix: str) -> list[Part]:
    return [replace(part, name=f"{prefix}-{part.name}") for part in parts]
