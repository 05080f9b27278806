"""Does a network know only which group of classes the answer is in?

That is two claims: it gets the group right, and within a group it is at chance.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

Pair = tuple[str, str]
"""The true answer, and the network's."""
Partition = list[tuple[str, ...]]

NEARLY_AS_GOOD = 0.02
FEWEST_IF_CONSTANT = 5
FEWEST_IF_GUESSING = 30


@dataclass(frozen=True)
class WithinGroup:
    """How the network answers the inputs whose true answer is in one group of several classes."""

    group: tuple[str, ...]
    inputs: int
    right: int
    by_chance: float
    """How many would be right if its answers were dealt out among those inputs at random."""
    p_value: float
    """Of the χ² test that its answer does not depend on the true one."""
    has_enough: bool
    """Whether each class has inputs enough for a dependence to show."""


def kappa(partition: Partition, pairs: Sequence[Pair]) -> float:
    """Cohen's κ between the group of the network's answer and that of the true one."""
    group = {name: index for index, names in enumerate(partition) for name in names}
    table = np.zeros((len(partition), len(partition)))
    for (truth, answer), count in Counter(pairs).items():
        table[group[truth], group[answer]] += count / len(pairs)
    chance = table.sum(axis=0) @ table.sum(axis=1)
    return float((table.trace() - chance) / (1 - chance)) if chance < 1 - 1e-9 else 0.0


def merged_classes(classes: Sequence[str], pairs: Sequence[Pair]) -> Partition | None:
    """Join the two most confused groups again and again, and take the finest with a top κ."""
    confusions = Counter(pairs)

    def confusion(groups: tuple[tuple[str, ...], tuple[str, ...]]) -> float:
        first, second = groups
        total = sum(confusions[a, b] + confusions[b, a] for a in first for b in second)
        return total / (len(first) * len(second))

    partition: Partition = [(name,) for name in classes]
    tried = []
    while len(partition) > 2 and confusion(pair := max(combinations(partition, 2), key=confusion)):
        joined = tuple(sorted(pair[0] + pair[1]))
        partition = sorted([joined, *(group for group in partition if group not in pair)])
        tried.append((partition, kappa(partition, pairs)))
    best = max((score for _, score in tried), default=0)
    return next((each for each, score in tried if score >= best - NEARLY_AS_GOOD), None)


def within_group(group: tuple[str, ...], pairs: Sequence[Pair]) -> WithinGroup:
    from scipy.special import chdtrc

    counts = Counter(pair for pair in pairs if pair[0] in group)
    truths = sorted({truth for truth, _ in counts})
    answers = sorted({answer for _, answer in counts})
    if not counts:
        return WithinGroup(group, inputs=0, right=0, by_chance=0, p_value=1, has_enough=False)
    table = np.array([[counts[truth, answer] for answer in answers] for truth in truths])
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    is_right = np.equal.outer(truths, answers)
    freedom = (len(truths) - 1) * (len(answers) - 1)
    p_value = chdtrc(freedom, ((table - expected) ** 2 / expected).sum()) if freedom else 1
    fewest = FEWEST_IF_CONSTANT if len(answers) == 1 else FEWEST_IF_GUESSING
    return WithinGroup(
        group,
        inputs=counts.total(),
        right=int(table[is_right].sum()),
        by_chance=float(expected[is_right].sum()),
        p_value=float(p_value),
        has_enough=len(truths) > 1 and bool(table.sum(axis=1).min() >= fewest),
    )
