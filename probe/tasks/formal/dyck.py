"""Well-nested brackets of several kinds, to any depth or to a bound."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from probe.automata.moore import Moore, TooManyStates
from probe.automata.sampling import sample
from probe.formats.limits import MAX_LENGTH
from probe.formats.transitions import ACCEPT, MAX_STATES, acceptance
from probe.tasks.base import Tokens, Variables
from probe.tasks.chance import one_of
from probe.tasks.formal.classic import COUNTERS
from probe.tasks.formal.definition import Sparse
from probe.tasks.formal.edits import swapped
from probe.tasks.formal.regular import machine_variables

USUAL_BRACKETS = ("()", "[]", "{}", "<>")

Stack = tuple[str, ...] | None
"""The brackets that are open; None once the input cannot be saved."""


class Dyck(Sparse):
    state_variable = "top"

    def __init__(self, kinds: int, bound: int | None = None) -> None:
        numbered = [(f"({kind}", f"){kind}") for kind in range(1, kinds + 1)]
        pairs = USUAL_BRACKETS[:kinds] if kinds <= len(USUAL_BRACKETS) else numbered
        self._closing = {pair[0]: pair[1] for pair in pairs}
        self._bound = bound
        self.alphabet = [bracket for pair in pairs for bracket in pair]
        if bound is not None:
            self.usual_length = min(MAX_LENGTH, max(self.usual_length, 4 * bound))
            with suppress(TooManyStates):
                self.machine = self._machine()
                self.state_variable = "state"

    def accepts(self, tokens: Tokens) -> bool:
        stack: Stack = ()
        for token in tokens:
            if (stack := self._step(stack, token)) is None:
                return False
        return stack == ()

    def members(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        """Uniformly: a way to nest, and then a kind for each pair."""
        deepest = min(length // 2, self._bound or length)
        shapes = sample(COUNTERS["dyck-1"].bounded(2 * deepest), length, count, rng, [ACCEPT])
        return [self._with_kinds(shape, rng) for shape in shapes]

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """Half the time, two pairs are made to cross, as in `( [ … ) ]`, which no count shows.

        Under a bound, a third are first made one level deeper, and no more.
        """
        if self._bound and rng.random() < 1 / 3 and self.accepts(tokens):
            return self._deepened(tokens, rng)
        if rng.random() < 0.5 and self.accepts(tokens) and (ends := self._nested_ends(tokens)):
            return swapped(tokens, *one_of(ends, rng))
        return super().near_miss(tokens, rng)

    def variables(self, tokens: Tokens) -> Variables:
        stacks = list(self._stacks(tokens))
        variables = {}
        if self.machine:
            variables["state"] = machine_variables(self.machine, tokens)["state"]
        return variables | {
            "answer": [acceptance(stack == ()) for stack in stacks],
            "depth": ["" if stack is None else str(len(stack)) for stack in stacks],
            "top": list(map(_top, stacks)),
        }

    def _machine(self) -> Moore:
        def successors(stack: Stack) -> dict[str, Stack]:
            return {token: self._step(stack, token) for token in self.alphabet}

        start: Stack = ()  # no two stacks have the same future, so this is minimal
        return Moore.explore(start, successors, lambda stack: acceptance(stack == ()), MAX_STATES)

    def _deepened(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """An empty pair is moved to one of the deepest places."""
        pairs = [at for at, pair in enumerate(pairwise(tokens)) if pair in self._closing.items()]
        at = one_of(pairs, rng)
        rest = tokens[:at] + tokens[at + 2 :]
        depths = [0, *(len(stack or ()) for stack in self._stacks(rest))]
        deepest = max(depths)
        to = one_of([place for place, depth in enumerate(depths) if depth == deepest], rng)
        return rest[:to] + tokens[at : at + 2] + rest[to:]

    def _step(self, stack: Stack, token: str) -> Stack:
        if stack is None:
            return None
        if token in self._closing:
            return None if len(stack) == self._bound else (*stack, token)
        return stack[:-1] if stack and self._closing[stack[-1]] == token else None

    def _stacks(self, tokens: Tokens) -> Iterator[Stack]:
        stack: Stack = ()
        for token in tokens:
            yield (stack := self._step(stack, token))

    def _with_kinds(self, shape: Tokens, rng: np.random.Generator) -> Tokens:
        openings = list(self._closing)
        kinds = rng.integers(len(openings), size=len(shape))
        tokens, waiting = [], []
        for bracket, kind in zip(shape, kinds, strict=True):
            if bracket == "(":
                tokens.append(openings[kind])
                waiting.append(self._closing[openings[kind]])
            else:
                tokens.append(waiting.pop())
        return tuple(tokens)

    def _nested_ends(self, tokens: Tokens) -> list[tuple[int, int]]:
        """Where a pair closes, and where the pair around it does, if that is of another kind.

        Empty pairs count only if there are no others: crossed, they show in two neighbours.
        """
        inside: list[list[int]] = [[]]  # for each open pair, where those directly within it close
        ends = []
        for place, token in enumerate(tokens):
            if token in self._closing:
                inside.append([])
            else:
                ends += [(inner, place) for inner in inside.pop() if tokens[inner] != token]
                inside[-1].append(place)
        filled = [(inner, outer) for inner, outer in ends if tokens[inner - 1] not in self._closing]
        return filled or ends


def _top(stack: Stack) -> str:
    if stack is None:
        return ""
    return stack[-1] if stack else "empty"
