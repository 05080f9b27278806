"""When things change, as far as the recorded epochs show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from probe.analysis.driver.over_training.curves import (
    Curve,
    Plateau,
    has_values,
    is_numeric,
    last_plateau,
)
from probe.errors import listing
from probe.results.rounding import Writer, decimal
from probe.results.statistics import words
from probe.results.wording import counted

MOST_SENTENCES = 3
Milestones = Mapping[str, tuple[str, str]]
Terms = Mapping[str, str]
Reached = Mapping[int, bool]
"""Whether a milestone holds, at each measured epoch of a run."""

METHOD = (
    "This was done afresh, with the same options, for the weights kept after each recorded epoch. "
    "Nothing is known of the epochs between those. At every epoch, the trained lengths are those "
    "of the whole training set, whether or not the curriculum had reached them."
)


def finding(
    curves: Sequence[Curve],
    headings: Mapping[str, str],
    milestones: Milestones,
    terms: Terms,
    written: Writer = decimal,
) -> str:
    """For the seeds of one condition: milestones, and then the first measures that change."""
    measured = [curve for curve in curves if curve.values]
    dated = {key: told for key, told in milestones.items() if has_values(measured, key)}
    sentences = _milestones(measured, dated)
    others = [key for key in headings if key not in milestones]
    changing = [key for key in others if any(_changes(curve, key) for curve in measured)]
    for key in changing[: max(1, MOST_SENTENCES - len(sentences))]:
        name = _explained(headings[key], terms)
        if is_numeric(measured, key):
            sentences.append(_numbers(measured, key, name, written))
        else:
            sentences.append(_labels(measured, key, name, terms))
    if measured and not sentences:
        if any(len(curve.values) > 1 for curve in measured):
            sentences.append("No measure changes over the recorded epochs.")
        else:
            sentences.append("Only one epoch was measured, so no change can be seen.")
    return " ".join([*sentences, *_skipped(curves), *_cut_short(curves), *_curriculum(curves)])


def _changes(curve: Curve, key: str) -> bool:
    return bool(curve.values) and last_plateau(curve.of(key)).before is not None


def _milestones(curves: Sequence[Curve], milestones: Milestones) -> list[str]:
    sentences, previous = [], None
    for key, (event, state) in milestones.items():
        reached = [{epoch: bool(value) for epoch, value in c.of(key).items()} for c in curves]
        if not any(any(each.values()) for each in reached):
            if reached != previous:  # or it follows from the last, which it builds on
                sentences.append(f"There is no measured epoch at which {state}.")
        elif reached == previous:
            sentences.append(f"At the same epochs, {state}.")
        else:
            describe = _in_one_run if len(curves) == 1 else _in_several_runs
            sentences.append(describe(reached, event, state))
        previous = reached
    return sentences


def _in_one_run(reached: Sequence[Reached], event: str, state: str) -> str:
    (own,) = reached
    _, first = _arrival(own)
    opening = f"{event} {_first_reached(reached)}: {state}"
    if lapses := [epoch for epoch, is_so in own.items() if epoch > first and not is_so]:
        held = [epoch for epoch, is_so in own.items() if is_so]
        return f"{opening} at {_listed(held)}, but not at {_listed(lapses)}."
    return f"{opening} {_throughout(last_plateau(own))}."


def _in_several_runs(reached: Sequence[Reached], event: str, state: str) -> str:
    arriving = [each for each in reached if any(each.values())]
    ends = [last_plateau(each) for each in arriving]
    firsts = [first for _, first in map(_arrival, arriving)]
    lost = sum(not end.value for end in ends)
    kept = sum(end.value and end.since == first for end, first in zip(ends, firsts, strict=True))
    fates = {
        f"{state} at every measured epoch from then on": kept,
        "that lapses and comes back": len(arriving) - kept - lost,
        "that has lapsed by the last": lost,
    }
    said = "; ".join(
        f"in {counted(count, 'run')}, {fate}" for fate, count in fates.items() if count
    )
    opening = f"{event} in {len(arriving)} of {len(reached)} runs, {_first_reached(arriving)}"
    return f"{opening}: {said}."


def _arrival(reached: Reached) -> tuple[int | None, int]:
    """The first epoch at which it is so, after the measured epoch before that."""
    first = min(epoch for epoch, is_so in reached.items() if is_so)
    return max((epoch for epoch in reached if epoch < first), default=None), first


def _first_reached(reached: Sequence[Reached]) -> str:
    """A span that holds every run's arrival."""
    befores, firsts = zip(*map(_arrival, reached), strict=True)
    return f"by epoch {max(firsts)}" if None in befores else _between(min(befores), max(firsts))


