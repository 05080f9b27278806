"""Extract a machine with AALpy's Kearns–Vazirani learner and the random W-method."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from aalpy.base import SUL
from aalpy.learning_algs import run_KV
from aalpy.oracles import RandomWMethodEqOracle

from probe.analysis.fsa.stepper import NONE, Stepper
from probe.automata.moore import Moore, TooManyStates

WALKS_PER_STATE, WALK_LENGTH = 25, 12
UNGRAMMATICAL = -2


class _System(SUL):
    """The network as AALpy questions it. Letters and answers are the stepper's numbers."""

    def __init__(self, stepper: Stepper) -> None:
        super().__init__()
        self._stepper = stepper

    def pre(self) -> None:
        self._state, self._place, self._answer = self._stepper.start(), 0, NONE

    def post(self) -> None:
        pass

    def step(self, letter: int | None) -> int:
        stepper = self._stepper
        if letter is not None and self._place != NONE:
            self._place, self._answer = stepper.allowed[self._place, letter], UNGRAMMATICAL
            if self._place != NONE:
                self._state = stepper.advance(self._state, np.array([letter]))
                self._answer = int(stepper.answers(self._state, np.array([self._place]))[0])
        return self._answer


class _Oracle(RandomWMethodEqOracle):
    limit: int

    def find_cex(self, hypothesis: Any) -> Any:
        if hypothesis.size > self.limit + 2:  # the start and the dead state may yet go
            raise TooManyStates
        return super().find_cex(hypothesis)


def learned(stepper: Stepper, limit: int, seed: int) -> Iterator[tuple[str, Moore]]:
    letters, system = list(range(len(stepper.moves))), _System(stepper)
    oracle = _Oracle(letters, system, walks_per_state=WALKS_PER_STATE, walk_len=WALK_LENGTH)
    oracle.limit = limit
    callers_state = random.getstate()  # AALpy draws from the global stream
    random.seed(seed)
    try:
        hypothesis = run_KV(letters, system, oracle, "moore", print_level=0)
    except TooManyStates:
        return
    finally:
        random.setstate(callers_state)

    def successors(key: tuple[Any, int]) -> dict[str, tuple[Any, int]]:
        targets = zip(letters, stepper.moves, stepper.allowed[key[1]].tolist(), strict=True)
        return {move: (key[0].transitions[n], place) for n, move, place in targets if place != NONE}

    def output(key: tuple[Any, int]) -> str | None:
        answers = key[0].output >= 0 and stepper.answering[key[1]]
        return stepper.classes[key[0].output] if answers else None

    machine = Moore.explore((hypothesis.initial_state, 0), successors, output).minimised()
    if len(machine) <= limit:
        yield "KV", machine
