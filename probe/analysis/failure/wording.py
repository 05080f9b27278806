"""What `failure` says of a classifier."""

import math
from collections import Counter
from collections.abc import Sequence

from probe.analysis.failure import contest
from probe.analysis.failure.groups import WithinGroup
from probe.analysis.failure.measure import Explained, Failure, FailureOptions
from probe.analysis.failure.rungs import ENOUGH, SIGNIFICANT, Rung
from probe.analysis.tools.phrases import interval_of
from probe.results.rounding import decimal, percent
from probe.results.statistics import Estimate
from probe.results.wording import counted, joined

STRATEGIES: dict[Explained, str] = {
    "compositional": "gives the true answer",
    "majority": "gives one answer to nearly every input",
    "length": "goes by the input's length alone",
    "bag-of-words": "ignores the order of the words",
    "merged-classes": "knows only which group of classes the answer is in",
    "cannot-tell": "follows a strategy that these inputs do not settle",
    "unexplained": "follows none of the strategies that were tried",
}
"""A suffix and a prefix are named by their explanations, which have their lengths."""


def finding(found: Failure) -> str:
    where = f"unseen inputs of complexity {joined(found.complexities)}"
    if found.balanced:
        where += " (each class given the same weight)"
    if found.chosen:
        sentences = [*_explained(found, found.chosen, where), *_narrower(found, found.chosen)]
    elif found.survivors:
        sentences = _undecided(found.rivals, where)
    else:
        sentences = _unexplained(found, where)
    sentences.append(_accuracy(found))
    if found.has_unanswerable:
        sentences.append("Inputs whose answer is none of the model's classes were left out.")
    return " ".join(sentences)


def headline(runs: Sequence[Failure]) -> str:
    (commonest, most), *others = Counter(map(_what_it_does, runs)).most_common()
    accuracy = Estimate.of_scores(found.accuracy for found in runs)
    mean = f"{percent(accuracy.mean)}{interval_of(accuracy, percent)}"
    weighted = ", with classes weighted alike," if all(found.balanced for found in runs) else ""
    sentences = [
        f"In {most} of {len(runs)} runs, the network {commonest}.",
        *(f"In {count}, it {strategy}." for strategy, count in others),
        f"Accuracy on unseen inputs{weighted} is {mean}.",
    ]
    return " ".join(sentences)


def method(options: FailureOptions) -> str:
    return (
        f"For a classifier, up to {options.count} inputs that were not in training were drawn at "
        f"the top trained complexity and the next (seed {options.seed}). Explanations of its "
        "answers were fitted on about a third of them and scored on the rest: one constant; the "
        "true answer; the length; the last or first j content words; the words in any order; and "
        f"merged classes. An explanation had to fit {percent(ENOUGH)} of the answers (merged "
        "classes: "
        f"κ = {ENOUGH} at both complexities, and no dependence on the true class within a group, "
        "by χ²). A shortcut also had to fit where the task's own answers do not follow it. Rivals "
        "were compared by a sign test on the inputs that only one of them fitted (one-sided, "
        f"p < {SIGNIFICANT}), and of two nested ones the narrower was kept unless it lost. For an "
        f"encoder-decoder, its outputs for up to {options.count} inputs of each set that were not "
        "in training were compared with their targets."
    )


def _what_it_does(found: Failure) -> str:
    if found.chosen and found.chosen.window:
        return f"goes by {found.chosen.label} alone"
    return STRATEGIES[found.strategy]


def _explained(found: Failure, rung: Rung, where: str) -> list[str]:
    share = percent(rung.fit)
    if rung.strategy == "compositional":
        return [f"The network gives the true answer to {share} of {where}.", *_easy(found)]
    if rung.strategy == "majority":
        answer = f"The network gives one answer, “{found.constant}”, to {share} of {where}."
        return [answer, _training_majority(found)]
    if rung.strategy == "merged-classes":
        return [
            f"On {where}, the network knows only whether the answer is {_groups(rung)}.",
            f"Its agreement with the true group, beyond chance, is κ = {decimal(rung.fit)}.",
            *map(_within_a_group, rung.within),
            *_in_any_order(found, rung),
        ]
    assert rung.followed is not None
    opening = f"The network {_what_it_does(found)}: {share} of its answers to {where}"
    holds = f"That holds for {rung.followed[0]} of {rung.followed[1]} inputs found"
    if rung.strategy == "bag-of-words":
        return [
            f"{opening} stay the same when the words are shuffled.",
            f"{holds} where the true answer changes.",
        ]
    return [f"{opening} follow from that.", f"{holds} where the task needs more."]


def _groups(merged: Rung) -> str:
    return " or ".join(map(_group, merged.partition or ()))


def _group(classes: Sequence[str]) -> str:
    names = [f"“{name}”" for name in classes]
    return names[0] if len(names) == 1 else f"{{{', '.join(names)}}}"


