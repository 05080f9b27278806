"""Inputs of one length, by class, with near misses."""

import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from probe.tasks.base import Tokens
from probe.tasks.chance import shuffled
from probe.tasks.formal.definition import Definition
from probe.tasks.formal.edits import resized

MISSES_FOR_EACH_OTHER = 7
EDITS_OF_EACH = 2
FEWEST_DRAWS = 8
REACH = 8
"""How far off, in tokens, a class is looked for that no input of the wanted length has."""

Pools = dict[str, list[Tokens]]
"""Distinct inputs, by class."""


def pools_of(language: Definition, length: int, count: int, rng: np.random.Generator) -> Pools:
    """Enough to take `count` from. Each pool is mostly near misses, as far as it has any."""
    draws = max(FEWEST_DRAWS, math.ceil(2 * count / len(language.classes)))
    drawn = _by_class(language, language.draw(length, draws, rng))
    misses: Pools = {}
    for answer, inputs in drawn.items():
        edits = [language.near_miss(each, rng) for each in inputs * EDITS_OF_EACH]
        _add_misses(misses, _by_class(language, edits), answer)
    if len(drawn) < 2:
        for answer, inputs in _nearby(language, length, draws, set(drawn), rng).items():
            edits = [resized(each, length, language.alphabet, rng) for each in inputs]
            _add_misses(misses, _by_class(language, edits), answer)
    return {
        answer: _mixed(misses.get(answer, []), drawn.get(answer, []), rng)
        for answer in language.classes
        if answer in drawn or answer in misses
    }


def in_turn(pools: Iterable[Sequence[Tokens]]) -> list[Tokens]:
    """One from each, until all are used up."""
    return [tokens for turn in zip_longest(*pools) for tokens in turn if tokens]


def _by_class(language: Definition, inputs: Sequence[Tokens]) -> Pools:
    answers = {tokens: language.classify(tokens) for tokens in dict.fromkeys(inputs)}
    pools: Pools = {}
    for tokens in inputs:
        if (answer := answers[tokens]) is not None:
            pools.setdefault(answer, []).append(tokens)
    return pools


def _add_misses(misses: Pools, edits: Pools, original_answer: str) -> None:
    for answer, inputs in edits.items():
        if answer != original_answer:
            misses.setdefault(answer, []).extend(inputs)


def _nearby(
    language: Definition, length: int, count: int, present: set[str], rng: np.random.Generator
) -> Pools:
    """Inputs of the other classes, from the nearest lengths that have any."""
    found: Pools = {}
    for distance in range(1, REACH + 1):
        for other in (length - distance, length + distance):
            drawn = _by_class(language, language.draw(other, count, rng) if other > 0 else [])
            for answer in sorted(drawn.keys() - present):
                found.setdefault(answer, []).extend(drawn[answer])
        if found:
            break
    return found


def _mixed(misses: list[Tokens], others: list[Tokens], rng: np.random.Generator) -> list[Tokens]:
    """Distinct inputs, in rounds of several near misses and one other."""
    misses = list(dict.fromkeys(shuffled(misses, rng)))
    lanes = [misses[lane::MISSES_FOR_EACH_OTHER] for lane in range(MISSES_FOR_EACH_OTHER)]
    return list(dict.fromkeys(in_turn([*lanes, others])))
