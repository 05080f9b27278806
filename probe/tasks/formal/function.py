"""The language of a user's function."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from probe.blame import blamed_on
from probe.errors import ProbeError, listing
from probe.formats.limits import MAX_LENGTH
from probe.formats.transitions import ACCEPT, REJECT
from probe.tasks.base import Tokens, Variables
from probe.tasks.formal.definition import Definition
from probe.tasks.formal.edits import disguised
from probe.tasks.formal.search import ClassSearch

MAX_CLASSES = 200
ASKED_AGAIN = 20


class FunctionLanguage(Definition):
    """It is given a string if every token is one character, and otherwise a tuple of tokens."""

    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        alphabet: Sequence[str],
        classes: Sequence[str] = (),
    ) -> None:
        self._function, self._name = function, name
        self.alphabet, self.classes = alphabet, classes
        self._takes_text = all(len(token) == 1 for token in alphabet)
        self._search = ClassSearch(self.classify, alphabet)

    def classes_up_to(self, longest: int) -> list[str]:
        found: set[str] = set()
        for length in range(1, longest + 1):
            stock = self._search.stock(length)
            found.update(stock)
            if len(found) > MAX_CLASSES:
                raise ProbeError(f"{self._name} gives more than {MAX_CLASSES} classes, the limit.")
            for answer, inputs in stock.items():
                self._refuse_unsteady(inputs[:ASKED_AGAIN], answer)
        if len(found) == 1:
            given = "a string" if self._takes_text else "a tuple of tokens"
            raise ProbeError(
                f"{self._name} gives {found.pop()} for every input that was tried, of up to "
                f"{longest} tokens among {listing(self.alphabet)}. It is given {given}. If its "
                "other inputs are too rare to find, write a probe.Task that makes them."
            )
        if {"0", REJECT} <= found or {"1", ACCEPT} <= found:
            raise ProbeError(f"{self._name} gives {listing(sorted(found))}. Return `bool(…)`.")
        return sorted(found)

    def classify(self, tokens: Tokens) -> str:
        given = "".join(tokens) if self._takes_text else tokens
        with blamed_on(f"On {given!r:.60}, {self._name}"):
            try:
                answer = self._function(given)
            except SystemExit as error:
                raise RuntimeError("it exited") from error
        is_plain = isinstance(answer, str | numbers.Integral | np.bool_)
        if not is_plain or not (name := "_".join(str(answer).split())):
            raise ProbeError(
                f"{self._name} gives {answer!r:.60} for {given!r:.60}. It must give True or False, "
                "or a class as a word or a whole number."
            )
        return name

    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        return self._search.draw(length, count, rng) if length <= MAX_LENGTH else []

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        return disguised(tokens, rng) if rng.random() < 0.5 else super().near_miss(tokens, rng)

    def variables(self, tokens: Tokens) -> Variables:
        return {"answer": [self.classify(tokens[: end + 1]) for end in range(len(tokens))]}

    def _refuse_unsteady(self, inputs: Sequence[Tokens], answer: str) -> None:
        for tokens in inputs:
            if (again := self.classify(tokens)) != answer:
                raise ProbeError(
                    f"{self._name} gave {answer} and then {again} for “{' '.join(tokens)}”. Its "
                    "answer must depend on its input alone."
                )
