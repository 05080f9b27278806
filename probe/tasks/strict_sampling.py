"""Analyses say of what `sample` gives that it is distinct, of one complexity and rightly answered.

A user's is held to that.
"""

from collections.abc import Collection
from copy import copy
from dataclasses import replace

import numpy as np

from probe.blame import blamed_on
from probe.errors import ProbeError, listing, log
from probe.tasks.base import Example, Task, Tokens


def with_strict_sampling(task: Task, words: Collection[str]) -> Task:
    """`words` are those that the run's model can read."""
    # Past the frozen dataclass, as it is no field. The copy keeps the `sample` that was written.
    vars(task)["sample"] = _StrictSample(copy(task), frozenset(words))
    return task


class _StrictSample:
    def __init__(self, task: Task, words: frozenset[str]) -> None:
        self._task, self._words = task, words
        self._name = f"{type(task).__name__}.sample"
        self._has_warned = False

    def __call__(self, complexity: int, count: int, rng: np.random.Generator) -> list[Example]:
        kept: dict[Tokens, Example] = {}
        with blamed_on(self._name):
            for example in self._task.sample(complexity, count, rng):
                if (own := self._task.complexity_of(example.input)) != complexity:
                    self._warn(f"an input of complexity {own} for {complexity}", example)
                elif target := self._task.answer(example.input) or example.target:
                    kept.setdefault(example.input, replace(example, target=target))
                else:
                    self._warn("an input that has no answer", example)
        if strange := {word for tokens in kept for word in tokens} - self._words:
            raise ProbeError(
                f"{self._name} gave {listing(sorted(strange))}, which the model cannot read. "
                "Sample only the words of the task's splits."
            )
        return list(kept.values())[:count]

    def _warn(self, fault: str, example: Example) -> None:
        if not self._has_warned:
            log.warning(f"{self._name} gave {fault}: “{example.text:.60}”. All such are left out.")
        self._has_warned = True
