"""A study's report, made from its two CSVs alone."""

from collections.abc import Sequence

import pandas as pd

from probe.errors import listing
from probe.results.document import Chapter, Document
from probe.results.parts import Part, Section, Table
from probe.results.statistics import counted, difference
from probe.runs.manifest import library_versions
from probe.sweeps import charts
from probe.sweeps.cells import CLOSE, Cell, Results, fill
from probe.sweeps.findings import agreement, table_finding
from probe.sweeps.ledger import Ledger, read_rows
from probe.sweeps.study import Study, StudyTable, crossed, describe

MOST_FINDINGS = 12
METHOD = (
    "Each cell gives the mean over seeds, its 95% t interval and the number of seeds; where a "
    "cell pools conditions, each seed counts once. A share of runs with one run a seed has an "
    "exact binomial interval. Differences are paired by seed. Every setting of every run is in "
    "results.csv. A published figure is shown only beside runs of the unchanged paper recipe. It "
    f"differs if it is over {CLOSE} from our mean and outside our interval or, where all seeds "
    "gave the same, outside what so many seeds can rule out. That is no test, as the published "
    "figure has an error of its own."
)


def study_document(study: Study, ledger: Ledger, command: str) -> Document:
    rows = list(read_rows(ledger.results))
    results = {row["key"]: row for row in rows if row["status"] == "ok"}
    filled = [(table, fill(study, table, results)) for table in study.tables]
    sections = [_section(table, cells, ledger) for table, cells in filled]
    every = [cell for _, cells in filled for row in cells for cell in row]
    plans = {plan.key: plan for cell in every for plan in cell.plans}
    findings = [summary] if (summary := agreement(every)) else _headlines(sections)
    if study.analyses and plans:
        sections.append(_every_run(study, {key: results[key] for key in plans}))
    planned = {plan.key for plan in study.plans()}
    findings.append(f"{len(planned & results.keys()):,} of {len(planned):,} runs are done.")
    if failures := [row for row in rows if row["status"] != "ok"]:
        findings.append(f"{counted(len(failures), 'run')} failed, and no mean includes them.")
        frame = pd.DataFrame(failures)[["key", "seed", "overrides", "error"]]
        sections.append(Section("Failed runs", "", [Table("failed", "Failed runs", "", frame)]))
    cited = {plan.description.citation for plan in plans.values()}
    title = study.title or study.name
    return Document(
        title,
        f"study {study.name}",
        [Chapter("sweep", title, findings, sections, f"{study.note} {METHOD}".strip())],
        command,
        library_versions(),
        references=sorted(filter(None, cited)),
    )


def _headlines(sections: Sequence[Section]) -> list[str]:
    found = [section for section in sections if section.finding][:MOST_FINDINGS]
    if len(sections) == 1:
        return [section.finding for section in found]
    return [f"{each.title}{'.' * (not each.title.endswith('?'))} {each.finding}" for each in found]


def _section(table: StudyTable, cells: list[list[Cell]], ledger: Ledger) -> Section:
    labels = [row.label or row.measure for row in table.all_rows()]
    columns = crossed(table.columns)
    heads, corner = [describe(column) or "value" for column in columns], ""
    if len(table.columns) > 1:  # named once, or the table would not fit the page
        heads = [", ".join(map(str, column.values())) for column in columns]
        corner = ", ".join(table.columns)
    frame = pd.DataFrame([list(map(str, row)) for row in cells], labels, heads)
    measures = listing(dict.fromkeys(row.measure for row in table.rows))
    caption = f"{table.note} Measure: {measures}.".strip()
    if table.beside:
        caption += f" In brackets: {table.beside}, with the number of runs."
    parts: list[Part] = [
        Table(f"table-{table.name}", "", caption, frame.rename_axis(corner).reset_index())
    ]
    every = [cell for row in cells for cell in row]
    if any(cell.values for cell in every):
        if table.figure == "antecedents":
            parts += charts.antecedent_curves(table, every[0], ledger)
        elif table.figure != "none":
            parts.append(charts.panels(table, labels, cells))
        if table.compare:
            parts.append(_differences(table, labels, cells))
    return Section(table.title or table.name, table_finding(table, cells), parts)


def _differences(table: StudyTable, labels: Sequence[str], cells: list[list[Cell]]) -> Table:
    columns = crossed(table.columns)
    first = {table.compare: columns[0][table.compare]}
    pairs = [
        (at, columns.index(column | first))
        for at, column in enumerate(columns)
        if column | first != column
    ]
    frame = pd.DataFrame(
        [
            [str(difference(row[base].values, row[at].values)) for at, base in pairs]
            for row in cells
        ],
        labels,
        [describe(columns[at]) for at, _ in pairs],
    )
    title, caption = f"Differences from {describe(first)}", "Paired by seed, with 95% intervals."
    return Table(f"differences-{table.name}", title, caption, frame.rename_axis("").reset_index())


def _every_run(study: Study, results: Results) -> Section:
    """The settings that vary, and what the analyses found."""
    frame = pd.DataFrame(list(results.values())).fillna("")
    prefixes = ("accuracy_test", *(f"{question.name}_" for question in study.analyses))
    settings = study.setting_names
    varied = [name for name in frame if name in settings and frame[name].nunique() > 1]
    frame = frame[[*varied, *(name for name in frame if name.startswith(prefixes))]]
    return Section("The analyses", "", [Table("runs", "Every run", "", frame, folded=True)])
