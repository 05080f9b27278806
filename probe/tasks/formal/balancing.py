"""Splits in which neither an input's length nor the commonest class tells its answer."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, islice

import numpy as np

from probe.errors import ProbeError, listing
from probe.tasks.base import Example, Splits, Tokens
from probe.tasks.chance import shuffled
from probe.tasks.formal.definition import Definition
from probe.tasks.formal.drawing import Pools, pools_of
from probe.tasks.splitting import (
    HELD_OUT_SHARE,
    SMALLEST_CLASS_TO_SPLIT,
    deal_out,
    empty_splits,
    evened,
    split_by_class,
)

ONE_CLASS_SHARE = 0.1
"""Of the data, for all lengths that have only one class. There, the length is the answer."""
SURVEY_DRAWS = 20
FEWEST_HELD_OUT = 40


def balanced_splits(
    language: Definition, longest: int, examples: int, rng: np.random.Generator
) -> Splits:
    lengths = range(1, longest + 1)
    survey = {length: pools_of(language, length, SURVEY_DRAWS, rng) for length in lengths}
    drawn = {}
    for length, size in _sizes(survey, examples).items():
        pools = pools_of(language, length, size, rng) or survey[length]
        drawn[length] = {
            answer: pool[: math.ceil(size / len(pools))] for answer, pool in pools.items()
        }
    _refuse_too_few(drawn, longest)
    held = _held_out(drawn)
    splits = _split_by_length(drawn, held, rng) if held else _split_by_class(drawn, rng)
    to_train = round((1 - 2 * HELD_OUT_SHARE) * examples)
    splits["train"] = _filled(splits["train"], to_train)
    trained = {token for example in splits["train"] for token in example.input}
    if unseen := [token for token in language.alphabet if token not in trained]:
        raise ProbeError(
            f"No training input has {listing(unseen)}. Raise --examples or --max-length."
        )
    return splits


def _sizes(by_length: Mapping[int, Pools], total: int) -> dict[int, int]:
    """How many examples each length gets."""
    only_answer = {length: min(pools) for length, pools in by_length.items() if len(pools) == 1}
    mixed = [length for length, pools in by_length.items() if len(pools) > 1]
    lengths_of = Counter(only_answer.values())
    # As for "of even length": several classes each have more lengths to themselves than are mixed.
    is_about_length = not mixed or sum(count > len(mixed) for count in lengths_of.values()) > 1
    single_share = len(only_answer) / max(1, len(only_answer) + len(mixed))
    if not is_about_length:
        single_share = min(single_share, ONE_CLASS_SHARE)
    for_single = total * single_share
    sizes = {length: (total - for_single) / len(mixed) for length in mixed}
    for length, answer in only_answer.items():
        if is_about_length:  # each class gets the same, and spreads it over its lengths
            sizes[length] = for_single / (len(lengths_of) * lengths_of[answer])
        else:
            sizes[length] = for_single / len(only_answer)
    return {length: math.ceil(sizes[length]) for length in sorted(sizes)}


def _refuse_too_few(drawn: Mapping[int, Pools], longest: int) -> None:
    """A test set of one class would give full marks to a network that has learned nothing."""
    counts: Counter[str] = Counter()
    for pools in drawn.values():
        counts.update({answer: len(pool) for answer, pool in pools.items()})
    if not counts:
        raise ProbeError(f"No input of up to {longest} tokens has an answer. Raise --max-length.")
    if len(counts) == 1:
        raise ProbeError(
            f"Every input that was tried, of up to {longest} tokens, is {next(iter(counts))}. "
            "Raise --max-length if the others are longer."
        )
    answer, count = counts.most_common(2)[1]
    if count < SMALLEST_CLASS_TO_SPLIT:
        raise ProbeError(
            f"Of the inputs of up to {longest} tokens, only {count} turned out {answer}, and "
            f"holding some out takes {SMALLEST_CLASS_TO_SPLIT}. Raise --max-length or --examples, "
            "if the language has more."
        )


def _held_out(drawn: Mapping[int, Pools]) -> dict[int, int] | None:
    """How many of each class a length gives to dev, and again to test; None if too few can."""
    held = {
        length: int(HELD_OUT_SHARE * min(map(len, pools.values())))
        for length, pools in drawn.items()
    }
    single = [length for length, pools in drawn.items() if len(pools) == 1]
    from_mixed = sum(held[length] * len(drawn[length]) for length in drawn if length not in single)
    if from_mixed < FEWEST_HELD_OUT:
        return None
    for length in single:
        held[length] = min(held[length], math.ceil(ONE_CLASS_SHARE * from_mixed / len(single)))
    return held


def _split_by_length(
    drawn: Mapping[int, Pools], held_out: Mapping[int, int], rng: np.random.Generator
) -> Splits:
    splits = empty_splits()
    for length, held in held_out.items():
        for answer, pool in drawn[length].items():
            deal_out(_examples(shuffled(pool, rng), answer), held, splits)
    return splits


def _split_by_class(drawn: Mapping[int, Pools], rng: np.random.Generator) -> Splits:
    """For classes with few inputs at any length. The shortest and the longest of each train."""
    by_class: dict[str, list[Example]] = {}
    for pools in drawn.values():
        for answer, pool in pools.items():
            by_class.setdefault(answer, []).extend(_examples(pool, answer))
    ends_first = []
    for *shorter, longest in by_class.values():
        ends_first += [longest, *shorter]
    splits = split_by_class(ends_first, rng)
    return splits | {name: evened(splits[name], lambda e: e.target) for name in ("dev", "test")}


def _filled(train: Sequence[Example], total: int) -> list[Example]:
    """Each length with its share, and each class with its share of that, by repeating inputs.

    There are few short inputs, and without them parity and its kin give no gradient.
    """
    by_length: dict[int, Pools] = {}
    for example in train:
        pools = by_length.setdefault(len(example.input), {})
        pools.setdefault(example.target[0], []).append(example.input)
    filled = []
    for length, size in _sizes(by_length, total).items():
        for answer, pool in by_length[length].items():
            share = math.ceil(size / len(by_length[length]))
            filled += _examples(list(islice(cycle(pool), share)), answer)
    return filled


def _examples(inputs: Sequence[Tokens], answer: str) -> list[Example]:
    return [Example(tokens, (answer,)) for tokens in inputs]
