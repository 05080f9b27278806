"""What `failure` says of a classifier."""

from collections import Counter
from collections.abc import Sequence

from probe.analysis.failure import contest
from probe.analysis.failure.measure import Failure
from probe.analysis.failure.rungs import ENOUGH, Rung
from probe.errors import listing
from probe.results.statistics import Estimate, counted


def finding(found: Failure) -> str:
    where = "unseen inputs of complexity {} and {}".format(*found.complexities)
    if found.balanced:
        where += " (each class given the same weight)"
    if found.chosen:
        sentences = [*_explained(found, found.chosen, where), *_narrower(found, found.chosen)]
    elif found.survivors:
        sentences = _undecided(found.survivors, where)
    else:
        sentences = _unexplained(found, where)
    sentences.append(_accuracy(found))
    if found.has_unanswerable:
        sentences.append("Inputs whose answer is none of the model's classes were left out.")
    return " ".join(sentences)


def headline(runs: Sequence[Failure]) -> str:
    counts = Counter(map(strategy_name, runs)).most_common()
    accuracy = Estimate.of_scores(found.accuracy for found in runs)
    tally = listing(f"{name} in {count}" for name, count in counts)
    return f"Of {len(runs)} networks: {tally}. Accuracy on unseen inputs is {accuracy}."


def strategy_name(found: Failure) -> str:
    window = found.chosen and found.chosen.window
    return f"{found.strategy} of {window}" if window else found.strategy


def percent(share: float) -> str:
    """Never rounded to all or none."""
    if 0.995 <= share < 1:
        return "over 99%"
    return "under 1%" if 0 < share <= 0.005 else f"{share:.0%}"


def _explained(found: Failure, rung: Rung, where: str) -> list[str]:
    share = percent(rung.fit)
    match rung.strategy:
        case "compositional":
            return [
                f"Compositional: it gives the true answer to {share} of {where}.",
                *_easy(found),
            ]
        case "majority":
            answer = f"Majority class: it answers {found.constant} to {share} of {where}."
            return [answer, _training_majority(found)]
        case "merged-classes":
            return [
                f"Merged classes: on {where} it knows {rung.label}, with κ = {rung.fit:.2f}.",
                *(
                    f"Within {{{', '.join(each.group)}}} it is right on {each.right} of "
                    f"{each.inputs}, where chance gives {each.by_chance:.0f}."
                    for each in rung.within
                ),
                *_in_any_order(found, rung),
            ]
        case "bag-of-words":
            return [
                f"Bag of words: {share} of its answers to {where} stay the same when the words are "
                "shuffled.",
                "That holds for {} of {} inputs found where the true answer changes.".format(
                    *rung.followed or ()
                ),
            ]
    name = {"suffix": "Suffix matching", "prefix": "Prefix matching", "length": "Length alone"}
    return [
        f"{name[rung.strategy]}: {share} of its answers to {where} follow from {rung.label}.",
        "That holds for {} of {} inputs found where the task needs more.".format(
            *rung.followed or ()
        ),
    ]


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
        return "The training set has no single majority class."
    if found.constant != found.training_majority:
        return f"That is not the training set's majority class, which is {found.training_majority}."
    return (
        f"That is the training set's majority class, by {100 * found.majority_margin:.1f} points."
    )


def _undecided(rivals: Sequence[Rung], where: str) -> list[str]:
    first, *others = sorted(rivals, key=lambda rung: -rung.fit)
    if not others:
        return [
            f"Cannot tell: {_with_fit(first)} fits its answers to {where}, but {_weakness(first)}."
        ]
    names = " or ".join(map(_with_fit, (first, *others)))
    wins, losses = contest.score(first, others[0])
    evidence = "No input that was tried tells the first two apart."
    if wins or losses:
        evidence = (
            f"Where the first two differ, the first fits {counted(wins, 'input')} and the second "
            f"{losses}, which settles nothing."
        )
    return [f"Cannot tell whether its answers to {where} go by {names}.", evidence]


def _unexplained(found: Failure, where: str) -> list[str]:
    scored = [rung for rung in found.rungs if rung.fit == rung.fit]
    fitting = [rung for rung in scored if rung.fit >= ENOUGH]
    if not fitting:
        best = max(scored, key=lambda rung: rung.fit)
        return [
            f"Unexplained: no strategy accounts for {ENOUGH:.0%} of its answers to {where}; the "
            f"nearest is {_with_fit(best)}."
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
        f"Unexplained: no strategy stands up on {where}. The simplest that fits is "
        f"{_with_fit(simplest)}, but {reason}."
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
        return f"no window of over {contest.LONGEST_WINDOW} words is searched for its exact length"
    followed, telling = rung.followed
    if followed == telling:
        return f"it could be tried on only {counted(telling, 'input')} where the task needs more"
    return f"it holds for just {followed} of {counted(telling, 'input')} where the task needs more"


def _with_fit(rung: Rung) -> str:
    fit = f"κ = {rung.fit:.2f}" if rung.strategy == "merged-classes" else percent(rung.fit)
    return f"“{rung.label}” ({fit})"


def _accuracy(found: Failure) -> str:
    right, inputs = found.counts()
    counts = f"It is right on {right} of {inputs}"
    if right < inputs:
        each = ("{} of {} at {}".format(*found.counts(n), n) for n in found.complexities)
        counts += f" ({', '.join(each)})"
    weighted = " with classes weighted alike" if found.balanced else ""
    accuracy, chance = percent(found.accuracy), percent(found.chance)
    return f"{counts}, or {accuracy}{weighted}, where a constant gets {chance}."
