"""A study's report, made from its two CSVs alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from probe.results.document import Chapter, Document
from probe.results.parts import Part, Section, Table
from probe.results.wording import counted, joined
from probe.runs.manifest import library_versions
from probe.sweeps import caveats, charts, findings, frames
from probe.sweeps.answers import FEWEST_SEEDS_FOR_NO_EFFECT, Answer, answers_to
from probe.sweeps.cells import FEWEST_SEEDS, Results, TableCell, by_row, fill
from probe.sweeps.claims import Claim, comparison_in
from probe.sweeps.evidence import TIED_SPREAD
from probe.sweeps.findings import Finding
from probe.sweeps.layout import StudyTable
from probe.sweeps.ledger import Ledger, read_rows, without_stale_figures
from probe.sweeps.naming import measure_in_words
from probe.sweeps.published import CLOSE, NARROW
from probe.sweeps.selections import Script, Selection, selections_of, unbroken_runs
from probe.sweeps.study import Study

MOST_FINDINGS = 12
BY_SEED = (
    "Each entry gives the mean over seeds, its 95% t interval and the number of seeds (n); where "
    "it pools conditions, each seed counts once. A share of runs has a binomial interval, "
    "with each seed as one trial."
)
BY_SPLIT = (
    "Every {} seeds share a split of the data, and give one mean. Each entry gives the mean of "
    "those, the 95% prediction interval for the mean on one more split, and the number of splits "
    "(n). An answer about a bar or a difference has the interval of the mean instead. Where the "
    "rest of this speaks of seeds, read splits. A published figure that lies beyond every split's "
    "mean is at best not ruled out, unless it is close to the mean of all."
)
ANSWERS = (
    "Each answer is for one setting. It is yes or no only where a test at the level of a 95% "
    "interval decides it, after Holm's correction for the number of settings in the question, so "
    "an interval that only just clears the bar may still get “cannot tell”. Differences are "
    "paired by seed, or Welch's where the two sides' seeds are not the same. An answer needs "
    f"{FEWEST_SEEDS} seeds, and ruling out a difference needs {FEWEST_SEEDS_FOR_NO_EFFECT}. Where "
    "runs succeed or fail outright, so few often all do the same, and an answer is then false far "
    "more often than one time in twenty. Differences that are all equal are tested as if they "
    f"varied by {TIED_SPREAD:.0%} of the measure's scale."
)
PUBLISHED = (
    "A published figure is shown only beside runs of the unchanged paper recipe. It agrees if our "
    f"interval is no wider than {NARROW}, and it lies inside that or within {CLOSE} of our mean; "
    "for a measure that is no share, both are parts of the published figure. It differs if "
    "it is further off and outside our interval or, where all seeds gave the same, outside what "
    "so many seeds can rule out. That is no test, as the published figure has an error of its own. "
    "Where runs succeed or fail outright, a few seeds often all miss one outcome, and a figure may "
    "then differ for that reason alone."
)
REPEATING = (
    "Every setting of every run is in results.csv. Another kind of CPU rounds differently, and "
    "may train another network from the same seed."
)


@dataclass(frozen=True)
class FilledTable:
    table: StudyTable
    cells: Sequence[TableCell]
    beside_name: str

    @property
    def title(self) -> str:
        return self.table.title or self.table.name

    @cached_property
    def comparison(self) -> tuple[Claim, list[Answer]] | None:
        claim = comparison_in(self.table)
        return (claim, answers_to(claim, self.table, self.cells)) if claim else None

    @cached_property
    def found(self) -> list[Finding]:
        """But for its published figures, which the report's opening counts for all tables."""
        has_published = any(cell.standing for cell in self.cells)
        found = [None if has_published else findings.of_range(self.cells)]
        if self.comparison:
            found.insert(0, findings.of_comparison(*self.comparison))
        if self.table.beside:
            found.append(findings.of_the_perfect(self.cells, self.beside_name))
        return [finding for finding in found if finding]

    def section(self, ledger: Ledger) -> Section:
        table, cells = self.table, self.cells
        parts: list[Part] = [frames.of_cells(table, cells)]
        if any(cell.values for cell in cells):
            if table.figure == "antecedents":
                parts += charts.antecedent_curves(table, cells, ledger)
            elif table.figure != "none":
                parts += charts.panels(table, by_row(table, cells))
            if self.comparison:
                parts.append(frames.of_differences(table, *self.comparison))
        if any(cell.beside for cell in cells):
            parts.append(frames.of_beside(table, cells, self.beside_name))
        found = filter(None, [*self.found, findings.of_agreement(cells)])
        return Section(self.title, " ".join(finding.text for finding in found), parts)