def _within_a_group(within: WithinGroup) -> str:
    return (
        f"Within {_group(within.group)} it is right on {within.right} of {within.inputs}, where "
        f"chance gives {round(within.by_chance)}."
    )


def _narrower(found: Failure, chosen: Rung) -> list[str]:
    """The winner may owe its place to a few inputs."""
    near = [each for each in found.rungs if contest.extends(chosen, each) and each.fit >= ENOUGH]
    return [f"Most are explained by less: {_with_fit(near[0])}."] if near else []


def _in_any_order(found: Failure, merged: Rung) -> list[str]:
    return [
        "On the inputs tried, the order of the words does not change the true group, and "
        f"{percent(bag.fit)} of its answers stay the same when they are shuffled."
        for bag in found.rungs
        if contest.implies(merged, bag) and bag.fit >= ENOUGH
    ]


def _easy(found: Failure) -> list[str]:
    """Right answers show no more than the task asks for."""
    if not found.allowed:
        return []
    labels = ", or by ".join(rung.label for rung in found.allowed)
    return [
        f"Going by {labels} is right on every input tried too, so they cannot show that it uses "
        "more."
    ]


def _training_majority(found: Failure) -> str:
    if not found.majority_margin:
        return "The training set has no single commonest class."
    if found.constant != found.training_majority:
        return f"That is not the training set's commonest class, “{found.training_majority}”."
    return (
        "That is the training set's commonest class, which leads the next by "
        f"{percent(found.majority_margin)} of the examples."
    )


def _undecided(rivals: Sequence[Rung], where: str) -> list[str]:
    first, *others = rivals
    if not others:
        return [
            f"Cannot tell which strategy the network follows: {_with_fit(first)} fits its answers "
            f"to {where}, but {_weakness(first)}."
        ]
    names = " or ".join(map(_with_fit, (first, *others)))
    wins, losses = contest.score(first, others[0])
    evidence = "No input that was tried tells the first two apart."
    if wins or losses:
        evidence = (
            f"Where the first two differ, the first fits {counted(wins, 'input')} and the second "
            f"{losses}, which settles nothing."
        )
    return [f"Cannot tell whether the network's answers to {where} go by {names}.", evidence]


def _unexplained(found: Failure, where: str) -> list[str]:
    scored = [rung for rung in found.rungs if not math.isnan(rung.fit)]
    fitting = [rung for rung in scored if rung.fit >= ENOUGH]
    if not fitting:
        best = max(scored, key=lambda rung: rung.fit)
        return [
            f"No strategy that was tried explains {percent(ENOUGH)} of the network's answers to "
            f"{where}. The nearest is {_with_fit(best)}."
        ]
    simplest = fitting[0]
    reason = _weakness(simplest)
    if simplest.standing == "passed" and (rival := contest.beaten_by(simplest, found.rungs)):
        reason = f"{_with_fit(rival)} does better"
        if rival.standing != "passed":
            reason += f", although {_weakness(rival)}"
    elif narrower := contest.hardly_ahead_of(simplest, found.rungs):
        reason = f"{_with_fit(narrower)} does nearly as well, so nothing marks where its view ends"
    return [
        f"No strategy that was tried explains the network's answers to {where}. The simplest that "
        f"fits is {_with_fit(simplest)}, but {reason}."
    ]


def _weakness(rung: Rung) -> str:
    if rung.standing == "the task allows it":
        return "that is as true of the task's own answers"
    if rung.standing == "failed at one complexity":
        return f"it fits only {percent(min(rung.fits))} at one of the two complexities"
    if rung.standing == "untried at one complexity":
        return "it could be tried at only one of the two complexities"
    if rung.followed is None:
        if rung.standing == "failed":
            return "it is not at chance within those groups"
        return "there are too few inputs to show that it is at chance within a group"
    if rung.standing == "passed":
        return "so long a window is not searched for its exact length"
    followed, telling = rung.followed
    if followed == telling:
        return f"it could be tried on only {counted(telling, 'input')} where the task needs more"
    return f"it holds for just {followed} of {counted(telling, 'input')} where the task needs more"


def _with_fit(rung: Rung) -> str:
    fit = f"κ = {decimal(rung.fit)}" if rung.strategy == "merged-classes" else percent(rung.fit)
    return f"“{rung.label}” ({fit})"


def _accuracy(found: Failure) -> str:
    right, inputs = found.counts()
    counts = f"It is right on {right} of {inputs}"
    if right < inputs:
        by_level = {level: found.counts(level) for level in found.complexities}
        each = (f"{own} of {total} at {level}" for level, (own, total) in by_level.items())
        counts += f" (by complexity, {', '.join(each)})"
    weighted = " with classes weighted alike" if found.balanced else ""
    accuracy, chance = percent(found.accuracy), percent(found.chance)
    return f"{counts}, or {accuracy}{weighted}, where a constant answer gets {chance}."
