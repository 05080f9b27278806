"""Find inputs of every class, however rare, by asking only for the classes of inputs.

Short lengths are listed in full. At the others, a class that random strings miss is grown from
its shorter inputs, by putting a few tokens into them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice, product

import numpy as np

from probe.tasks.base import Tokens
from probe.tasks.chance import one_of, shuffled
from probe.tasks.formal.definition import random_strings
from probe.tasks.formal.drawing import Pools
from probe.tasks.formal.edits import grown

MOST_TO_LIST = 5_000
RANDOM_TRIES = 100
STOCKED = 30
"""Inputs of one class and length, to grow longer ones from."""
TRIES_FOR_EACH = 30
MOST_INSERTED = 6


class ClassSearch:
    def __init__(self, classify: Callable[[Tokens], str], alphabet: Sequence[str]) -> None:
        self._classify, self._alphabet = classify, alphabet
        self._stock: list[Pools] = [{}]
        self._worked: dict[int, list[Tokens]] = defaultdict(list)
        """By length, the insertions that made its stock."""

    def stock(self, length: int) -> Pools:
        """Some of each class. Each length has a seed of its own, so no call affects another."""
        for size in range(len(self._stock), length + 1):
            self._stock.append(self._new_stock(size, np.random.default_rng(size)))
        return self._stock[length]

    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        """Up to `count` of each class."""
        stock = self.stock(length)
        pools = self._by_class(random_strings(self._alphabet, length, count, rng))
        for answer, known in stock.items():
            pool = pools.setdefault(answer, [])
            if not self._is_listed(length):
                pool += self._children(answer, length, count - len(pool), rng)
            pool += shuffled(known, rng)[: count - len(pool)]
        return [tokens for pool in pools.values() for tokens in pool]

    def _is_listed(self, length: int) -> bool:
        return len(self._alphabet) ** length <= MOST_TO_LIST

    def _by_class(self, inputs: Iterable[Tokens]) -> Pools:
        pools: Pools = {}
        for tokens in dict.fromkeys(inputs):
            pools.setdefault(self._classify(tokens), []).append(tokens)
        return pools

    def _new_stock(self, length: int, rng: np.random.Generator) -> Pools:
        if self._is_listed(length):
            return self._by_class(product(self._alphabet, repeat=length))
        pools = self._by_class(random_strings(self._alphabet, length, RANDOM_TRIES, rng))
        for answer in sorted(set().union(*self._stock[-MOST_INSERTED:])):
            wanted = STOCKED - len(pools.get(answer, ()))
            if children := self._children(answer, length, wanted, rng):
                pools.setdefault(answer, []).extend(children)
                self._worked[length] += children.values()
        return pools

    def _children(
        self, answer: str, length: int, wanted: int, rng: np.random.Generator
    ) -> dict[Tokens, Tokens]:
        """Inputs of this class, each with what was put into a shorter one to make it.

        Parents take turns, or those that are easy to extend, such as aaaa, would oust the rest.
        """
        shorter = range(max(1, length - MOST_INSERTED), length)
        parents = [tokens for size in shorter for tokens in self._stock[size].get(answer, ())]
        proven = defaultdict(list)
        for inserted in dict.fromkeys(each for size in shorter for each in self._worked[size]):
            proven[len(inserted)].append(inserted)
        children = {}
        for parent in islice(cycle(shuffled(parents, rng)), max(0, wanted)):
            gap = length - len(parent)
            for _ in range(TRIES_FOR_EACH):
                inserted = self._to_insert(parent, gap, proven[gap], rng)
                if self._classify(child := grown(parent, inserted, rng)) == answer:
                    children[child] = inserted
                    break
        return children

    def _to_insert(
        self, parent: Tokens, size: int, proven: Sequence[Tokens], rng: np.random.Generator
    ) -> Tokens:
        """Half the time any tokens; else some that have worked, or some of the parent's own."""
        if rng.random() < 0.5:
            return random_strings(self._alphabet, size, 1, rng)[0]
        if proven:
            return one_of(proven, rng)
        evenly_apart = (np.arange(size) + rng.random(size)) * len(parent) / size
        return tuple(parent[int(place)] for place in evenly_apart)
