"""A language's grammar in moves: which groups of tokens may come next, and when to answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

from probe.automata.moore import Moore, Moves

ANSWER = "answer"


@dataclass(frozen=True)
class Grammar(Moore):
    """A machine whose output only says whether the moves so far are a whole input."""

    @classmethod
    def free(cls, moves: Iterable[str]) -> Self:
        return cls([dict.fromkeys(moves, 0)], [ANSWER])

    @classmethod
    def of(cls, machine: Moore) -> Self:
        """Where `machine` has an answer, and nothing of which answer it is."""
        outputs = [output and ANSWER for output in machine.outputs]
        return cls(machine.transitions, outputs).minimised()

    @classmethod
    def inferred(cls, inputs: Iterable[Sequence[str]]) -> Self:
        """All inputs whose first word, last word and neighbouring pairs occur in `inputs`."""
        following: dict[str, dict[str, str]] = {}
        last_words = set()
        for words in inputs:
            for before, word in pairwise(["", *words]):
                following.setdefault(before, {})[word] = word
            last_words.add(words[-1])
        return cls.explore(
            "",
            lambda word: dict(sorted(following.get(word, {}).items())),
            lambda word: ANSWER if word in last_words else None,
        ).minimised()

    @cached_property
    def _longest_move(self) -> int:
        return max(len(move.split()) for move in self.moves)

    def parse_prefix(self, tokens: Sequence[str]) -> Moves:
        """The moves that `tokens` begins with, as far as they are grammatical."""
        moves: list[str] = []
        state = start = 0
        sizes = range(1, self._longest_move + 1)
        while True:
            for size in sizes:
                move = " ".join(tokens[start : start + size])
                if move in self.transitions[state]:
                    break
            else:
                return tuple(moves)
            moves.append(move)
            state = self.transitions[state][move]
            start += len(move.split())

    def parse(self, tokens: Sequence[str]) -> Moves | None:
        """The moves of a whole, grammatical input."""
        moves = self.parse_prefix(tokens)
        return moves if spell(moves) == tuple(tokens) and self.answer(moves) else None


def spell(moves: Iterable[str]) -> tuple[str, ...]:
    return tuple(" ".join(moves).split())
