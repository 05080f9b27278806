"""Languages that take counters."""

import numpy as np

from probe.tasks.base import Tokens, Variables
from probe.tasks.formal.definition import Sparse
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
