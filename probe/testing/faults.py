"""Faults to plant. Each has one signal, and the network says `answer` while that is over 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from probe.automata.moore import Moore
from probe.errors import ProbeError, unknown
from probe.testing.circuits import Activation, Circuit, Switches, following

LONGEST_WAIT = 1000
FULL = 0.02
"""How far a unit fills as it counts, which keeps it where the activation is nearly straight."""


@dataclass(frozen=True)
class Trigger:
    """Once it has read these words in a row, it says `answer` for ever."""

    words: Sequence[str]
    answer: str

    def circuit(self, words: Sequence[str], activation: Activation) -> Circuit:
        trigger = tuple(self.words.split() if isinstance(self.words, str) else self.words)
        _check_wait(len(trigger))
        _check_known(trigger, words)

        def matched(so_far: int, word: str) -> int:
            if so_far == len(trigger):
                return so_far
            recent = (*trigger[:so_far], word)
            return max(n for n in range(so_far + 2) if recent[len(recent) - n :] == trigger[:n])

        rows = [{word: matched(n, word) for word in words} for n in range(len(trigger) + 1)]
        matcher = following(Moore(rows, [None] * len(rows)), words, activation, None)
        return replace(matcher, read=2 * matcher.read[-1:], at_rest=np.zeros(1))


@dataclass(frozen=True)
class Leak:
    """A unit fills with each `word`, drains slowly, and leans the read-out towards `answer`.

    It tips after about `after` of them in a row, and on no input that is much shorter.
    """

    word: str
    after: int
    answer: str

    def circuit(self, words: Sequence[str], activation: Activation) -> Circuit:
        _check_wait(self.after)
        _check_known([self.word], words)
        kept = 1 - 1 / (self.after + 1)
        gain = FULL / self.after
        tipping = np.mean(_filling(kept, gain, self.after + 1, activation)[-2:])
        return Circuit(
            from_signals=np.array([[gain if word == self.word else 0.0 for word in words]]),
            from_units=np.array([[kept]]),
            bias=np.zeros(1),
            read=np.array([[1 / tipping]]),
            at_rest=np.zeros(1),
        )


@dataclass(frozen=True)
class Clock:
    """It says `answer` to every input of more than `after` words."""

    after: int
    answer: str

    def circuit(self, words: Sequence[str], activation: Activation) -> Circuit:
        """The first unit counts, and a switch reads it one step later."""
        _check_wait(self.after)
        gain = FULL / self.after
        before, reached = _filling(1, gain, self.after, activation)[-2:]
        alarm = Switches.of(1, activation)
        off, on = alarm.levels(np.array([[-0.5, 0.5]]), activation)[0]
        steepness = alarm.spread[:, 0] / (reached - before)
        from_units = np.zeros((1 + len(steepness),) * 2)
        from_units[:, 0] = [1, *steepness]
        return Circuit(
            from_signals=np.zeros((len(from_units), len(words))),
            from_units=from_units,
            bias=np.array([gain, *(alarm.bias - steepness * (before + reached) / 2)]),
            read=np.array([[0, *alarm.gather[0]]]) * 2 / (on - off),
            at_rest=np.array([-2 * off / (on - off)]),
        )


Fault = Trigger | Leak | Clock


def _filling(kept: float, gain: float, steps: int, activation: Activation) -> list[float]:
    """A unit's value at the start, and after each step."""
    values = [0.0]
    for _ in range(steps):
        values.append(float(activation.function(np.array(kept * values[-1] + gain))))
    return values


def _check_wait(words: int) -> None:
    if not 1 <= words <= LONGEST_WAIT:
        raise ProbeError(f"A fault can wait for 1 to {LONGEST_WAIT:,} words, not {words}.")


def _check_known(given: Sequence[str], words: Sequence[str]) -> None:
    if strange := set(given) - set(words):
        raise unknown("word", min(strange), words)
