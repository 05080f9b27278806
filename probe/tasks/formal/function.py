"""The language of a user's function, whose rare classes are found by growing shorter inputs."""

import numbers
from collections import deque
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from probe.blame import blamed_on
from probe.errors import ProbeError, listing
from probe.formats.limits import MAX_LENGTH
from probe.formats.transitions import ACCEPT, REJECT
from probe.tasks.base import Tokens, Variables
from probe.tasks.formal.definition import Definition, random_strings
from probe.tasks.formal.drawing import Pools
from probe.tasks.formal.edits import disguised, grown, one_of

MAX_CLASSES = 200
MOST_TO_LIST = 5_000
"""A length with no more strings than this is searched in full."""
RANDOM_TRIES = 100
ENOUGH = 20
"""Inputs of one class and length, to grow longer ones from."""
TRIES_TO_GROW = 800
TRIES_FOR_EACH = 20
MOST_INSERTED = 6
INSERTIONS_KEPT = 50


class Function(Definition):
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
        self._stock: list[Pools] = [{}]
        """By length. Each is found with a seed of its own, so that no draw depends on another."""
        self._insertions: list[deque[Tokens]] = [deque(maxlen=INSERTIONS_KEPT)]
        """Those that had kept an input in its class, by the time that each length was stocked."""

    def classes_up_to(self, longest: int) -> list[str]:
        found: set[str] = set()
        for length in range(1, longest + 1):
            found.update(stock := self._stocked(length))
            if len(found) > MAX_CLASSES:
                raise ProbeError(f"{self._name} gives more than {MAX_CLASSES} classes, the limit.")
            for answer, inputs in stock.items():
                self._refuse_unsteady(inputs[:ENOUGH], answer)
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
        if length > MAX_LENGTH:
            return []
        stock = self._stocked(length)
        pools = self._sorted(random_strings(self.alphabet, length, count, rng))
        for answer, known in stock.items():
            pool = pools.setdefault(answer, [])
            if not self._is_listed(length):
                wanted, insertions = count - len(pool), self._insertions[length].copy()
                pool += self._grown(
                    answer, length, wanted, TRIES_FOR_EACH * wanted, insertions, rng
                )
            pool += [known[index] for index in rng.permutation(len(known))[: count - len(pool)]]
        return [tokens for pool in pools.values() for tokens in pool]

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        return disguised(tokens, rng) if rng.random() < 0.5 else super().near_miss(tokens, rng)

    def variables(self, tokens: Tokens) -> Variables:
        return {"answer": [self.classify(tokens[: end + 1]) for end in range(len(tokens))]}

    def _is_listed(self, length: int) -> bool:
        return len(self.alphabet) ** length <= MOST_TO_LIST

    def _sorted(self, inputs: Sequence[Tokens]) -> Pools:
        pools: Pools = {}
        for tokens in dict.fromkeys(inputs):
            pools.setdefault(self.classify(tokens), []).append(tokens)
        return pools

    def _stocked(self, length: int) -> Pools:
        for size in range(len(self._stock), length + 1):
            insertions, rng = self._insertions[-1].copy(), np.random.default_rng(size)
            if self._is_listed(size):
                pools = self._sorted(list(product(self.alphabet, repeat=size)))
            else:
                pools = self._sorted(random_strings(self.alphabet, size, RANDOM_TRIES, rng))
                for answer in sorted(set().union(*self._stock[-MOST_INSERTED:])):
                    wanted = ENOUGH - len(pools.get(answer, ()))
                    if new := self._grown(answer, size, wanted, TRIES_TO_GROW, insertions, rng):
                        pools.setdefault(answer, []).extend(dict.fromkeys(new))
            self._stock.append(pools)
            self._insertions.append(insertions)
        return self._stock[length]

    def _grown(
        self,
        answer: str,
        length: int,
        wanted: int,
        tries: int,
        insertions: deque[Tokens],
        rng: np.random.Generator,
    ) -> list[Tokens]:
        """Put a few tokens into shorter inputs of a class, mostly such as have worked before."""
        gaps = range(1, min(MOST_INSERTED, length - 1) + 1)
        parents = {gap: pool for gap in gaps if (pool := self._stock[length - gap].get(answer))}
        proven = [each for each in insertions if len(each) in parents]
        found: list[Tokens] = []
        for _ in range(tries if parents else 0):
            if len(found) >= wanted:
                break
            if proven and rng.random() < 0.75:
                inserted = one_of(proven, rng)
            else:
                (inserted,) = random_strings(self.alphabet, one_of(list(parents), rng), 1, rng)
            child = grown(one_of(parents[len(inserted)], rng), inserted, rng)
            if self.classify(child) == answer:
                found.append(child)
                insertions.append(inserted)
        return found

    def _refuse_unsteady(self, inputs: Sequence[Tokens], answer: str) -> None:
        for tokens in inputs:
            if (again := self.classify(tokens)) != answer:
                raise ProbeError(
                    f"{self._name} gave {answer} and then {again} for “{' '.join(tokens)}”. Its "
                    "answer must depend on its input alone."
                )
