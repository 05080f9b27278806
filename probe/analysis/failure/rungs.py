"""Each explanation scored, and put to the test of its own claim."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from probe.analysis.failure import groups
from probe.analysis.failure.inputs import Item, UnseenInputs
from probe.analysis.failure.ladder import Explanation, Strategy

ENOUGH = 0.85
SIGNIFICANT = 0.01
MOSTLY = 0.75
TELLING_INPUTS = 30
FEW_EXCEPTIONS = 20
NEIGHBOURS = 60

Standing = Literal[
    "passed",
    "too few inputs",
    "untried at one complexity",
    "in doubt",
    "failed",
    "failed at one complexity",
    "the task allows it",
]
REFUTED = ("failed", "failed at one complexity", "the task allows it")


@dataclass(frozen=True, eq=False)
class Rung:
    strategy: Strategy
    label: str
    fit: float
    fits: list[float]
    """At each complexity."""
    hits: np.ndarray
    """For each input of the contest, 1 if the network does as this says, 0 if not, or NaN."""
    standing: Standing
    """In the test of its own claim."""
    task_accuracy: float = np.nan
    followed: tuple[int, int] | None = None
    """The telling inputs on which the network goes by this shortcut, and how many there are."""
    explanation: Explanation | None = None
    partition: groups.Partition | None = None
    within: list[groups.WithinGroup] = field(default_factory=list)
    ignores_order: bool = False
    """Whether the true answer stays in its group of the partition when the words are shuffled."""

    @property
    def window(self) -> int | None:
        return self.explanation.window if self.explanation else None


def outnumbers(wins: int, losses: int) -> bool:
    """By a one-sided sign test, which takes at least 7 wins."""
    from scipy.special import bdtr

    return wins > losses and bool(bdtr(losses, wins + losses, 0.5) < SIGNIFICANT)


def contest_items(explanations: Sequence[Explanation], inputs: UnseenInputs) -> list[Item]:
    """The scored items, and after them more of the kinds on which a shortcut's case turns."""
    items = list(inputs.scored)
    shortcuts = [each for each in explanations if each.control and fit(each, inputs) >= ENOUGH]
    for shortcut in shortcuts:
        if (wanted := TELLING_INPUTS - _telling(shortcut, items).sum()) > 0:
            found = (inputs.spares[i] for i in np.flatnonzero(_telling(shortcut, inputs.spares)))
            taken = set(items)
            items += [item for item in found if item not in taken][:wanted]
    # A few exceptions may be noise, or all that shows of a wider strategy. Their neighbours tell.
    drawn, known = [*inputs.fitting, *items], {item.moves for item in items}
    for shortcut in shortcuts:
        missed = np.flatnonzero(_matches(shortcut.predict(drawn), inputs.answers(drawn)) == 0)
        if 0 < len(missed) < FEW_EXCEPTIONS:
            near = inputs.neighbours([drawn[index] for index in missed], NEIGHBOURS)
            items += [item for item in near if item.moves not in known]
            known |= {item.moves for item in near}
    return items


def fit(explanation: Explanation, inputs: UnseenInputs) -> float:
    hits = _matches(explanation.predict(inputs.scored), inputs.answers(inputs.scored))
    return _share(hits, inputs.scored)


def of_explanation(explanation: Explanation, inputs: UnseenInputs, items: Sequence[Item]) -> Rung:
    predicted, scored = explanation.predict(items), inputs.scored
    hits = _matches(predicted, inputs.answers(items))
    fits = [_share(hits, scored, level) for level in inputs.complexities]
    standing: Standing = "passed"
    followed = None
    if explanation.control:
        telling = hits[_telling(explanation, items)]
        followed = int((telling == 1).sum()), len(telling)
        standing = _standing(*followed)
        if not len(telling) and explanation.control(items).count(None) > len(items) / 2:
            standing = "too few inputs"  # the control was silent, which is not to agree
        if explanation.strategy == "majority" and len(telling) and hits.all():
            standing = "passed"  # it has given no other answer, however rare the other classes
        # The lower complexity may have few unseen inputs, which pooling would hide.
        if standing not in REFUTED and any(np.less(fits, _least_fits(inputs))):
            standing = "failed at one complexity"
        elif standing == "passed" and np.isnan(fits).any():
            standing = "untried at one complexity"
    return Rung(
        strategy=explanation.strategy,
        label=explanation.label,
        fit=_share(hits, scored),
        fits=fits,
        hits=hits,
        standing=standing,
        task_accuracy=_share(_matches(predicted, [item.truth for item in items]), scored),
        followed=followed,
        explanation=explanation,
    )


