"""Machines to compile: random ones, and those that functions describe."""

from collections.abc import Callable, Hashable, Sequence
from string import ascii_lowercase
from typing import TypeVar

import numpy as np

from probe.automata.moore import Moore, TooManyStates
from probe.errors import ProbeError
from probe.results.machine import Machine

State = TypeVar("State", bound=Hashable)
MOST_STATES = 2000
MOST_DRAWS = 1000


def machine(
    start: State,
    step: Callable[[State, str], State],
    answer: Callable[[State], object],
    words: Sequence[str],
) -> Machine:
    """The smallest machine that goes from `start` by `step(state, word)`, and says `answer(state)`.

    A state is any hashable value. Answers are made strings.
    """
    if not words or any(not isinstance(word, str) or word.split() != [word] for word in words):
        raise ProbeError(f"A machine's words must be strings without spaces, not {words!r:.60}.")
    try:
        explored = Moore.explore(
            start,
            lambda state: {word: step(state, word) for word in words},
            lambda state: str(answer(state)),
            MOST_STATES,
        )
    except TooManyStates:
        raise ProbeError(f"That machine has over {MOST_STATES:,} states.") from None
    return Machine(explored.minimised())


def random_machine(states: int, words: int = 2, classes: int = 2, seed: int = 0) -> Machine:
    """A minimal machine of just that size, in which every state can be reached from every other.

    Its words are a, b, …, and its answers 0, 1, ….
    """
    if not (1 <= classes <= states <= MOST_STATES and 1 <= words <= len(ascii_lowercase)):
        raise ProbeError(
            f"A random machine needs 1 to 26 words, and 1 ≤ classes ≤ states ≤ {MOST_STATES:,}."
        )
    rng = np.random.default_rng(seed)
    for _ in range(MOST_DRAWS):
        if len(drawn := _connected(states, words, classes, rng).minimised()) == states:
            return Machine(drawn)
    raise ProbeError(f"No minimal machine has {states} states and {classes} classes.")


def _connected(states: int, words: int, classes: int, rng: np.random.Generator) -> Moore:
    table = rng.integers(states, size=(states, words))
    # One round trip through all the states connects them.
    table[np.arange(states), rng.integers(words, size=states)] = np.roll(np.arange(states), -1)
    answers = rng.permutation(np.arange(states) % classes)
    rows = [dict(zip(ascii_lowercase, row, strict=False)) for row in table.tolist()]
    return Moore(rows, list(map(str, answers)))