def study_document(study: Study, ledger: Ledger, command: str, script: Script) -> Document:
    rows = _own_rows(study, ledger)
    results = {row["key"]: row for row in rows if row["status"] == "ok"}
    filled = {
        table.name: FilledTable(
            table, fill(study, table, results), measure_in_words(table.beside, study.measures)
        )
        for table in study.tables
    }
    cells = [cell for each in filled.values() for cell in each.cells]
    plans = {plan.key: plan for cell in cells for plan in cell.plans}
    failures = [row for row in rows if row["status"] != "ok"]

    if study.claims:
        found, sections = _answers(study, filled, results)
    else:
        found = _table_by_table(list(filled.values())) + caveats.on_measures(cells, results)
        sections = []
    if agreement := findings.of_agreement(cells):
        found.append(agreement)
    found += caveats.on_progress(
        planned={plan.key for plan in study.plans()},
        done=set(results),
        analysed=ledger.finished(study.analyses),
        used=set(plans),
        failed=len(failures),
    )

    sections += [each.section(ledger) for each in filled.values()]
    if study.analyses and plans:
        sections.append(_every_run(study, [results[key] for key in plans]))
    if failures:
        frame = pd.DataFrame(failures)[["key", "seed", "overrides", "error"]]
        sections.append(Section("Failed runs", "", [Table("failed", "Failed runs", "", frame)]))

    title = study.title or study.name
    chapter = Chapter(
        analysis="sweep",
        title=title,
        findings=[finding.text for finding in found],
        sections=sections,
        method=_method(study, cells),
        answers=[{"finding": finding.text, **finding.figures} for finding in found],
    )
    return Document(
        title=title,
        subject=f"study {study.name}",
        chapters=[chapter],
        command=command,
        reproduction=_reproduction(study, rows, set(plans), script),
        versions=library_versions(),
        references=sorted(filter(None, {plan.description.citation for plan in plans.values()})),
    )


def _own_rows(study: Study, ledger: Ledger) -> list[dict[str, str]]:
    """The file also keeps the rows of other grids, and of code that has since been edited."""
    rows = list(read_rows(ledger.results))
    keys = study.keys_at(sorted({int(row["seed"]) for row in rows}))
    own = {key for each in keys.values() for key in each}
    return [without_stale_figures(row, study.analyses) for row in rows if row["key"] in own]


def _answers(
    study: Study, filled: Mapping[str, FilledTable], results: Results
) -> tuple[list[Finding], list[Section]]:
    found, tables, every = [], [], []
    for number, claim in enumerate(study.claims, 1):
        source = filled[claim.table]
        answers = answers_to(claim, source.table, source.cells)
        every += answers
        found.append(findings.of_claim(claim, answers))
        caption = f"{findings.rule_of(claim, answers)}. From “{source.title}”."
        tables.append(frames.of_answers(f"answer-{number}", claim.question, caption, answers))
    asked = [cell for answer in every for cell in answer.cells]
    found += caveats.on_measures(asked, results) + caveats.on_few_seeds(every)
    return found, [Section("The answers, setting by setting", "", tables)]


def _table_by_table(tables: Sequence[FilledTable]) -> list[Finding]:
    if len(tables) == 1:
        return tables[0].found
    found = []
    for each in [each for each in tables if each.found][:MOST_FINDINGS]:
        title = each.title if each.title.endswith("?") else f"{each.title}."
        found.append(replace(each.found[0], text=f"{title} {each.found[0].text}"))
    return found


def _reproduction(
    study: Study, rows: Sequence[Mapping[str, str]], used: set[str], script: Script
) -> list[str]:
    done, seeds = {row["key"] for row in rows}, {int(row["seed"]) for row in rows}
    unbroken = unbroken_runs(study, done, seeds)
    notes = []
    if not study.is_built_in:
        notes.append(
            "# This needs your study as you gave it, with any files and objects that it names."
        )
    if left_out := len(used.difference(*unbroken.values())):
        notes.append(
            f"# It leaves out {counted(left_out, 'run')} that the means include: those whose seed "
            "comes after a gap, or is not in the study's list."
        )
    devices = {row.get("device") or "cpu" for row in rows if row["key"] in used}
    if others := devices - {study.settings.get("device", "cpu")}:
        notes.append(f"# Some runs were trained on another device: {joined(sorted(others))}.")
    return [*notes, *script(selections_of(study, unbroken) or [Selection()])]


def _method(study: Study, cells: Sequence[TableCell]) -> str:
    paragraphs = [study.note]
    paragraphs.append(BY_SPLIT.format(study.seeds_per_split) if study.seeds_per_split else BY_SEED)
    if study.claims or any(map(comparison_in, study.tables)):
        paragraphs.append(ANSWERS)
    if any(cell.published is not None for cell in cells):
        paragraphs.append(PUBLISHED)
    return " ".join([*paragraphs, REPEATING]).strip()


def _every_run(study: Study, rows: Sequence[Mapping[str, str]]) -> Section:
    """The settings that vary, and what the analyses found."""
    settings = study.setting_names
    prefixes = ("accuracy_test", *(f"{analysis.name}_" for analysis in study.analyses))
    varied = [name for name in rows[0] if name in settings and len({r[name] for r in rows}) > 1]
    measured = [name for name in rows[0] if name.startswith(prefixes)]
    return Section("The analyses", "", [frames.of_every_run(rows, varied, measured)])
