"""The regular languages that are built in."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from probe.automata.moore import Moore
from probe.tasks.base import Tokens
from probe.tasks.formal.edits import one_of
from probe.tasks.formal.regular import Regular, label

MODULUS = 5


def parity() -> Regular:
    return Regular.of("01", True, lambda even, token: even != (token == "1"), label)


def even_pairs() -> Regular:
    """The pairs `a b` and `b a` are even in number just if the input ends as it begins."""

    def step(ends: str, token: str) -> str:
        return (ends[:1] or token) + token

    return Regular.of("ab", "", step, lambda ends: label(ends[:1] == ends[-1:]))


def cycle_navigation() -> Regular:
    steps = {"left": -1, "stay": 0, "right": 1}
    return Regular.of(list(steps), 0, lambda place, token: (place + steps[token]) % MODULUS, str)


def modular_arithmetic() -> Regular:
    """Such as `2 + 3 * 4`, where `*` binds tighter. Only whole expressions have an answer."""

    # The sum of the finished terms, the term in hand, and whether a digit is due.
    def successors(state: tuple[int, int, bool]) -> dict[str, tuple[int, int, bool]]:
        total, term, wants_digit = state
        if wants_digit:
            return {str(digit): (total, term * digit % MODULUS, False) for digit in range(MODULUS)}
        value = (total + term) % MODULUS
        return {"+": (value, 1, True), "-": (value, -1, True), "*": (total, term, True)}

    def output(state: tuple[int, int, bool]) -> str | None:
        total, term, wants_digit = state
        return None if wants_digit else str((total + term) % MODULUS)

    return Regular(Moore.explore((0, 1, True), successors, output).minimised())


class FlipFlop(Regular):
    """Pairs of `w`, `r` or `i` and a bit, from a `w`. Each bit read must be the last written."""

    def __init__(self) -> None:
        # The instruction that waits for its bit, and the bit in memory.
        def successors(state: tuple[str, str]) -> dict[str, tuple[str, str]]:
            instruction, memory = state
            if not instruction:
                return {each: (each, memory) for each in ("wri" if memory else "w")}
            if instruction == "i" or memory == "wrong":
                return dict.fromkeys("01", ("", memory))
            if instruction == "w":
                return {bit: ("", bit) for bit in "01"}
            return {bit: ("", bit if bit == memory else "wrong") for bit in "01"}

        def output(state: tuple[str, str]) -> str | None:
            instruction, memory = state
            return None if instruction or not memory else label(memory != "wrong")

        super().__init__(Moore.explore(("", ""), successors, output).minimised())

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
