"""Languages that take counters."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from probe.formats.transitions import acceptance
from probe.tasks.base import Tokens, Variables
from probe.tasks.chance import one_of
from probe.tasks.formal.definition import Definition, Sparse, rejecting_after


class ThreeBlocks(Sparse):
    """aⁿbⁿcⁿ."""

    alphabet = ("a", "b", "c")
    state_variable = "count"
    usual_length = 45

    def accepts(self, tokens: Tokens) -> bool:
        return tokens == self._member(len(tokens) // 3)

    def members(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        return [] if length % 3 else [self._member(length // 3)] * count

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """Half the time, the blocks are in order but of other sizes, mostly by little."""
        if rng.random() < 0.5 and self.accepts(tokens):
            size = len(tokens) // 3
            borders = np.array([size, 2 * size]) + rng.laplace(scale=1 + size / 4, size=2)
            first, second = sorted(borders.round().clip(0, len(tokens)).astype(int).tolist())
            return _blocks(a=first, b=second - first, c=len(tokens) - second)
        return super().near_miss(tokens, rng)

    def variables(self, tokens: Tokens) -> Variables:
        """`count` is how many more `a` than `b` have come, and `second_count` `b` than `c`."""
        counts = list(_running_counts(tokens))
        return {
            "answer": rejecting_after([acceptance(a == c) for a, _, c in counts], tokens),
            "count": [str(a - b) for a, b, _ in counts],
            "second_count": [str(b - c) for _, b, c in counts],
        }

    def _member(self, size: int) -> Tokens:
        return _blocks(a=size, b=size, c=size)


def _blocks(a: int, b: int, c: int) -> Tokens:
    return tuple("a" * a + "b" * b + "c" * c)


def _running_counts(tokens: Tokens) -> Iterator[tuple[int, int, int]]:
    """Of `a`, `b` and `c` after each token, for as long as the input could become aⁿbⁿcⁿ."""
    a = b = c = 0
    for token in tokens:
        if token == "a" and b == 0:
            a += 1
        elif token == "b" and b < a:
            b += 1
        elif token == "c" and c < b == a:
            c += 1
        else:
            return
        yield a, b, c


class Majority(Definition):
    """More 1s than 0s."""

    alphabet = ("0", "1")
    state_variable = "count"

    def classify(self, tokens: Tokens) -> str:
        return acceptance(2 * tokens.count("1") > len(tokens))

    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        """Half of each class is one flip from the other; the rest has any number of 1s."""
        # How many 1s each class can have, from the border between them outwards.
        too_few = range(length // 2, -1, -1)
        enough = range(length // 2 + 1, length + 1)
        drawn = []
        for possible in (too_few, enough):
            for index in range(count):
                ones = one_of(possible, rng) if index % 2 else possible[0]
                bits = np.where(rng.permutation(length) < ones, "1", "0")
                drawn.append(tuple(bits.tolist()))
        return drawn

    def variables(self, tokens: Tokens) -> Variables:
        """`count` is how many more 1s than 0s have come."""
        leads = list(accumulate(1 if token == "1" else -1 for token in tokens))
        return {"answer": [acceptance(lead > 0) for lead in leads], "count": list(map(str, leads))}
