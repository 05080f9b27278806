"""Deterministic, possibly partial Moore machines whose inputs are moves."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self, TypeVar

import numpy as np

Moves = tuple[str, ...]
Key = TypeVar("Key", bound=Hashable)


class TooManyStates(Exception):
    pass


@dataclass(frozen=True)
class Moore:
    """State 0 is the start. An output of None means that there is no answer yet."""

    transitions: Sequence[Mapping[str, int]]
    outputs: Sequence[str | None]

    def __post_init__(self) -> None:
        targets = [target for row in self.transitions for target in row.values()]
        if len(self.transitions) != len(self) or not all(0 <= t < len(self) for t in targets):
            raise ValueError("a machine's transitions do not fit its states")

    def __len__(self) -> int:
        return len(self.outputs)

    @classmethod
    def explore(
        cls,
        start: Key,
        successors: Callable[[Key], Mapping[str, Key]],
        output: Callable[[Key], str | None],
        limit: int | None = None,
    ) -> Self:
        """The machine of all that is reachable from `start`, numbered breadth first."""
        numbers, keys, transitions = {start: 0}, [start], []
        for key in keys:
            row = {}
            for move, target in successors(key).items():
                if target not in numbers:
                    numbers[target] = len(keys)
                    keys.append(target)
                row[move] = numbers[target]
            transitions.append(row)
            if limit is not None and len(keys) > limit:
                raise TooManyStates
        return cls(transitions, [output(key) for key in keys])

    @cached_property
    def moves(self) -> Moves:
        return tuple(dict.fromkeys(move for row in self.transitions for move in row))

    @cached_property
    def answers(self) -> tuple[str, ...]:
        """The outputs that some input of at least one move leads to."""
        entered = {self.outputs[state] for row in self.transitions for state in row.values()}
        return tuple(sorted(output for output in entered if output is not None))

    @cached_property
    def edge_count(self) -> int:
        """With parallel transitions counted once, as they are drawn."""
        return sum(len(set(row.values())) for row in self.transitions)

    @cached_property
    def depth(self) -> int:
        """The fewest moves in which every reachable state can be reached."""
        return max(map(len, self.shortest_inputs().values()))

    def table(self, moves: Sequence[str]) -> np.ndarray:
        """The transitions as [states, moves], with -1 where there is none."""
        return np.array([[row.get(move, -1) for move in moves] for row in self.transitions])

    def path(self, moves: Iterable[str]) -> list[int]:
        """The state after each move, as far as the machine can follow."""
        states, state = [], 0
        for move in moves:
            if move not in self.transitions[state]:
                break
            states.append(state := self.transitions[state][move])
        return states

    def answer(self, moves: Sequence[str]) -> str | None:
        state, transitions = 0, self.transitions
        try:
            for move in moves:
                state = transitions[state][move]
        except KeyError:
            return None
        return self.outputs[state] if moves else None

    def shortest_inputs(self) -> dict[int, Moves]:
        """For each reachable state, a shortest input that leads to it."""
        inputs: dict[int, Moves] = {0: ()}
        waiting = deque([0])
        while waiting:
            state = waiting.popleft()
            for move, target in self.transitions[state].items():
                if target not in inputs:
                    inputs[target] = (*inputs[state], move)
                    waiting.append(target)
        return inputs

    def minimised(self) -> Self:
        """The smallest machine with the same answer to every input of at least one move."""
        blocks = self._blocks()
        exits = self._exits(blocks)
        # Nobody asks for the empty input's answer, so a state with the start's moves can serve.
        start = blocks[0]
        is_entered = any(block == start for row in exits for _, block in row)
        if not is_entered:
            alike = (block for block, row in zip(blocks, exits, strict=True) if row == exits[0])
            start = next((block for block in alike if block != blocks[0]), start)
        member = {block: state for state, block in enumerate(blocks)}
        return self.explore(
            start,
            lambda block: {move: blocks[t] for move, t in self.transitions[member[block]].items()},
            lambda block: self.outputs[member[block]],
        )

    def difference(self, other: "Moore") -> Moves | None:
        """A shortest non-empty input that the two answer differently, or None if there is none."""
        seen: set[tuple[int | None, int | None]] = set()
        waiting: deque[tuple[int | None, int | None, Moves]] = deque([(0, 0, ())])
        while waiting:
            mine, theirs, moves = waiting.popleft()
            my_row = {} if mine is None else self.transitions[mine]
            their_row = {} if theirs is None else other.transitions[theirs]
            for move in {**my_row, **their_row}:
                pair = my_row.get(move), their_row.get(move)
                if pair in seen:
                    continue
                if self._output(pair[0]) != other._output(pair[1]):
                    return (*moves, move)
                seen.add(pair)
                waiting.append((*pair, (*moves, move)))
        return None

    def memory(self, longest: int) -> int | None:
        """The least k ≤ `longest` such that the last k moves decide the answer, if there is one."""
        # Where the same `length` moves lead from any two states.
        pairs = set(combinations(range(len(self)), 2))
        for length in range(1, longest + 1):
            pairs = {
                (target, self.transitions[b][move])
                for a, b in pairs
                for move, target in self.transitions[a].items()
                if move in self.transitions[b]
            }
            answers = ({self.outputs[a], self.outputs[b]} - {None} for a, b in pairs)
            if all(len(each) <= 1 for each in answers):
                return length
        return None

    def _blocks(self) -> list[int]:
        """A number for each state, shared by those that no input tells apart (Moore 1956)."""
        blocks = _numbered(self.outputs)
        while True:
            refined = _numbered(list(zip(blocks, self._exits(blocks), strict=True)))
            if refined == blocks:
                return blocks
            blocks = refined

    def _exits(self, blocks: Sequence[int]) -> list[frozenset[tuple[str, int]]]:
        """For each state, its moves with the blocks that they lead to."""
        return [
            frozenset((move, blocks[target]) for move, target in row.items())
            for row in self.transitions
        ]

    def _output(self, state: int | None) -> str | None:
        return None if state is None else self.outputs[state]


def _numbered(keys: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]
