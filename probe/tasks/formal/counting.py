"""Languages that take counters."""

from itertools import accumulate

import numpy as np

from probe.tasks.base import Tokens, Variables
from probe.tasks.formal.definition import Definition, Sparse
from probe.tasks.formal.edits import one_of
from probe.tasks.formal.regular import label


class ThreeBlocks(Sparse):
    """aⁿbⁿcⁿ."""

    alphabet = ("a", "b", "c")
    state_variable = "count"
    usual_length = 45

    def accepts(self, tokens: Tokens) -> bool:
        return tokens == self._blocks(*[len(tokens) // 3] * 3)

    def members(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        return [] if length % 3 else [self._blocks(*[length // 3] * 3)] * count

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """Half the time, the blocks are in order but of other sizes, mostly by little."""
        if rng.random() < 0.5 and self.accepts(tokens):
            size = len(tokens) // 3
            shifts = rng.laplace(scale=1 + size / 4, size=2)
            first, second = np.sort(
                np.clip(np.round(np.add(shifts, (size, 2 * size))), 0, len(tokens))
            )
            return self._blocks(int(first), int(second - first), len(tokens) - int(second))
        return super().near_miss(tokens, rng)

    def variables(self, tokens: Tokens) -> Variables:
        """`count` is how many more `a` than `b` have come, and `second_count` `b` than `c`."""
        variables: Variables = {"answer": [], "count": [], "second_count": []}
        a = b = c = 0
        for token in tokens:
            if (
                (token == "a" and b)
                or (token == "b" and b == a)
                or (token == "c" and not c < b == a)
            ):
                break
            a, b, c = a + (token == "a"), b + (token == "b"), c + (token == "c")
            variables["answer"].append(label(a == c))
            variables["count"].append(str(a - b))
            variables["second_count"].append(str(b - c))
        variables["answer"] += [label(False)] * (len(tokens) - len(variables["answer"]))
        return variables

    def _blocks(self, *sizes: int) -> Tokens:
        blocks = zip(self.alphabet, sizes, strict=True)
        return tuple(token for token, size in blocks for _ in range(size))


class Majority(Definition):
    """More 1s than 0s."""

    alphabet = ("0", "1")
    state_variable = "count"

    def classify(self, tokens: Tokens) -> str:
        return label(2 * tokens.count("1") > len(tokens))

    def draw(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        """Half of each class is one flip from the other; the rest has any number of 1s."""
        drawn = []
        for ones in (range(length // 2, -1, -1), range(length // 2 + 1, length + 1)):
            for index in range(count):
                chosen = one_of(ones, rng) if index % 2 else ones[0]
                drawn.append(tuple(np.where(rng.permutation(length) < chosen, "1", "0").tolist()))
        return drawn

    def variables(self, tokens: Tokens) -> Variables:
        """`count` is how many more 1s than 0s have come."""
        leads = list(accumulate(1 if token == "1" else -1 for token in tokens))
        return {"answer": [label(lead > 0) for lead in leads], "count": list(map(str, leads))}
