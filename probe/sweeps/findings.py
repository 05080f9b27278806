"""What a study found, in sentences, each with the figures that it states."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, get_args

from probe.results.wording import counted, joined
from probe.sweeps.answers import Answer, Reply
from probe.sweeps.cells import TableCell
from probe.sweeps.claims import Claim
from probe.sweeps.naming import ROW, capitalised, setting_in_words, settings_in_words
from probe.sweeps.published import Standing

MOST_NAMED = 6
"""Settings with one answer. More are only counted."""
CHANGES = {"higher": "a rise", "lower": "a fall", "different": "a change either way"}


@dataclass(frozen=True)
class Finding:
    text: str
    figures: Mapping[str, Any]


def of_claim(claim: Claim, answers: Sequence[Answer]) -> Finding:
    by_reply = {reply: [a for a in answers if a.reply == reply] for reply in get_args(Reply)}
    replies = [_reply(claim, own, len(answers)) for own in by_reply.values() if own]
    sentences = [claim.question, *replies]
    run = [answer for answer in answers if answer.has_values]
    rule = rule_of(claim, run or answers)
    if run:
        sentences.append(f"({rule}; {_sizes(run)}.)")
    figures = asdict(claim) | {
        "figures_are": rule,
        "settings": len(answers),
        "counts": {reply: len(own) for reply, own in by_reply.items()},
        "without_value": _without_value([cell for answer in answers for cell in answer.cells]),
        "cases": [answer.figures() for answer in answers],
    }
    return Finding(" ".join(sentences), figures)


def rule_of(claim: Claim, answers: Sequence[Answer]) -> str:
    """What the figures are, and what makes the answer yes."""
    cells = [cell for answer in answers for cell in answer.cells]
    measures = list(dict.fromkeys(cell.measure_name for cell in cells))
    within = settings_in_words(answers[0].within)
    where = f", for {within}" if within else ""
    measure = capitalised(joined(measures)) + where
    if claim.at_least is not None:
        return f"{measure}; “yes” means at least {claim.at_least:.12g}"
    if claim.at_most is not None:
        return f"{measure}; “yes” means at most {claim.at_most:.12g}"
    if not claim.contrast:
        return f"{measure}, ours against the paper's"
    ((name, values),) = claim.contrast.items()
    base, *others = (
        f"“{value}”" if name == ROW else setting_in_words(name, value) for value in values
    )
    if name == ROW and len(measures) == len(values) and all(map(_has_one_set_of_runs, answers)):
        rule = f"From the {measures[0]} to the {' or the '.join(measures[1:])}{where}"
    else:
        rule = f"{measure}, from {base} to {' or '.join(others)}"
    rule += f"; “yes” means {CHANGES[claim.expect]}"
    if claim.margin is None:
        return rule
    return f"{rule}, and “no” rules out one of {claim.margin:.12g}"


def _has_one_set_of_runs(answer: Answer) -> bool:
    return len({tuple(plan.key for plan in cell.plans) for cell in answer.cells}) == 1


def _reply(claim: Claim, own: Sequence[Answer], total: int) -> str:
    """For the settings that have one answer."""

    def values(answer: Answer) -> str:
        if not answer.has_values:
            return _why_no_value(answer)
        ours, theirs = _values(answer, with_interval=total == 1), answer.cell.published
        if not claim.published:
            return ours
        if theirs is None or math.isnan(theirs):
            return f"{ours}, with no published figure for these runs"
        return f"{ours} against {theirs:g}"

    word = capitalised(own[0].reply)
    is_run = own[0].reply != "not run"
    if total == 1:
        return f"{word}: {values(own[0])}." if is_run else f"{word}."
    if len(own) > MOST_NAMED:
        how_many = "all" if len(own) == total else f"{len(own)} of the"
        return f"{word} for {how_many} {total} settings."
    named = [f"{a.name} ({values(a)})" if is_run else a.name for a in own]
    has_commas = any("," in answer.name for answer in own)
    return f"{word} for {'; '.join(named) if has_commas else joined(named)}."


def _why_no_value(answer: Answer) -> str:
    if any(len(cell.unmeasured) == len(cell.plans) for cell in answer.cells):
        return "the runs have no value"
    return "some of the pooled runs have no value"


def _values(answer: Answer, with_interval: bool = False) -> str:
    ours, written = answer.estimate, answer.written
    if answer.base is not None:
        means = f"from {written(answer.base.estimate.mean)} to {written(ours.mean)}"
        return f"{means}, a change of {answer.change.text(written)}" if with_interval else means
    return ours.text(written) if with_interval else written(ours.mean)


def _sizes(answers: Sequence[Answer]) -> str:
    cells = [cell for answer in answers for cell in answer.cells]
    sizes = sorted({len(cell.values) for cell in cells})
    most = counted(sizes[-1], "split" if cells[0].is_by_split else "seed")
    text = f"{sizes[0]} to {most}" if len(sizes) > 1 else most
    if runs := _without_value(cells):
        return f"{text}, leaving out {counted(runs, 'run')} with no value"
    return text


def _without_value(cells: Sequence[TableCell]) -> int:
    return len({key for cell in cells for key in cell.unmeasured})


def of_comparison(claim: Claim, answers: Sequence[Answer]) -> Finding | None:
    """For a table's `compare`, which expects no direction."""
    if not claim.contrast or not (run := [answer for answer in answers if answer.has_values]):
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
    return _owning_up(Finding(text, figures), largest.cells)


