"""Languages that a finite machine decides."""

from collections.abc import Callable, Hashable, Sequence
from typing import Self, TypeVar

import numpy as np

from probe.automata.moore import Moore
from probe.automata.sampling import sample
from probe.formats.limits import MAX_LENGTH
from probe.tasks.base import Tokens, Variables
from probe.tasks.formal.definition import Definition

State = TypeVar("State", bound=Hashable)


class Regular(Definition):
    state_variable = "state"
    machine: Moore

    def __init__(self, machine: Moore) -> None:
        self.machine = machine
        self.alphabet = machine.moves
        self.classes = machine.answers
        self.usual_length = min(MAX_LENGTH, max(Definition.usual_length, 2 * machine.depth))

    @classmethod
    def of(
        cls,
        alphabet: Sequence[str],
        start: State,
        step: Callable[[State, str], State],
        output: Callable[[State], str | None],
    ) -> Self:
        def successors(state: State) -> dict[str, State]:
            return {token: step(state, token) for token in alphabet}

        return cls(Moore.explore(start, successors, output).minimised())

    def classify(self, tokens: Tokens) -> str | None:
        return self.machine.answer(tokens)

    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        by_class = (sample(self.machine, length, count, rng, [each]) for each in self.classes)
        return [tokens for inputs in by_class for tokens in inputs]

    def variables(self, tokens: Tokens) -> Variables:
        return machine_variables(self.machine, tokens)


def machine_variables(machine: Moore, tokens: Tokens) -> Variables:
    """Its answer and its state after each token, as far as it can follow."""
    path = machine.path(tokens)
    return {
        "answer": [machine.outputs[state] or "" for state in path],
        "state": [f"s{state}" for state in path],
    }
