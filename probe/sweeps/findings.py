"""What a study found, in sentences, each with the figures that it states."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, get_args

from probe.results.rounding import decimal
from probe.results.statistics import counted
from probe.sweeps.answers import Answer, Reply
from probe.sweeps.cells import Standing, TableCell
from probe.sweeps.claims import Claim
from probe.sweeps.naming import ROW, capitalised, joined, setting_in_words

MOST_NAMED = 6
"""Settings with one answer. More are only counted."""


@dataclass(frozen=True)
class Finding:
    text: str
    figures: Mapping[str, Any]


def of_claim(claim: Claim, answers: Sequence[Answer]) -> Finding:
    by_reply = {reply: [a for a in answers if a.reply == reply] for reply in get_args(Reply)}
    replies = [_reply(claim, own, len(answers)) for own in by_reply.values() if own]
    sentences = [claim.question, *replies]
    run = [answer for answer in answers if answer.is_run]
    rule = rule_of(claim, run or answers)
    if run:
        sentences.append(f"({rule}; {_sizes(run)}.)")
    figures = asdict(claim) | {
        "figures_are": rule,
        "settings": len(answers),
        "counts": {reply: len(own) for reply, own in by_reply.items()},
        "cases": [answer.figures() for answer in answers],
    }
    return Finding(" ".join(sentences), figures)


def rule_of(claim: Claim, answers: Sequence[Answer]) -> str:
    """What the figures are, and what makes the answer yes."""
    cells = [cell for answer in answers for cell in (answer.base, answer.cell) if cell]
    measures = list(dict.fromkeys(cell.measure_name for cell in cells))
    measure = capitalised(joined(measures))
    if claim.at_least is not None:
        return f"{measure}; “yes” means at least {claim.at_least:g}"
    if claim.at_most is not None:
        return f"{measure}; “yes” means at most {claim.at_most:g}"
    if not claim.contrast:
        return f"{measure}, ours against the paper's"
    ((name, values),) = claim.contrast.items()
    base, *others = (
        f"“{value}”" if name == ROW else setting_in_words(name, value) for value in values
    )
    if len(measures) == len(values):
        rule = f"From the {measures[0]} to the {' or the '.join(measures[1:])}"
    else:
        rule = f"{measure}, from {base} to {' or '.join(others)}"
    if claim.margin is None:
        return rule
    change = {"higher": "rise", "lower": "fall"}.get(claim.expect, "change")
    return f"{rule}; “no” rules out a {change} of {claim.margin:g}"


def _reply(claim: Claim, own: Sequence[Answer], total: int) -> str:
    """For the settings that have one answer."""

    def values(answer: Answer) -> str:
        ours = _values(answer, with_interval=total == 1)
        theirs = answer.cell.published if claim.published else None
        return ours if theirs is None or math.isnan(theirs) else f"{ours} against {theirs:g}"

    word = capitalised(own[0].reply)
    if total == 1:
        return f"{word}: {values(own[0])}." if own[0].is_run else f"{word}."
    if len(own) > MOST_NAMED:
        how_many = "all" if len(own) == total else f"{len(own)} of the"
        return f"{word} for {how_many} {total} settings."
    named = [f"{a.name} ({values(a)})" if a.is_run else a.name for a in own]
    has_commas = any("," in answer.name for answer in own)
    return f"{word} for {'; '.join(named) if has_commas else joined(named)}."


def _values(answer: Answer, with_interval: bool = False) -> str:
    ours = answer.cell.shown
    if answer.base is not None:
        means = f"{decimal(answer.base.shown.mean)} to {decimal(ours.mean)}"
        return f"{means}, a change of {answer.change}" if with_interval else means
    return str(ours) if with_interval else decimal(ours.mean)


def _sizes(answers: Sequence[Answer]) -> str:
    sizes = sorted({len(cell.values) for a in answers for cell in (a.base, a.cell) if cell})
    most = counted(sizes[-1], "split" if answers[0].cell.is_by_split else "seed")
    return f"{sizes[0]} to {most}" if len(sizes) > 1 else most


def of_comparison(claim: Claim, answers: Sequence[Answer]) -> Finding | None:
    """For a table's `compare`, which expects no direction."""
    if not claim.contrast or not (run := [answer for answer in answers if answer.is_run]):
        return None
    ((name, (base, *_)),) = claim.contrast.items()
    shown = [answer for answer in run if answer.reply == "yes"]
    against = f"Against {setting_in_words(name, base)}"
    figures = {"settings": len(run), "shown": len(shown), "cases": [a.figures() for a in run]}
    if not shown:
        comparisons = f"any of {len(run)} comparisons" if len(run) > 1 else "the one comparison"
        text = f"{against}, the seeds cannot tell whether there is a difference in {comparisons}."
        return Finding(text, figures)
    largest = max(shown, key=lambda answer: abs(answer.change.mean))
    direction = "higher" if largest.change.mean > 0 else "lower"
    text = (
        f"{against}, the {largest.cell.measure_name} is {direction} for {largest.cell.name}: "
        f"{_values(largest, with_interval=True)}."
    )
    if len(run) > 1:
        text += f" Of {len(run)} comparisons, the seeds show a difference in {len(shown)}"
        text += ", and that is the largest." if len(shown) > 1 else "."
    return Finding(text, figures)


