"""Explanations of a network's answers, each fitted on some inputs and scored on others."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from probe.automata.moore import Moves
from probe.models.interface import Model
from probe.tasks.grammar import spell


@dataclass(frozen=True)
class Item:
    moves: Moves
    """One for each content word."""
    truth: str
    answer: str
    """The network's."""
    weight: float = 1.0


@dataclass(frozen=True)
class Explanation:
    strategy: str
    label: str
    predict: Callable[[Sequence[Item]], list[str]]
    suffix_length: int | None = None

    def fit(self, items: Sequence[Item]) -> float:
        return self._share(items, [item.answer for item in items])

    def task_accuracy(self, items: Sequence[Item]) -> float:
        return self._share(items, [item.truth for item in items])

    def _share(self, items: Sequence[Item], wanted: Sequence[str]) -> float:
        # An input no longer than the suffix would match trivially.
        if len(items[0].moves) <= (self.suffix_length or 0):
            return np.nan
        same = [a == b for a, b in zip(self.predict(items), wanted, strict=True)]
        return float(np.average(same, weights=[item.weight for item in items]))


def commonest_answer(items: Sequence[Item]) -> str:
    return Counter(item.answer for item in items).most_common(1)[0][0]


def constant(fitting: Sequence[Item]) -> Explanation:
    answer = commonest_answer(fitting)
    return Explanation("majority", f"always {answer}", lambda items: [answer] * len(items))


def composition() -> Explanation:
    return Explanation("compositional", "the true answer", lambda items: [i.truth for i in items])


def suffix(length: int, fitting: Sequence[Item], network: Model) -> Explanation:
    """The network's own answer to the last few words alone.

    Those words may not be a phrase (`'s child`), so if it fits better, its usual answer to longer
    inputs that end so is taken instead.
    """
    endings: dict[Moves, list[Item]] = defaultdict(list)
    for item in fitting:
        endings[item.moves[-length:]].append(item)

    def own(items: Sequence[Item]) -> list[str]:
        return [output[0] for output in network.outputs([spell(i.moves[-length:]) for i in items])]

    def usual(items: Sequence[Item]) -> list[str]:
        # An item never votes on itself, so that the two can be compared on the fitting items.
        voters = ([v for v in endings.get(i.moves[-length:], []) if v is not i] for i in items)
        return [
            commonest_answer(v) if v else alone for v, alone in zip(voters, own(items), strict=True)
        ]

    label = "the last word" if length == 1 else f"the last {length} words"
    longer = [item for item in fitting if len(item.moves) > length]
    ways = [Explanation("suffix", label, predict, length) for predict in (own, usual)]
    return max(ways, key=lambda way: way.fit(longer))


Partition = list[tuple[str, ...]]


def kappa(partition: Partition, items: Sequence[Item]) -> float:
    """Cohen's κ between the group of the network's answer and that of the true one."""
    group = {name: index for index, names in enumerate(partition) for name in names}
    pairs = Counter((group[item.truth], group[item.answer]) for item in items)
    table = np.zeros((len(partition), len(partition)))
    for cell, count in pairs.items():
        table[cell] = count / len(items)
    chance = table.sum(axis=0) @ table.sum(axis=1)
    return float((table.trace() - chance) / (1 - chance)) if chance < 1 - 1e-9 else 0.0


def merged_classes(
    classes: Sequence[str], fitting: Sequence[Item], enough: float
) -> Partition | None:
    """Join the two most confused groups until κ is high enough; failing that, the best seen."""
    confusions = Counter((item.truth, item.answer) for item in fitting)

    def confusion(first: tuple[str, ...], second: tuple[str, ...]) -> float:
        total = sum(confusions[a, b] + confusions[b, a] for a in first for b in second)
        return total / (len(first) * len(second))

    partition: Partition = [(name,) for name in classes]
    tried = []
    while len(partition) > 2:
        pair = max(combinations(partition, 2), key=lambda pair: confusion(*pair))
        joined = tuple(sorted(pair[0] + pair[1]))
        partition = sorted([joined, *(group for group in partition if group not in pair)])
        tried.append(partition)
    return max(tried, key=lambda each: min(enough, kappa(each, fitting)), default=None)
