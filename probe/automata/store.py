"""Counter and stack machines: a finite control that sees the top of a store.

What a move does to the store does not depend on the control. So an input can be rewritten as
what the control sees of it, and the control is then an ordinary finite machine.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from probe.automata.moore import Moves


class Contents(NamedTuple):
    """What a store holds."""

    level: int = 0
    """A counter's count, which may be negative, or a stack's height."""
    stack: Moves = ()
    marked: bool = False

    @property
    def sign(self) -> int:
        if self.level == 0:
            return 0
        return 1 if self.level > 0 else -1


class Symbol(NamedTuple):
    """A move as the control sees it."""

    move: str
    change: int
    sign: int
    """Of the level before the move."""
    popped: str | None = None


@dataclass(frozen=True)
class Store:
    """With a `mark`, moves push only before the first one, and pop only after it."""

    kind: Literal["counter", "stack"]
    push: Moves
    pop: Moves
    mark: str | None = None

    def change(self, move: str, marked: bool) -> int:
        if move in self.push and not marked:
            return 1
        return -1 if move in self.pop and (marked or self.mark is None) else 0

    def step(self, contents: Contents, move: str) -> tuple[Symbol, Contents]:
        level, stack, marked = contents
        change = self.change(move, marked)
        popped = None
        if self.kind == "counter":
            level += change
        elif change > 0:
            level += 1
            stack = (*stack, move)
        elif change < 0 and stack:
            level -= 1
            stack, popped = stack[:-1], stack[-1]
        symbol = Symbol(move, change, contents.sign, popped)
        return symbol, Contents(level, stack, marked or move == self.mark)

    def rewrite(self, moves: Iterable[str]) -> tuple[list[Symbol], Contents]:
        """What the control sees of an input, and what the store holds after it."""
        symbols, contents = [], Contents()
        for move in moves:
            symbol, contents = self.step(contents, move)
            symbols.append(symbol)
        return symbols, contents

    def depth(self, moves: Iterable[str]) -> int:
        """The farthest that an input takes the level from zero."""
        deepest, contents = 0, Contents()
        for move in moves:
            _, contents = self.step(contents, move)
            deepest = max(deepest, abs(contents.level))
        return deepest

    def shifted(self, contents: Contents, by: int) -> Contents:
        """With the level changed. A stack loses its top, or gets copies of it."""
        level, stack, marked = contents
        if self.kind == "counter":
            return Contents(level + by, stack, marked)
        stack = stack + stack[-1:] * by if by >= 0 else stack[:by]
        return Contents(len(stack), stack, marked)


class Configuration(NamedTuple):
    state: int | None = 0
    """None once the machine is dead."""
    contents: Contents = Contents()


@dataclass(frozen=True)
class StoreMachine:
    """State 0 is the start. A symbol without a transition kills the machine for good."""

    store: Store
    moves: Moves
    transitions: Sequence[Mapping[Symbol, int]]
    outputs: Sequence[Mapping[int, str]]
    """For each state, by the sign of the level."""
    otherwise: str
    """The answer where `outputs` has none, and of the dead machine."""

    @property
    def start(self) -> Configuration:
        return Configuration()

    def step(self, at: Configuration, move: str) -> Configuration:
        symbol, contents = self.store.step(at.contents, move)
        state = None if at.state is None else self.transitions[at.state].get(symbol)
        return Configuration(state, contents)

    def output(self, at: Configuration) -> str:
        if at.state is None:
            return self.otherwise
        return self.outputs[at.state].get(at.contents.sign, self.otherwise)

    def path(
        self, moves: Iterable[str], origin: Configuration | None = None
    ) -> list[Configuration]:
        """The configuration after each move."""
        at = origin or self.start
        return [at := self.step(at, move) for move in moves]

    def answer(self, moves: Iterable[str], origin: Configuration | None = None) -> str:
        at = origin or self.start
        for move in moves:
            if (at := self.step(at, move)).state is None:
                break
        return self.output(at)
