"""The label that a language model should give a string."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self, cast

import numpy as np

from probe.automata.moore import Moore
from probe.automata.sampling import sample
from probe.tasks.base import Example, Splits, Task, Tokens
from probe.tasks.grammar import Grammar

RULED_OUT, INCOMPLETE, COMPLETE, ALLOWED = "ruled-out", "incomplete", "complete", "allowed"


def prefix_machine(task: Task, words: Sequence[str], can_end: bool) -> Moore | None:
    """A prefix is ruled out if no string of the task's language begins with it."""
    machine = task.machine
    if machine is None or any(" " in move for move in machine.moves):
        return None
    complete = {
        state
        for state, output in enumerate(machine.outputs)
        if output is not None and task.is_sentence(Example((), (output,)))
    }
    live = set(complete)
    while more := {s for s, row in enumerate(machine.transitions) if live & {*row.values()}} - live:
        live |= more

    def successors(state: int | None) -> dict[str, int | None]:
        row = {} if state is None else machine.transitions[state]
        return {word: row[word] if row.get(word) in live else None for word in words}

    def label(state: int | None) -> str:
        if state is None:
            return RULED_OUT
        return ALLOWED if not can_end else COMPLETE if state in complete else INCOMPLETE

    start = cast(int | None, 0)  # None is the dead state
    return Moore.explore(start, successors, label).minimised()


@dataclass(frozen=True)
class PrefixLanguage(Task):
    name: ClassVar = "language"
    words: Tokens
    truth: Moore | None

    def build(self, seed: int) -> tuple[Self, Splits]:
        return self, {}

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar.free(self.words)

    @property
    def machine(self) -> Moore | None:
        return self.truth

    def answer(self, tokens: Tokens) -> Tokens:
        return (self.truth.answer(tokens) or "",) if self.truth else ()

    def sample(self, complexity: int, count: int, rng: np.random.Generator) -> list[Example]:
        """Half are not ruled out. The rest are those with any word in place of their last."""
        if self.truth is None:
            return []
        live = [answer for answer in self.truth.answers if answer != RULED_OUT]
        inputs = sample(self.truth, complexity, count // 2, rng, live)
        inputs += [(*each[:-1], self.words[rng.integers(len(self.words))]) for each in inputs]
        return [self.example(tokens) for tokens in dict.fromkeys(inputs)]
