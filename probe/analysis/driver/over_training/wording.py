"""When things change, as far as the recorded epochs show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from probe.analysis.driver.over_training.curves import (
    Curve,
    Plateau,
    are_numbers,
    has_values,
    last_plateau,
)
from probe.errors import listing
from probe.results.statistics import counted, words

MOST_SENTENCES = 3
Milestones = Mapping[str, tuple[str, str]]
Reached = Mapping[int, bool]
"""Whether a milestone holds, at each measured epoch of a run."""

METHOD = (
    "This was done afresh, with the same options, for the weights kept after each recorded epoch. "
    "Nothing is known of the epochs between those. At every epoch, the trained lengths are those "
    "of the whole training set, whether or not the curriculum had reached them."
)


def finding(curves: Sequence[Curve], headings: Mapping[str, str], milestones: Milestones) -> str:
    """For the seeds of one condition: milestones, and then the first measures that change."""
    measured = [curve for curve in curves if curve.values]
    dated = {key: told for key, told in milestones.items() if has_values(measured, key)}
    sentences = _milestones(measured, dated)
    others = [key for key in headings if key not in milestones]
    changing = [key for key in others if any(_changes(curve, key) for curve in measured)]
    for key in changing[: max(1, MOST_SENTENCES - len(sentences))]:
        describe = _numbers if are_numbers(measured, key) else _labels
        sentences.append(describe(measured, key, f"“{headings[key]}”"))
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
            sentences.append(f"At no measured epoch is it true that {state}.")
        elif reached == previous:
            sentences.append(f"At the same epochs, {state}.")
        else:
            describe = _in_one_run if len(curves) == 1 else _in_several_runs
            sentences.append(describe(reached, event, state))
        previous = reached
    return sentences


def _in_one_run(reached: Sequence[Reached], event: str, state: str) -> str:
    (own,), end = reached, last_plateau(reached[0])
    _, first = _arrival(own)
    opening = f"{event} {_first_reached(reached)}: {state}"
    if lapses := [epoch for epoch, is_so in own.items() if epoch > first and not is_so]:
        held = [epoch for epoch, is_so in own.items() if is_so]
        return f"{opening} at {_listed(held)}, but not at {_listed(lapses)}."
    return f"{opening} {_throughout(end)}."


def _in_several_runs(reached: Sequence[Reached], event: str, state: str) -> str:
    arriving = [each for each in reached if any(each.values())]
    ends = [last_plateau(each) for each in arriving]
    lost = sum(not end.value for end in ends)
    kept = sum(e.value and e.since == _arrival(r)[1] for e, r in zip(ends, arriving, strict=True))
    fates = {
        f"{state} at every measured epoch from then on": kept,
        "that lapses and comes back": len(arriving) - kept - lost,
        "that has lapsed by the last": lost,
    }
    said = "; ".join(f"in {count}, {fate}" for fate, count in fates.items() if count)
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


def _labels(curves: Sequence[Curve], key: str, name: str) -> str:
    ends = [last_plateau(curve.of(key)) for curve in curves]
    if len(curves) == 1:
        (end,) = ends
        assert end.before is not None
        return (
            f"{name} last changes {_between(end.before, end.since)}, from "
            f"{_shown(curves[0].of(key)[end.before])} to {_shown(end.value)}."
        )
    since = defaultdict(list)
    for end in ends:
        since[_shown(end.value)].append(end.since)
    said = [
        f"{value} in {counted(len(epochs), 'run')} (since {_epochs(epochs)})"
        for value, epochs in sorted(since.items(), key=lambda pair: -len(pair[1]))
    ]
    return f"When last measured, {name} is {listing(said, 4)}."


def _numbers(curves: Sequence[Curve], key: str, name: str) -> str:
    """Runs stop at different epochs, so a mean is taken only where all of them have a value."""
    series = [curve.numbers(key) for curve in curves]
    epochs = sorted(set.intersection(*map(set, series)))
    if len(epochs) < 2:
        return _without_mean(series, name)
    means = {epoch: fmean(each[epoch] for each in series) for epoch in epochs}
    if curves[1:]:
        name = f"The mean of {name}, where all {len(curves)} runs have one,"
    if len(set(means.values())) == 1:
        return (
            f"{name} stays at {_number(means[epochs[0]])} from epoch {epochs[0]} to {epochs[-1]}."
        )
    steepest = max(pairwise(epochs), key=lambda pair: abs(means[pair[1]] - means[pair[0]]))
    largest = f", with its largest change {_between(*steepest)}" if epochs[2:] else ""
    first, last = (f"{_number(means[end])} at epoch {end}" for end in (epochs[0], epochs[-1]))
    middle = (means[epochs[0]] + means[epochs[-1]]) / 2
    farthest = max([epochs[0], epochs[-1], *epochs], key=lambda epoch: abs(means[epoch] - middle))
    if farthest in epochs[1:-1]:  # the ends alone would hide a peak or a dip
        last += f", by way of {_number(means[farthest])} at epoch {farthest}"
    return f"{name} goes from {first} to {last}{largest}."


def _without_mean(series: Sequence[Mapping[int, float]], name: str) -> str:
    if series[1:]:
        return f"{name} changes, but too few epochs have a value in every run to follow its mean."
    if not series[0]:
        return f"{name} has no finite value."
    ((epoch, value),) = series[0].items()
    return f"{name} has a value only at epoch {epoch}: {_number(value)}."


def _number(value: float) -> str:
    """To three figures, or as many as keep a share that is nearly 1 from reading as 1."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    texts = (f"{value:.{figures}g}" for figures in range(3, 10))
    return next((text for text in texts if text != "1"), "1")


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


def _shown(value: object) -> str:
    return "no value" if value is None else f"“{words(value)}”"
