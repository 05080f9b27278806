"""Unseen inputs for a classifier: some to fit explanations on, some to score them, and spares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice

import numpy as np

from probe.analysis.tools.substitution import substituted
from probe.automata.moore import Moves
from probe.errors import NotApplicable
from probe.runs.run import Run
from probe.tasks.base import Example
from probe.tasks.grammar import spell

FEWEST_HELD_OUT = 6
COMPLEXITIES_TRIED = 7
FEWEST_TO_DIVIDE = 30
LOPSIDED = 2 / 3
SPARES_FOR_EACH = 5
MOST_SPARES = 3000


@dataclass(frozen=True)
class Item:
    moves: Moves
    """One for each content word."""
    complexity: int
    truth: str
    weight: float = 1.0


class UnseenInputs:
    """Drawn at the first two complexities, from the top trained one, that have unseen inputs.

    One whose inputs all have one answer, as Dyck's odd lengths do, is passed over if it can be.

    Where one class is most of them, a constant would fit even a perfect network. Then every class
    is given the same weight (`balanced`), and the rare ones are kept for scoring.
    """

    def __init__(self, run: Run, count: int, rng: np.random.Generator) -> None:
        self._run, self._count, self._rng = run, count, rng
        self._trained = {example.input for example in run.splits["train"]}
        self._answers: dict[Moves, str] = {}
        self._classes = {(name,) for name in run.network.vocabulary.outputs}
        self.has_unanswerable = False
        """Whether any input was left out because its answer is none of the model's classes."""
        pools = self._pools()
        counts = Counter(item.truth for items in pools.values() for item in items)
        if len(counts) == 1:
            raise NotApplicable(
                "all unseen inputs have one answer, so a constant would be right too"
            )
        self.complexities = list(pools)
        self.balanced = max(counts.values()) > LOPSIDED * counts.total()
        self.fitting: list[Item] = []
        self.scored: list[Item] = []
        for items in pools.values():
            if self.balanced:
                items.sort(key=lambda item: counts[item.truth] < FEWEST_TO_DIVIDE)
            fitted = len(items) // 3 if self.scored or len(items) >= FEWEST_TO_DIVIDE else 0
            self.fitting += items[:fitted]
            self.scored += items[fitted:]
        if self.balanced:
            self.fitting, self.scored = _balanced(self.fitting), _balanced(self.scored)

    @cached_property
    def spares(self) -> list[Item]:
        """Many more, among which to look for the rare ones that tell explanations apart."""
        used = {item.moves for item in (*self.fitting, *self.scored)}
        count = min(SPARES_FOR_EACH * self._count, MOST_SPARES)
        drawn = (item for level in self.complexities for item in self._drawn(level, count))
        return [item for item in drawn if item.moves not in used]

    def neighbours(self, items: Sequence[Item], tries: int) -> list[Item]:
        """Unseen inputs that differ from one of these in one word."""
        fitted, task = {item.moves for item in self.fitting}, self._run.task
        found: dict[Moves, Item] = {}
        for item in islice(cycle(items), tries):
            tokens = spell(item.moves)
            place = int(self._rng.integers(len(tokens)))
            for edited in substituted(self._run, tokens, place, self._rng)[:1]:
                example = task.example(edited)
                if edited not in self._trained and example.target in self._classes:
                    near = self._item(example, task.complexity_of(edited))
                    found[near.moves] = near
        return [item for moves, item in found.items() if moves not in fitted]

    def network(self, inputs: Sequence[Moves]) -> list[str | None]:
        """The network's answers, each worked out once."""
        if new := [moves for moves in dict.fromkeys(inputs) if moves not in self._answers]:
            outputs = self._run.network.outputs([spell(moves) for moves in new])
            self._answers.update(zip(new, (output[0] for output in outputs), strict=True))
        return [self._answers[moves] for moves in inputs]

    def task(self, inputs: Sequence[Moves]) -> list[str | None]:
        """The true answers, or None for words that are no input of the task's."""
        task = self._run.task
        answers = (
            task.answer(spell(moves)) if task.grammar is None or task.grammar.answer(moves) else ()
            for moves in inputs
        )
        return [answer[0] if answer else None for answer in answers]

    def answers(self, items: Sequence[Item]) -> list[str]:
        return [answer or "" for answer in self.network([item.moves for item in items])]

    def _pools(self) -> dict[int, list[Item]]:
        top = self._run.trained_complexities[-1]
        pools: dict[int, list[Item]] = {}
        telling: dict[int, list[Item]] = {}
        for complexity in range(top, top + COMPLEXITIES_TRIED):
            if len(items := self._drawn(complexity, self._count)) >= FEWEST_HELD_OUT:
                pools[complexity] = items
                if len({item.truth for item in items}) > 1:
                    telling[complexity] = items
            if len(telling) == 2:
                return telling
        if len(pools) >= 2:
            chosen = list(telling | pools)[:2]
            return {complexity: pools[complexity] for complexity in sorted(chosen)}
        within = "" if self._run.network.context is None else " within the model's context"
        if self.has_unanswerable:
            within += " whose answers are among the model's classes"
        raise NotApplicable(
            f"its task has fewer than {FEWEST_HELD_OUT} unseen inputs of each length{within}"
        )

    def _drawn(self, complexity: int, count: int) -> list[Item]:
        drawn, takes = self._run.task.sample(complexity, count, self._rng), self._run.network.takes
        fresh = [e for e in drawn if e.input not in self._trained and takes(e.input)]
        self.has_unanswerable |= any(each.target not in self._classes for each in fresh)
        fresh = [each for each in fresh if each.target in self._classes]
        return [self._item(fresh[index], complexity) for index in self._rng.permutation(len(fresh))]

    def _item(self, example: Example, complexity: int) -> Item:
        grammar = self._run.task.grammar
        moves = (grammar and grammar.parse(example.input)) or example.input
        return Item(moves, complexity, example.target[0])


def _balanced(items: Sequence[Item]) -> list[Item]:
    counts = Counter(item.truth for item in items)
    return [replace(item, weight=1 / counts[item.truth]) for item in items]
