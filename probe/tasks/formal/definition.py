"""What probe must know of a formal language to make data of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from probe.automata.moore import Moore
from probe.formats.transitions import ACCEPT, REJECT, acceptance
from probe.tasks.base import Tokens, Variables
from probe.tasks.formal.edits import edited

MEMBERS_FOR_EACH_RANDOM_INPUT = 2


class Definition(ABC):
    """Gives a class to strings over an alphabet."""

    alphabet: Sequence[str]
    classes: Sequence[str] = (REJECT, ACCEPT)
    machine: Moore | None = None
    """The minimal one, if a finite machine is known to decide it."""
    state_variable: str | None = None
    usual_length: int = 20
    """Of the longest input to train on."""

    @abstractmethod
    def classify(self, tokens: Tokens) -> str | None:
        """The class of a non-empty string over the alphabet, or None if it has none."""

    @abstractmethod
    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        """Up to `count` inputs of each class, with repeats."""

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """An input as long and nearly the same, which may or may not have another class."""
        return edited(tokens, self.alphabet, rng)

    def variables(self, tokens: Tokens) -> Variables:
        return {}


class Sparse(Definition):
    """A language whose members must be generated, since few random strings are among them."""

    @abstractmethod
    def accepts(self, tokens: Tokens) -> bool: ...

    @abstractmethod
    def members(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        """`count` of them, with repeats; none if none has this length."""

    def classify(self, tokens: Tokens) -> str:
        return acceptance(self.accepts(tokens))

    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        members = self.members(length, count, rng)
        others = random_strings(self.alphabet, length, count // MEMBERS_FOR_EACH_RANDOM_INPUT, rng)
        return members + others


def rejecting_after(answers: list[str], tokens: Tokens) -> list[str]:
    """An answer for each token, given those up to where the input could no longer be saved."""
    return answers + [REJECT] * (len(tokens) - len(answers))


def random_strings(
    alphabet: Sequence[str], length: int, count: int, rng: np.random.Generator
) -> list[Tokens]:
    rows = rng.integers(len(alphabet), size=(count, length)).tolist()
    return [tuple(alphabet[index] for index in row) for row in rows]
