"""The languages that the task `automaton` makes: Tomita's seven, and two that need a counter."""

import functools
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from probe.automata.moore import Moore
from probe.formats.transitions import acceptance


def _dfa(accepting: set[int], *rows: tuple[int, int]) -> Moore:
    outputs = [acceptance(state in accepting) for state in range(len(rows))]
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


class Nesting(NamedTuple):
    depth: int = 0
    only_closes: bool = False


@dataclass(frozen=True)
class CounterLanguage:
    opening: str
    closing: str
    may_reopen: bool

    def depths(self, tokens: Sequence[str]) -> Iterator[int]:
        """After each token, for as long as the input can be saved."""
        nesting: Nesting | None = Nesting()
        for token in tokens:
            if (nesting := self._step(nesting, token)) is None:
                return
            yield nesting.depth

    @functools.lru_cache(maxsize=256)  # noqa: B019 (there are two instances, and both last)
    def bounded(self, length: int) -> Moore:
        """A machine that is right on inputs up to `length`, to draw and label them by."""

        def step(nesting: Nesting | None, token: str) -> Nesting | None:
            after = self._step(nesting, token)
            return after if after and after.depth <= length // 2 else None

        def successors(nesting: Nesting | None) -> dict[str, Nesting | None]:
            return {token: step(nesting, token) for token in (self.opening, self.closing)}

        def output(nesting: Nesting | None) -> str:
            return acceptance(nesting is not None and nesting.depth == 0)

        start: Nesting | None = Nesting()
        return Moore.explore(start, successors, output)

    def _step(self, nesting: Nesting | None, token: str) -> Nesting | None:
        """None once the input cannot be saved."""
        if nesting is None:
            return None
        if token == self.opening and not nesting.only_closes:
            return Nesting(nesting.depth + 1)
        if token == self.closing and nesting.depth > 0:
            return Nesting(nesting.depth - 1, only_closes=not self.may_reopen)
        return None


COUNTERS = {
    "anbn": CounterLanguage("a", "b", may_reopen=False),
    "dyck-1": CounterLanguage("(", ")", may_reopen=True),
}


def classic_spelled(name: str) -> str | None:
    """The one of these that `name` spells, as `Tomita3` and `aⁿbⁿ` do."""
    return next((known for known in (*TOMITA, *COUNTERS) if bare(known) == bare(name)), None)


def bare(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()