def of_agreement(cells: Sequence[TableCell]) -> Finding | None:
    """A cell that stands in two tables counts once."""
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
    text = f"{counted(counts.total(), 'published figure')} can be checked: {joined(found)}."
    figures = {"checked": counts.total(), "counts": dict(counts)}
    return _owning_up(Finding(text, figures), [cell for cell in distinct.values() if cell.standing])


def of_range(cells: Sequence[TableCell]) -> Finding | None:
    ranked = sorted((cell for cell in cells if cell.values), key=lambda cell: cell.shown.mean)
    if len({cell.measure for cell in ranked}) != 1:
        return None
    lowest, highest = ranked[0], ranked[-1]
    low, high = _mean_of(lowest), _mean_of(highest)
    text = f"The mean {lowest.measure_name} "
    if low != high:
        text += f"lies between {low} ({_where(low, ranked)}) and {high} ({_where(high, ranked)})."
    elif len(ranked) == len([cell for cell in cells if cell.plans]):
        text += f"is {low} in every setting that was run." if len(ranked) > 1 else f"is {low}."
    else:
        text += f"is {low} in every setting that has one."
    figures = {"lowest": asdict(lowest.shown), "highest": asdict(highest.shown)}
    return _owning_up(Finding(text, figures), cells)


def _owning_up(finding: Finding, cells: Sequence[TableCell]) -> Finding:
    """The runs without a value may be just those that failed to learn."""
    if not (lacking := [cell for cell in cells if cell.unmeasured]):
        return finding
    runs = _without_value(lacking)
    named = joined(cell.name for cell in lacking) if len(lacking) <= MOST_NAMED else ""
    text = f"That leaves out {counted(runs, 'run')} with no value{f' ({named})' if named else ''}."
    return Finding(f"{finding.text} {text}", {**finding.figures, "without_value": runs})


def _mean_of(cell: TableCell) -> str:
    return cell.written(cell.shown.mean)


def _where(mean: str, cells: Sequence[TableCell]) -> str:
    """To name one of several would make it the best, or the worst."""
    first, *others = (cell.name for cell in cells if _mean_of(cell) == mean)
    return "in several settings" if others else first


def of_the_perfect(cells: Sequence[TableCell], beside_name: str) -> Finding | None:
    """What the table's `beside` is in the runs with an accuracy of 1."""
    if any(cell.plans for cell in cells) and not any(cell.beside for cell in cells):
        return Finding(f"No run has a {beside_name}.", {})
    perfect = {key: cell.beside.get(key) for cell in cells for key in cell.perfect}
    counts = Counter(filter(None, perfect.values()))
    if not counts or len({cell.measure for cell in cells}) > 1:
        return None
    values = joined(f"“{value}” in {count}" for value, count in counts.most_common())
    runs = counted(len(perfect), "run")
    text = f"Of the {runs} with a perfect score, the {beside_name} is {values}."
    if lacking := len(perfect) - counts.total():
        text += f" It is missing in {lacking}."
    return Finding(text, {"perfect": len(perfect), "counts": dict(counts), "missing": lacking})
