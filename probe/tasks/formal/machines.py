"""The regular languages that are built in."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from probe.automata.moore import Moore
from probe.formats.transitions import acceptance
from probe.tasks.base import Tokens
from probe.tasks.chance import one_of
from probe.tasks.formal.regular import Regular

MODULUS = 5


def parity() -> Regular:
    return Regular.of("01", True, lambda even, token: even != (token == "1"), acceptance)


def even_pairs() -> Regular:
    """The pairs `a b` and `b a` are even in number just if the input ends as it begins."""

    def step(ends: str, token: str) -> str:
        return (ends[:1] or token) + token

    return Regular.of("ab", "", step, lambda ends: acceptance(ends[:1] == ends[-1:]))


def cycle_navigation() -> Regular:
    steps = {"left": -1, "stay": 0, "right": 1}
    return Regular.of(list(steps), 0, lambda place, token: (place + steps[token]) % MODULUS, str)


class _Sum(NamedTuple):
    total: int
    """Of the terms that are finished."""
    term: int
    wants_digit: bool

    @property
    def value(self) -> int:
        return (self.total + self.term) % MODULUS


def modular_arithmetic() -> Regular:
    """Such as `2 + 3 * 4`, where `*` binds tighter. Only whole expressions have an answer."""

    def successors(so_far: _Sum) -> dict[str, _Sum]:
        if so_far.wants_digit:
            return {
                str(digit): _Sum(
                    so_far.total, term=so_far.term * digit % MODULUS, wants_digit=False
                )
                for digit in range(MODULUS)
            }
        return {
            "+": _Sum(so_far.value, term=1, wants_digit=True),
            "-": _Sum(so_far.value, term=-1, wants_digit=True),
            "*": _Sum(so_far.total, term=so_far.term, wants_digit=True),
        }

    def output(so_far: _Sum) -> str | None:
        return None if so_far.wants_digit else str(so_far.value)

    start = _Sum(total=0, term=1, wants_digit=True)
    return Regular(Moore.explore(start, successors, output).minimised())


class _Register(NamedTuple):
    instruction: str = ""
    """The one that waits for its bit."""
    memory: str = ""
    """The bit that was last written; `wrong` for good once another has been read."""


class FlipFlop(Regular):
    """Pairs of `w`, `r` or `i` and a bit, from a `w`. Each bit read must be the last written."""

    def __init__(self) -> None:
        def successors(register: _Register) -> dict[str, _Register]:
            instruction, memory = register
            if not instruction:
                return {each: _Register(each, memory) for each in ("wri" if memory else "w")}
            if instruction == "i" or memory == "wrong":
                return dict.fromkeys("01", _Register(memory=memory))
            if instruction == "w":
                return {bit: _Register(memory=bit) for bit in "01"}
            return {bit: _Register(memory=bit if bit == memory else "wrong") for bit in "01"}

        def output(register: _Register) -> str | None:
            if register.instruction or not register.memory:
                return None
            return acceptance(register.memory != "wrong")

        super().__init__(Moore.explore(_Register(), successors, output).minimised())

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """Another instruction or the other bit, since most other edits break up the pairs."""
        place = int(rng.integers(len(tokens)))
        others = [each for each in ("01" if place % 2 else "wri") if each != tokens[place]]
        return (*tokens[:place], one_of(others, rng), *tokens[place + 1 :])


def word_problem(degree: int, only_even: bool) -> Regular:
    """The product of permutations, applied from the left. `231` sends 1 to 2, 2 to 3 and 3 to 1."""
    identity = "123456789"[:degree]

    def is_even(order: Sequence[str]) -> bool:
        return sum(first > second for first, second in combinations(order, 2)) % 2 == 0

    def step(so_far: str, then: str) -> str:
        return "".join(then[int(image) - 1] for image in so_far)

    elements = ["".join(each) for each in permutations(identity) if not only_even or is_even(each)]
    return Regular.of(elements, identity, step, str)
