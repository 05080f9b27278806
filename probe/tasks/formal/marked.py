"""A string of bits, a mark, and the string again: backwards, or as it was."""

import numpy as np

from probe.formats.transitions import acceptance
from probe.tasks.base import Tokens, Variables
from probe.tasks.chance import one_of
from probe.tasks.formal.definition import Sparse, random_strings, rejecting_after
from probe.tasks.formal.edits import swapped

BITS = ("0", "1")
MARK = "#"


class Marked(Sparse):
    alphabet = (*BITS, MARK)
    state_variable = "due"

    def __init__(self, backwards: bool) -> None:
        self._backwards = backwards

    def accepts(self, tokens: Tokens) -> bool:
        first = tokens[: len(tokens) // 2]
        return MARK not in first and tokens == self._member(first)

    def members(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        if length % 2 == 0:
            return []
        return [self._member(first) for first in random_strings(BITS, length // 2, count, rng)]

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """Half the time, a 0 and a 1 on one side of the mark change places: no count shows it."""
        if rng.random() < 0.5 and self.accepts(tokens):
            middle = len(tokens) // 2
            side = one_of([range(middle), range(middle + 1, len(tokens))], rng)
            zeros, ones = ([place for place in side if tokens[place] == bit] for bit in BITS)
            if zeros and ones:
                return swapped(tokens, one_of(zeros, rng), one_of(ones, rng))
        return super().near_miss(tokens, rng)

    def variables(self, tokens: Tokens) -> Variables:
        """`depth` is how many bits wait to be matched, and `due` the one that is matched next."""
        variables: Variables = {"answer": [], "depth": [], "due": []}
        waiting: list[str] = []
        is_marked = False
        due_at = -1 if self._backwards else 0
        for token in tokens:
            if not is_marked and token == MARK:
                is_marked = True
            elif not is_marked:
                waiting.append(token)
            elif not waiting or waiting.pop(due_at) != token:
                break
            variables["answer"].append(acceptance(is_marked and not waiting))
            variables["depth"].append(str(len(waiting)))
            variables["due"].append(waiting[due_at] if waiting else "none")
        variables["answer"] = rejecting_after(variables["answer"], tokens)
        return variables

    def _member(self, first: Tokens) -> Tokens:
        return (*first, MARK, *(first[::-1] if self._backwards else first))
