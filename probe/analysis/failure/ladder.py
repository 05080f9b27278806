"""Explanations that predict a network's answers.

Each shortcut is fitted twice in the same way: to the network, and as a control to the task.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np

from probe.analysis.failure.inputs import Item, UnseenInputs
from probe.automata.moore import Moves

Strategy = Literal[
    "majority", "compositional", "length", "suffix", "prefix", "bag-of-words", "merged-classes"
]
End = Literal["suffix", "prefix"]
Answerer = Callable[[Sequence[Moves]], list[str | None]]
"""The network, or the task."""
Predictor = Callable[[Sequence[Item]], list[str | None]]
"""An answer for each item, or None where the rule has nothing to say."""

SHUFFLES = 3
GLANCE = 20
"""Inputs that are tried first, since they refute most predictors at little cost."""


@dataclass(frozen=True)
class Explanation:
    strategy: Strategy
    label: str
    predict: Predictor
    control: Predictor | None = None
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


def constant(inputs: UnseenInputs) -> Explanation:
    answer = commonest_answer(inputs.network, inputs.fitting)

    def always(items: Sequence[Item]) -> list[str | None]:
        return [answer] * len(items)

    return Explanation("majority", f"always {answer}", always, control=always)


def length_alone(inputs: UnseenInputs) -> Explanation:
    def usual(answerer: Answerer) -> Predictor:
        return _usual(answerer, inputs.fitting, lambda item: item.complexity)

    return Explanation("length", "the input's length", usual(inputs.network), usual(inputs.task))


def window(end: End, length: int, inputs: UnseenInputs) -> Explanation:
    """The answer follows from the last or first few words."""
    words = _Window(end, length, inputs.fitting)
    side = "last" if end == "suffix" else "first"
    return Explanation(
        end,
        label=f"the {side} word" if length == 1 else f"the {side} {length} words",
        predict=words.best_predictor(inputs.network),
        control=words.best_predictor(inputs.task),
        window=length,
    )


@dataclass(frozen=True)
class _Window:
    end: End
    length: int
    fitting: Sequence[Item]

    def best_predictor(self, answerer: Answerer) -> Predictor:
        """The answer to the window's words alone, or the usual one to inputs that have them.

        Those words may not be a phrase (`'s child`), or be answered otherwise when nothing comes
        with them, and may be too many for each to have a usual answer. A longer window would then
        win. So they are also set in one fixed input, which is taken if it gives every answer.
        """

        def alone(items: Sequence[Item]) -> list[str | None]:
            return answerer([self._kept(item) for item in items])

        def set_in_another(items: Sequence[Item]) -> list[str | None]:
            return answerer([self._transplanted(item) for item in items])

        def misses(predictor: Predictor, items: Sequence[Item]) -> int:
            wanted = answerer([item.moves for item in items])
            return sum(a != b for a, b in zip(predictor(items), wanted, strict=True))

        longer = [item for item in self.fitting if self._is_longer(item)]
        usual = _usual(answerer, self.fitting, self._kept)
        candidates = [self._either(alone, usual), self._either(usual, alone)]
        best = min(candidates, key=lambda each: misses(each, longer))
        if not misses(best, longer):
            return best
        transplanted = self._either(set_in_another, best)
        if misses(transplanted, longer[:GLANCE]) or misses(transplanted, longer):
            return best
        return transplanted

    def _either(self, first: Predictor, second: Predictor) -> Predictor:
        """The second speaks where the first is silent."""

        def predict(items: Sequence[Item]) -> list[str | None]:
            answers = zip(items, first(items), second(items), strict=True)
            return [(a or b) if self._is_longer(item) else None for item, a, b in answers]

        return predict

    def _is_longer(self, item: Item) -> bool:
        """An input no longer than the window would match trivially."""
        return len(item.moves) > self.length

    def _kept(self, item: Item) -> Moves:
        return item.moves[-self.length :] if self.end == "suffix" else item.moves[: self.length]

    def _transplanted(self, item: Item) -> Moves:
        host = self.fitting[-1].moves  # of the higher complexity
        if self.end == "suffix":
            return host[: -self.length] + self._kept(item)
        return self._kept(item) + host[self.length :]


def bag_of_words(inputs: UnseenInputs, rng: np.random.Generator) -> Explanation:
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

    def rule(answerer: Answerer) -> Predictor:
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


def _usual(
    answerer: Answerer, fitting: Sequence[Item], kind: Callable[[Item], Hashable]
) -> Predictor:
    """The commonest answer to the fitting items of the same kind."""
    inputs = [item.moves for item in fitting]
    given = dict(zip(inputs, answerer(inputs), strict=True))
    votes: dict[Hashable, Counter[str | None]] = defaultdict(Counter)
    for item in fitting:
        votes[kind(item)][given[item.moves]] += 1

    def usual(item: Item) -> str | None:
        counts = dict(votes.get(kind(item), {}))
        if counts and item.moves in given:  # an item never votes on itself
            counts[given[item.moves]] -= 1
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None

    return lambda items: list(map(usual, items))