def _labels(curves: Sequence[Curve], key: str, name: str, terms: Terms) -> str:
    ends = [last_plateau(curve.of(key)) for curve in curves]
    if len(curves) == 1:
        (end,) = ends
        assert end.before is not None
        old, new = _explained(curves[0].of(key)[end.before], terms), _explained(end.value, terms)
        return f"{name} last changes {_between(end.before, end.since)}, from {old} to {new}."
    since = defaultdict(list)
    for end in ends:
        since[_explained(end.value, terms)].append(end.since)
    said = [
        f"{value} in {counted(len(epochs), 'run')} (since {_epochs(epochs)})"
        for value, epochs in sorted(since.items(), key=lambda pair: -len(pair[1]))
    ]
    return f"When last measured, {name} is {listing(said, 4)}."


def _numbers(curves: Sequence[Curve], key: str, name: str, written: Writer) -> str:
    """Runs stop at different epochs, so a mean is taken only where all of them have a value."""
    series = [curve.numbers(key) for curve in curves]
    epochs = sorted(set.intersection(*map(set, series)))
    if len(epochs) < 2:
        return _without_mean(series, name, written)
    means = series[0]
    if curves[1:]:
        means = {epoch: fmean(each[epoch] for each in series) for epoch in epochs}
        name = f"The mean of {name}, where all {len(curves)} runs have one,"
    shown = {epoch: words(mean, written) for epoch, mean in means.items()}
    if len(set(shown.values())) == 1:
        about = "about " if len(set(means.values())) > 1 else ""
        return f"{name} stays at {about}{shown[epochs[0]]} from epoch {epochs[0]} to {epochs[-1]}."
    steepest = max(pairwise(epochs), key=lambda pair: abs(means[pair[1]] - means[pair[0]]))
    largest = f", with its largest change {_between(*steepest)}" if epochs[2:] else ""
    first, last = (f"{shown[end]} at epoch {end}" for end in (epochs[0], epochs[-1]))
    middle = (means[epochs[0]] + means[epochs[-1]]) / 2
    farthest = max([epochs[0], epochs[-1], *epochs], key=lambda epoch: abs(means[epoch] - middle))
    if farthest in epochs[1:-1]:  # the ends alone would hide a peak or a dip
        last += f", by way of {shown[farthest]} at epoch {farthest}"
    return f"{name} goes from {first} to {last}{largest}."


def _without_mean(series: Sequence[Mapping[int, float]], name: str, written: Writer) -> str:
    if series[1:]:
        return f"{name} changes, but too few epochs have a value in every run to follow its mean."
    if not series[0]:
        return f"{name} has no finite value."
    ((epoch, value),) = series[0].items()
    return f"{name} has a value only at epoch {epoch}: {words(value, written)}."


def _skipped(curves: Sequence[Curve]) -> list[str]:
    refusals = [(epoch, why) for curve in curves for epoch, why in curve.refusals.items()]
    if not refusals:
        return []
    total = counted(sum(len(curve.epochs) for curve in curves), "recorded epoch")
    which = f" ({listing(curves[0].refusals, 8)})" if len(curves) == 1 else ""
    reasons = listing(dict.fromkeys(why for _, why in refusals), 1)
    sentences = [f"The analysis refused {len(refusals)} of {total}{which}: {reasons}."]
    if curves[1:] and (unmeasured := sum(not curve.values for curve in curves)):
        sentences.append(f"That leaves out {unmeasured} of the {len(curves)} runs altogether.")
    return sentences


def _cut_short(curves: Sequence[Curve]) -> list[str]:
    """Or the curve's end would be taken for the network that every other command sees."""
    kept = [curve.run.manifest.training.get("kept_epoch", 0) for curve in curves]
    later = [epoch for epoch, curve in zip(kept, curves, strict=True) if epoch > curve.epochs[-1]]
    if not later:
        return []
    whose = f"In {len(later)} of {len(curves)} runs, the" if curves[1:] else "The"
    return [
        f"{whose} run's own weights, from {_epochs(later)}, come after the last recorded epoch."
    ]


def _curriculum(curves: Sequence[Curve]) -> list[str]:
    steps = {tuple(curve.curriculum_steps.items()) for curve in curves}
    if len(steps) > 1 or not (shared := next(iter(steps))):
        return []
    epoch, complexity = shared[-1]
    return [f"Training gets as far as complexity {complexity}, which comes in at epoch {epoch}."]


def _throughout(plateau: Plateau) -> str:
    if plateau.since == plateau.until:
        return f"at epoch {plateau.until}, the last that was measured"
    return f"at every measured epoch from {plateau.since} to {plateau.until}"


def _between(before: int, after: int) -> str:
    return f"in epoch {after}" if after == before + 1 else f"between epochs {before} and {after}"


def _epochs(given: Iterable[int]) -> str:
    epochs = sorted(given)
    least, most = epochs[0], epochs[-1]
    return f"epoch {least}" if least == most else f"epochs {least} to {most}"


def _listed(epochs: Sequence[int]) -> str:
    return f"epoch{'s' if epochs[1:] else ''} {listing(epochs, 6)}"


def _explained(value: object, terms: Terms) -> str:
    if value is None:
        return "no value"
    meaning = terms.get(words(value))
    return f"“{words(value)}”" + (f" ({meaning})" if meaning else "")