def of_merged_classes(inputs: UnseenInputs, items: Sequence[Item], bag: Explanation) -> Rung | None:
    def pairs(of: Sequence[Item]) -> list[groups.Pair]:
        return list(zip((item.truth for item in of), inputs.answers(of), strict=True))

    classes = sorted({name for pair in pairs([*inputs.fitting, *items]) for name in pair})
    if (partition := groups.merged_classes(classes, pairs(inputs.fitting))) is None:
        return None
    levels = [pairs([i for i in inputs.scored if i.complexity == n]) for n in inputs.complexities]
    kappas = [groups.kappa(partition, level) for level in levels]
    merged = [group for group in partition if len(group) > 1]
    within = [groups.within_group(group, pairs(inputs.scored)) for group in merged]
    within_a_level = [groups.within_group(group, level) for group in merged for level in levels]
    standing: Standing = "passed" if all(each.has_enough for each in within) else "too few inputs"
    if any(each.p_value < SIGNIFICANT for each in (*within, *within_a_level)):
        standing = "failed"
    group_of = {name: group for group in partition for name in group}
    hits = [group_of[truth] == group_of[answer] for truth, answer in pairs(items)]
    assert bag.control
    shuffled = zip(items, bag.control(items), strict=True)
    in_braces = ["{" + ", ".join(group) + "}" for group in partition]
    return Rung(
        strategy="merged-classes",
        label=f"only whether it is {' or '.join(in_braces)}",
        fit=min(kappas),
        fits=kappas,
        hits=np.array(hits, dtype=float),
        standing=standing,
        partition=partition,
        within=within,
        ignores_order=all(truth in (None, *group_of[item.truth]) for item, truth in shuffled),
    )


def _least_fits(inputs: UnseenInputs) -> np.ndarray:
    """At each complexity. More is asked where the true answer fits well."""
    right = _matches([item.truth for item in inputs.scored], inputs.answers(inputs.scored))
    accuracies = [_share(right, inputs.scored, level) for level in inputs.complexities]
    return np.clip(accuracies, MOSTLY, ENOUGH)


def _telling(explanation: Explanation, items: Sequence[Item]) -> np.ndarray:
    """Where the task needs more than the shortcut keeps. Elsewhere a perfect network fits too."""
    assert explanation.control
    return _matches(explanation.control(items), [item.truth for item in items]) == 0


def _standing(followed: int, telling: int) -> Standing:
    if telling == 0:
        return "the task allows it"
    if followed <= telling / 2:
        return "failed"
    if followed < MOSTLY * telling:
        return "in doubt"
    return "passed" if outnumbers(followed, telling - followed) else "too few inputs"


def _matches(predicted: Sequence[str | None], wanted: Sequence[str]) -> np.ndarray:
    pairs = zip(predicted, wanted, strict=True)
    return np.array([np.nan if said is None else said == answer for said, answer in pairs], float)


def _share(hits: np.ndarray, scored: Sequence[Item], complexity: int | None = None) -> float:
    """Of the scored items alone, which come first."""
    weights = np.array([i.weight if complexity in (None, i.complexity) else 0 for i in scored])
    hits = hits[: len(scored)]
    total = weights[~np.isnan(hits)].sum()
    return float(weights[hits == 1].sum() / total) if total else np.nan
