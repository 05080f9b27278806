"""Explanations that predict a network's answers.

Each shortcut is fitted twice in the same way: to the network, and as a control to the task.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np

from probe.analysis.failure.inputs import Inputs, Item
from probe.automata.moore import Moves

Strategy = Literal[
    "majority", "compositional", "length", "suffix", "prefix", "bag-of-words", "merged-classes"
]
Answerer = Callable[[Sequence[Moves]], list[str | None]]
"""The network, or the task."""
Rule = Callable[[Sequence[Item]], list[str | None]]
"""An answer for each item, or None where the rule has nothing to say."""

SHUFFLES = 3


@dataclass(frozen=True)
class Explanation:
    strategy: Strategy
    label: str
    predict: Rule
    control: Rule | None = None
    """The same shortcut, taken through the task's answers."""
    window: int | None = None
    """How many words a suffix or prefix has."""
    pinned: Mapping[str, int] = field(default_factory=dict)
    """The longest `prefix` and `suffix` that a bag's shuffles never change, as the grammar allows
    no other words there."""


def composition() -> Explanation:
    return Explanation("compositional", "the true answer", lambda items: [i.truth for i in items])


def commonest_answer(answerer: Answerer, items: Sequence[Item]) -> str | None:
    return Counter(answerer([item.moves for item in items])).most_common(1)[0][0]


def constant(inputs: Inputs) -> Explanation:
    answer = commonest_answer(inputs.network, inputs.fitting)

    def always(items: Sequence[Item]) -> list[str | None]:
        return [answer] * len(items)

    return Explanation("majority", f"always {answer}", always, control=always)


def length_alone(inputs: Inputs) -> Explanation:
    def usual(answerer: Answerer) -> Rule:
        return _usual(answerer, inputs.fitting, lambda item: item.complexity)

    return Explanation("length", "the input's length", usual(inputs.network), usual(inputs.task))


def window(strategy: Literal["suffix", "prefix"], length: int, inputs: Inputs) -> Explanation:
    """The network's own answer to the last or first few words alone.

    Those words may not be a phrase (`'s child`), so if it fits better, its usual answer to longer
    inputs that have them is taken instead.
    """

    def kept(item: Item) -> Moves:
        return item.moves[-length:] if strategy == "suffix" else item.moves[:length]

    def rule(answerer: Answerer, prefer_usual: bool) -> Rule:
        usual = _usual(answerer, inputs.fitting, kept)

        def predict(items: Sequence[Item]) -> list[str | None]:
            alone, voted = answerer([kept(item) for item in items]), usual(items)
            first, second = (voted, alone) if prefer_usual else (alone, voted)
            # An input no longer than the window would match trivially.
            return [
                (best or other) if len(item.moves) > length else None
                for item, best, other in zip(items, first, second, strict=True)
            ]

        return predict

    def better_rule(answerer: Answerer) -> Rule:
        wanted = answerer([item.moves for item in inputs.fitting])

        def matches(each: Rule) -> int:
            return sum(a == b for a, b in zip(each(inputs.fitting), wanted, strict=True))

        return max(rule(answerer, False), rule(answerer, True), key=matches)

    end = "last" if strategy == "suffix" else "first"
    return Explanation(
        strategy,
        label=f"the {end} word" if length == 1 else f"the {end} {length} words",
        predict=better_rule(inputs.network),
        control=better_rule(inputs.task),
        window=length,
    )


def bag_of_words(inputs: Inputs, rng: np.random.Generator) -> Explanation:
    """The network's own answer to the same words in another order that the task allows."""

    def is_input(moves: Moves) -> bool:
        return inputs.task([moves]) != [None]

    @cache
    def reordered(moves: Moves) -> Moves:
        for _ in range(SHUFFLES):
            shuffled = tuple(moves[index] for index in rng.permutation(len(moves)).tolist())
            if shuffled != moves and is_input(shuffled):
                return shuffled
        # Under a strict grammar few orders are inputs, so go from one to the next by swaps.
        for first, second in rng.integers(len(moves), size=(SHUFFLES * len(moves), 2)).tolist():
            swapped = list(moves)
            swapped[first], swapped[second] = moves[second], moves[first]
            if is_input(tuple(swapped)):
                moves = tuple(swapped)
        return moves

    def rule(answerer: Answerer) -> Rule:
        def predict(items: Sequence[Item]) -> list[str | None]:
            answers = answerer([reordered(item.moves) for item in items])
            return [
                answer if reordered(item.moves) != item.moves else None
                for item, answer in zip(items, answers, strict=True)
            ]

        return predict

    orders = [(item.moves, reordered(item.moves)) for item in inputs.scored]
    return Explanation(
        "bag-of-words",
        label="the words in any order",
        predict=rule(inputs.network),
        control=rule(inputs.task),
        pinned={
            "prefix": min(_shared_start(old, new) for old, new in orders),
            "suffix": min(_shared_start(old[::-1], new[::-1]) for old, new in orders),
        },
    )


def _shared_start(first: Moves, second: Moves) -> int:
    differing = (place for place, move in enumerate(first) if move != second[place])
    return next(differing, len(first))


def _usual(answerer: Answerer, fitting: Sequence[Item], kind: Callable[[Item], Hashable]) -> Rule:
    """The commonest answer to the fitting items of the same kind."""
    inputs = [item.moves for item in fitting]
    given = dict(zip(inputs, answerer(inputs), strict=True))
    votes: dict[Hashable, Counter[str | None]] = defaultdict(Counter)
    for item in fitting:
        votes[kind(item)][given[item.moves]] += 1

    def usual(item: Item) -> str | None:
        counts = votes.get(kind(item))
        if counts and item.moves in given:  # an item never votes on itself
            counts = counts - Counter([given[item.moves]])
        return max(counts, key=counts.__getitem__) if counts else None

    return lambda items: list(map(usual, items))
