"""Random draws. Each takes a fixed part of its stream, so that a seed gives the same data."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def split_generator(seed: int) -> np.random.Generator:
    """The stream that data is drawn and split by. Stream 0 is for a universe."""
    return np.random.default_rng([seed, 1])


def one_of(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def shuffled(items: Sequence[Item], rng: np.random.Generator) -> list[Item]:
    return [items[index] for index in rng.permutation(len(items))]
