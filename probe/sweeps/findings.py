"""What a study's tables show, a sentence each."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from probe.results.statistics import counted, difference
from probe.sweeps.cells import CLOSE, Cell, tally
from probe.sweeps.study import StudyTable, crossed


def table_finding(table: StudyTable, cells: list[list[Cell]]) -> str:
    every = [cell for row in cells for cell in row]
    if len({cell.measure for cell in every}) != 1:
        return agreement(every)
    finding = agreement(every) or _effect(table, cells) or _range(every)
    return f"{finding} {_among_the_perfect(table, every)}".strip()


def _among_the_perfect(table: StudyTable, cells: Sequence[Cell]) -> str:
    if table.beside and any(c.plans for c in cells) and not any(c.beside for c in cells):
        return f"No run has a value of {table.beside}."
    perfect = {key: c.beside[key] for c in cells for key in c.perfect if key in c.beside}
    if not perfect:
        return ""
    runs = counted(len(perfect), "run")
    return f"In the {runs} with a score of 1, {table.beside} is: {tally(perfect.values())}."


def agreement(cells: Sequence[Cell]) -> str:
    """A figure that a paper prints in two tables counts once."""
    distinct = {(c.measure, *(plan.key for plan in c.plans)): c.standing for c in cells}
    counts = Counter(filter(None, distinct.values()))
    if not counts:
        return ""
    standings = {
        "close": f"{{}} within {CLOSE} of ours",
        "inside": "{} further off, but not ruled out by our seeds",
        "off": "{} differing from ours",
    }
    found = [text.format(counts[name]) for name, text in standings.items() if counts[name]]
    return f"Our runs can check {counted(counts.total(), 'published figure')}: {'; '.join(found)}."


def _effect(table: StudyTable, cells: list[list[Cell]]) -> str:
    """Of the compared setting, from the seeds that every cell has."""
    seeds = set.intersection(*(set(cell.values) for row in cells for cell in row))
    if not table.compare or len(seeds) < 2:
        return ""
    levels = [str(column[table.compare]) for column in crossed(table.columns)]

    def means(level: str) -> dict[int, float]:
        chosen = [
            cell for row in cells for cell, at in zip(row, levels, strict=True) if at == level
        ]
        return {seed: fmean(cell.values[seed] for cell in chosen) for seed in seeds}

    first, *others = dict.fromkeys(levels)
    changes = [f"by {difference(means(first), means(level))} at {level}" for level in others]
    return (
        f"Averaged over the table, {cells[0][0].measure} is {fmean(means(first).values()):.2f} at "
        f"{table.compare}={first}, and changes {'; '.join(changes)}."
    ) * bool(changes)


def _range(cells: Sequence[Cell]) -> str:
    ranked = sorted((cell for cell in cells if cell.values), key=lambda cell: cell.estimate.mean)
    if not ranked:
        return ""
    low, high = (f"{cell.estimate.mean:.2f}" for cell in (ranked[0], ranked[-1]))
    if low == high:
        return f"The mean of {ranked[0].measure} is {low}{' throughout' * (len(ranked) > 1)}."
    return (
        f"The mean of {ranked[0].measure} goes from {low} ({ranked[0].name}) "
        f"to {high} ({ranked[-1].name})."
    )
