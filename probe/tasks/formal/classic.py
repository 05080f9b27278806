"""Formal languages that are built in: Tomita's seven, and two that need a counter."""

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from probe.automata.moore import Moore
from probe.formats.transitions import ACCEPT, REJECT


def _dfa(accepting: set[int], *rows: tuple[int, int]) -> Moore:
    outputs = [ACCEPT if state in accepting else REJECT for state in range(len(rows))]
    return Moore([{"0": on_zero, "1": on_one} for on_zero, on_one in rows], outputs)


TOMITA = {
    "tomita-1": _dfa({0}, (1, 0), (1, 1)),  # 1*
    "tomita-2": _dfa({0}, (2, 1), (0, 2), (2, 2)),  # (10)*
    # No odd run of 0s anywhere after an odd run of 1s.
    "tomita-3": _dfa({0, 1, 3}, (0, 1), (2, 0), (3, 4), (2, 3), (4, 4)),
    "tomita-4": _dfa({0, 1, 2}, (1, 0), (2, 0), (3, 0), (3, 3)),  # no 000
    "tomita-5": _dfa({0}, (1, 2), (0, 3), (3, 0), (2, 1)),  # even numbers of 0s and of 1s
    "tomita-6": _dfa({0}, (1, 2), (2, 0), (0, 1)),  # as many 0s as 1s, modulo 3
    "tomita-7": _dfa({0, 1, 2, 3}, (0, 1), (2, 1), (2, 3), (4, 3), (4, 4)),  # 0*1*0*1*
}

Count = tuple[int, bool] | None
"""How many are open, and whether any has closed; None once the input cannot be saved."""


@dataclass(frozen=True)
class CounterLanguage:
    opening: str
    closing: str
    may_reopen: bool

    def step(self, count: Count, token: str) -> Count:
        if count is None:
            return None
        depth, closed = count
        if token == self.opening:
            return None if closed else (depth + 1, False)
        return (depth - 1, not self.may_reopen) if depth else None

    def counts(self, tokens: Sequence[str]) -> list[Count]:
        counts: list[Count] = [(0, False)]
        for token in tokens:
            counts.append(self.step(counts[-1], token))
        return counts[1:]

    @functools.lru_cache(maxsize=256)  # noqa: B019 (there are two instances, and both last)
    def bounded(self, length: int) -> Moore:
        """A machine that is right on inputs up to `length`, to draw and label them by."""

        def successors(count: Count) -> dict[str, Count]:
            steps = {token: self.step(count, token) for token in (self.opening, self.closing)}
            return {token: c if c and c[0] <= length // 2 else None for token, c in steps.items()}

        start: Count = (0, False)
        return Moore.explore(start, successors, lambda c: ACCEPT if c and not c[0] else REJECT)


COUNTERS = {
    "anbn": CounterLanguage("a", "b", may_reopen=False),
    "dyck-1": CounterLanguage("(", ")", may_reopen=True),
}


def built_in(name: str) -> str | None:
    """The built-in language that `name` spells, as `Tomita3` and `aⁿbⁿ` do."""
    return next((known for known in (*TOMITA, *COUNTERS) if bare(known) == bare(name)), None)


def bare(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()
