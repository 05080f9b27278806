"""What every trial draws, and what it returns."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from probe import Machine, testing

CELLS = [
    {"cell": "srn"},
    {"cell": "srn", "nonlinearity": "relu"},
    {"cell": "gru"},
    {"cell": "lstm"},
]


@dataclass(frozen=True)
class Trial:
    truth: str
    verdict: str
    judgement: Literal["right", "cannot tell", "false"]
    detail: str = ""
    """The analysis's own sentence, which is printed if it is not right."""


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def one_of(choices: list[Any], rng: np.random.Generator) -> Any:
    return choices[rng.integers(len(choices))]


def some_task(rng: np.random.Generator, most_states: int = 8) -> Machine:
    states = int(rng.integers(2, most_states + 1))
    return testing.random_machine(
        states,
        words=int(rng.integers(2, 5)),
        classes=int(rng.integers(2, min(states, 4) + 1)),
        seed=seed_from(rng),
    )


def some_shape(rng: np.random.Generator) -> dict[str, Any]:
    """Arguments of `testing.network` that change no answer."""
    layers = one_of([1, 1, 2, 2, 3], rng)
    return one_of(CELLS, rng) | {
        "layers": layers,
        "memory_layer": int(rng.integers(layers)),
        "rotated": bool(rng.random() < 0.7),
        "dead": one_of([0, 0, 8, 32], rng),
        "noisy": one_of([0, 0, 4, 16], rng),
        "seed": seed_from(rng),
    }
