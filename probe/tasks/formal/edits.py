"""Small changes to an input, from which near misses come."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from probe.tasks.base import Tokens

Item = TypeVar("Item")


def one_of(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def edited(tokens: Tokens, alphabet: Sequence[str], rng: np.random.Generator) -> Tokens:
    """One of four edits that keep the length. The first two keep each token's count as well."""
    result = list(tokens)
    here, there = rng.integers(len(tokens), size=2)
    match one_of(("swap", "move", "replace", "take out and put in"), rng):
        case "swap":
            return swapped(tokens, here, there)
        case "move":
            result.insert(there, result.pop(here))
        case "replace":
            result[here] = one_of(alphabet, rng)
        case _:
            del result[here]
            result.insert(there, one_of(alphabet, rng))
    return tuple(result)


def swapped(tokens: Tokens, here: int, there: int) -> Tokens:
    result = list(tokens)
    result[here], result[there] = result[there], result[here]
    return tuple(result)


def resized(
    tokens: Tokens, length: int, alphabet: Sequence[str], rng: np.random.Generator
) -> Tokens:
    """With tokens put in or taken out: half the time at the end, where an input stops too soon."""
    result, at_end = list(tokens), rng.random() < 0.5
    while len(result) > length:
        del result[-1 if at_end else rng.integers(len(result))]
    while len(result) < length:
        place = len(result) if at_end else rng.integers(len(result) + 1)
        result.insert(place, one_of(alphabet, rng))
    return tuple(result)
