"""Small changes to an input, from which near misses come."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from probe.tasks.base import Tokens
from probe.tasks.chance import one_of

TRIES_TO_DISGUISE = 20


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


def disguised(tokens: Tokens, rng: np.random.Generator) -> Tokens:
    """A swap that neither counts nor neighbours show, if a few tries find one.

    Every pair of neighbours in the result, and its first and last token, are also in `tokens`.
    """
    known = set(pairwise(("", *tokens, "")))
    result = tokens
    for here, there in rng.integers(len(tokens), size=(TRIES_TO_DISGUISE, 2)).tolist():
        if tokens[here] != tokens[there]:
            result = swapped(tokens, here, there)
            if known.issuperset(pairwise(("", *result, ""))):
                break
    return result


def swapped(tokens: Tokens, here: int, there: int) -> Tokens:
    result = list(tokens)
    result[here], result[there] = result[there], result[here]
    return tuple(result)


def grown(tokens: Tokens, inserted: Tokens, rng: np.random.Generator) -> Tokens:
    """With more tokens, in their order: side by side, evenly apart, mirrored, or anywhere."""
    chances = rng.random(len(inserted))
    room = len(tokens) + 1
    places = (chances * room).astype(int)
    match one_of(("side by side", "evenly apart", "mirrored", "anywhere"), rng):
        case "side by side":
            places[:] = places[0]
        case "evenly apart":
            places = ((chances[0] + np.arange(len(inserted))) * room / len(inserted)).astype(int)
        case "mirrored":
            half = len(places) // 2
            places[len(places) - half :] = len(tokens) - places[:half]
    result = list(tokens)
    for place, token in zip(sorted(places, reverse=True), reversed(inserted), strict=True):
        result.insert(place, token)
    return tuple(result)


def resized(
    tokens: Tokens, length: int, alphabet: Sequence[str], rng: np.random.Generator
) -> Tokens:
    """With tokens put in or taken out: half the time at the end, where an input stops too soon."""
    result = list(tokens)
    at_end = rng.random() < 0.5
    while len(result) > length:
        del result[-1 if at_end else rng.integers(len(result))]
    while len(result) < length:
        place = len(result) if at_end else rng.integers(len(result) + 1)
        result.insert(place, one_of(alphabet, rng))
    return tuple(result)