def of_agreement(cells: Sequence[TableCell]) -> Finding | None:
    """A figure that a paper prints in two tables counts once."""
    distinct = {(c.measure, c.published, *(plan.key for plan in c.plans)): c for c in cells}
    counts = Counter(cell.standing for cell in distinct.values() if cell.standing)
    if not counts:
        return None
    phrases = {
        "agrees": "agreeing with ours",
        "not ruled out": "that our runs can neither confirm nor rule out",
        "differs": "differing",
    }
    found = [f"{counts[each]} {phrases[each]}" for each in get_args(Standing) if counts[each]]
    text = f"Our runs can check {counted(counts.total(), 'published figure')}: {joined(found)}."
    return Finding(text, {"checked": counts.total(), "counts": dict(counts)})


def of_range(cells: Sequence[TableCell]) -> Finding | None:
    ranked = sorted((cell for cell in cells if cell.values), key=lambda cell: cell.shown.mean)
    if len({cell.measure for cell in ranked}) != 1:
        return None
    lowest, highest = ranked[0], ranked[-1]
    low, high = decimal(lowest.shown.mean), decimal(highest.shown.mean)
    text = f"The mean {lowest.measure_name} "
    if low != high:
        text += f"lies between {low} ({_where(low, ranked)}) and {high} ({_where(high, ranked)})."
    else:
        text += f"is {low} in every setting that was run." if len(ranked) > 1 else f"is {low}."
    return Finding(text, {"lowest": asdict(lowest.shown), "highest": asdict(highest.shown)})


def _where(mean: str, cells: Sequence[TableCell]) -> str:
    """To name one of several would make it the best, or the worst."""
    first, *others = (cell.name for cell in cells if decimal(cell.shown.mean) == mean)
    return "in several settings" if others else first


def of_the_perfect(cells: Sequence[TableCell], beside_name: str) -> Finding | None:
    """What the table's `beside` is in the runs that score 1."""
    if any(cell.plans for cell in cells) and not any(cell.beside for cell in cells):
        return Finding(f"No run has a {beside_name}.", {})
    perfect = {key: c.beside[key] for c in cells for key in c.perfect if key in c.beside}
    if not perfect or len({cell.measure for cell in cells}) > 1:
        return None
    counts = Counter(perfect.values())
    values = joined(f"“{value}” in {count}" for value, count in counts.most_common())
    runs = counted(len(perfect), "run")
    text = f"Of the {runs} with a perfect score, the {beside_name} is {values}."
    return Finding(text, {"perfect": len(perfect), "counts": dict(counts)})
