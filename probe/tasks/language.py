"""Classify the strings of a formal language."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self, cast

import numpy as np

from probe.automata.moore import Moore
from probe.errors import unknown
from probe.settings import option
from probe.tasks.automaton import Automaton
from probe.tasks.base import MAX_EXAMPLES, Example, Splits, Task, Tokens, Variables
from probe.tasks.formal.balancing import balanced_splits
from probe.tasks.formal.catalogue import BUILT_IN, definition_named
from probe.tasks.formal.definition import Definition
from probe.tasks.formal.drawing import in_turn, pools_of
from probe.tasks.grammar import Grammar
from probe.tasks.languages import built_in
from probe.tasks.splitting import refuse_too_much


@dataclass(frozen=True)
class Language(Task):
    """Classify the strings of a formal language."""

    name: ClassVar = "language"
    defaults: ClassVar = {"hidden": 64}

    source: str = option("", "A built-in language's name.", positional=True)
    max_length: int | None = option(None, "Longest input, if not 20.", minimum=1, maximum=500)
    examples: int = option(4000, "About how many inputs to draw.", minimum=20, maximum=MAX_EXAMPLES)

    def loaded(self) -> Self:
        if built_in(self.source):
            return cast(Self, Automaton(self.source, self.max_length, self.examples).loaded())
        self._definition  # noqa: B018
        return self

    def build(self, seed: int) -> tuple[Self, Splits]:
        if not isinstance(task := self.loaded(), Language):
            return task.build(seed)
        longest = self.max_length or task._definition.usual_length
        refuse_too_much(self.examples, longest)
        rng = np.random.default_rng([seed, 1])
        return task, balanced_splits(task._definition, longest, self.examples, rng)

    @property
    def label(self) -> str:
        return self.source

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar.of(self.machine) if self.machine else Grammar.free(self._definition.alphabet)

    @property
    def machine(self) -> Moore | None:
        return self._definition.machine

    def answer(self, tokens: Tokens) -> Tokens:
        if not tokens or not set(tokens) <= set(self._definition.alphabet):
            return ()
        answer = self._definition.classify(tuple(tokens))
        return () if answer is None else (answer,)

    def sample(self, complexity: int, count: int, rng: np.random.Generator) -> list[Example]:
        """Each class as often as the others, as far as it has inputs, and mostly near misses."""
        pools = pools_of(self._definition, complexity, count, rng) if complexity > 0 else {}
        answers = {tokens: answer for answer, pool in pools.items() for tokens in pool}
        return [Example(tokens, (answers[tokens],)) for tokens in in_turn(pools.values())[:count]]

    def variables(self, tokens: Tokens) -> Variables:
        own = self._definition.variables(tokens)
        padded = {name: values + [""] * (len(tokens) - len(values)) for name, values in own.items()}
        return padded | super().variables(tokens)

    @property
    def state_variable(self) -> str | None:
        return self._definition.state_variable

    def alternatives(self, tokens: Tokens, position: int) -> Sequence[str]:
        return [other for other in self._definition.alphabet if other != tokens[position]]

    @cached_property
    def _definition(self) -> Definition:
        if (definition := definition_named(self.source)) is None:
            raise unknown("language", self.source, BUILT_IN)
        return definition
