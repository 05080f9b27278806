"""The tables of a study's report: in words for the reader, and as numbers for export."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from probe.results.figures import natural
from probe.results.parts import Table
from probe.results.rounding import on_any_scale
from probe.results.wording import joined
from probe.sweeps.answers import Answer
from probe.sweeps.cells import TableCell, by_row
from probe.sweeps.claims import Claim
from probe.sweeps.layout import StudyTable, crossed
from probe.sweeps.naming import ROW, capitalised, settings_in_words

MOST_COUNTED = 12
"""A column with more values than this is no verdict, and the rest count only under “All runs”."""


def of_cells(table: StudyTable, cells: Sequence[TableCell]) -> Table:
    heads = [capitalised(settings_in_words(column)) or "Mean" for column in crossed(table.columns)]
    rows = by_row(table, cells)
    texts = [
        [capitalised(label or own[0].measure_name), *map(str, own)] for label, own in rows if own
    ]
    numbers = [
        _located(address, _numbers(cell))
        for address, cell in zip(table.addresses(), cells, strict=True)
    ]
    measures = joined(dict.fromkeys(cell.measure_name for cell in cells)) if cells else "nothing"
    return Table(
        f"table-{table.name}",
        "",
        f"Each entry has the {measures}. {table.note}".strip(),
        pd.DataFrame(texts, columns=["", *heads]),
        numbers=_without_empty_columns(pd.DataFrame(numbers)),
    )


def of_answers(name: str, title: str, caption: str, answers: Sequence[Answer]) -> Table:
    texts, numbers = [], []
    for answer in answers:
        row: dict[str, Any] = {"Setting": capitalised(answer.name or answer.cell.name)}
        figures = _numbers(answer.cell)
        if answer.base is None:
            row["Mean"] = _mean(answer)
        else:
            shown = {"From": answer.base.estimate, "To": answer.estimate, "Change": answer.change}
            row |= {head: estimate.text(answer.written) for head, estimate in shown.items()}
            row["n"] = answer.change.n
            figures["base_mean"] = answer.base.estimate.mean
            figures |= {f"change_{key}": value for key, value in asdict(answer.change).items()}
        texts.append(row | {"Answer": answer.reply})
        numbers.append(_located(answer.setting, figures | {"answer": answer.reply}))
    exported = _without_empty_columns(pd.DataFrame(numbers))
    return Table(name, title, caption, pd.DataFrame(texts), numbers=exported)


def _mean(answer: Answer) -> str:
    if answer.is_on_published or not answer.has_values:
        return str(answer.cell)
    return f"{answer.estimate.text(answer.written)} {answer.cell.size_in_words}"


def of_differences(table: StudyTable, claim: Claim, answers: Sequence[Answer]) -> Table:
    base = settings_in_words({name: values[0] for name, values in (claim.contrast or {}).items()})
    caption = f"The answer is to the question: is there a difference from {base}?"
    return of_answers(f"differences-{table.name}", f"Differences from {base}", caption, answers)


def of_beside(table: StudyTable, cells: Sequence[TableCell], beside_name: str) -> Table:
    everywhere = Counter(value for cell in cells for value in cell.beside.values())
    values = sorted(dict(everywhere.most_common(MOST_COUNTED)), key=natural)
    # Rows that measure the same runs in several ways would each repeat the counts.
    distinct = {tuple(cell.beside): cell for cell in reversed(cells) if cell.beside}
    rows = []
    for cell in (cell for cell in cells if distinct.get(tuple(cell.beside)) is cell):
        counts = Counter(cell.beside.values())
        name = cell.name if len(distinct) > 1 else "runs"
        row = [capitalised(name), *(counts[value] for value in values)]
        rows.append([*row, len(cell.plans)])
    frame = pd.DataFrame(rows, columns=["", *values, "All runs"])
    title = f"The number of runs with each {beside_name}"
    return Table(f"beside-{table.name}", title, "", frame)


def of_every_run(
    results: Sequence[Mapping[str, str]], settings: Sequence[str], measures: Sequence[str]
) -> Table:
    """Settings are shown as they were given: rounded, a decay of 0.009 would read as 0.01."""
    texts = pd.DataFrame(results, columns=list(dict.fromkeys([*settings, *measures]))).fillna("")
    numbers = texts.apply(_as_numbers)
    shown = numbers.assign(**{name: texts[name] for name in settings})
    return Table("runs", "Every run", "", shown, folded=True, numbers=numbers, written=on_any_scale)


def _as_numbers(texts: pd.Series) -> pd.Series:
    """If that is what they all are, and no two of them would become one."""
    given = texts[texts != ""]
    numbers = pd.to_numeric(given, errors="coerce")
    if numbers.isna().any() or numbers.nunique() < given.nunique():
        return texts
    return numbers.astype(object).reindex(texts.index)


def _located(address: Mapping[str, Any], figures: dict[str, Any]) -> dict[str, Any]:
    """A user's task may have a setting with a figure's name, such as `n`."""
    settings = {
        f"setting_{name}" if name in figures else name: value
        for name, value in address.items()
        if name != ROW or value
    }
    return settings | figures


def _numbers(cell: TableCell) -> dict[str, Any]:
    figures = {"measure": cell.measure} | asdict(cell.estimate)
    if cell.is_by_split:
        figures |= {"spread_low": cell.spread.low, "spread_high": cell.spread.high}
    return figures | {"published": cell.published, "standing": cell.standing}


def _without_empty_columns(frame: pd.DataFrame) -> pd.DataFrame:
    optional = [name for name in ("published", "standing") if name in frame]
    return frame.drop(columns=[name for name in optional if frame[name].isna().all()])
