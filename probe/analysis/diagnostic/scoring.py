"""Held-out scores and description length, on splits that do not leak.

Each tested row gets a *credit*, and the others NaN. The mean credit is the *score*: accuracy for
classes, and R² for numbers.
"""

from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from probe.analysis.diagnostic.readers import Setting, are_numbers, validated_reader

HIGH = 0.9
"""The score from which a variable is called decodable."""
FOLDS = 5
ENOUGH_ROWS = 200
ENOUGH_INPUTS = 100
"""No further fold is tested once so many of both have been."""
BLOCK_ENDS = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


def shuffled_groups(keys: Sequence[Hashable], rng: np.random.Generator) -> np.ndarray:
    """A random number for each row, the same for rows with the same key."""
    distinct = dict.fromkeys(keys)
    numbers = dict(zip(distinct, rng.permutation(len(distinct)).tolist(), strict=True))
    return np.array([numbers[key] for key in keys], dtype=int)


def folds(groups: np.ndarray) -> list[np.ndarray]:
    """Masks of test rows. A group is never on both sides."""
    fold_of = np.unique(groups, return_inverse=True)[1] % FOLDS
    for count in range(1, FOLDS + 1):
        tested = groups[fold_of < count]
        if len(tested) >= ENOUGH_ROWS and len(set(tested)) >= ENOUGH_INPUTS:
            break
    return [fold_of == fold for fold in range(count)]


def credit(predicted: np.ndarray, labels: np.ndarray, tested: np.ndarray) -> np.ndarray:
    if not are_numbers(labels):
        return np.where(tested, predicted == labels, np.nan)
    variance = labels[tested].var() or labels.var() or 1.0
    return np.where(tested, 1 - np.square(predicted - labels) / variance, np.nan)


def score(credits: np.ndarray) -> float:
    return float(np.nanmean(credits))


def held_out(
    states: np.ndarray, labels: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, list[Setting | None]]:
    """Each row's credit, and the setting that each fold's training rows chose."""
    predicted, tests, settings = np.zeros_like(labels), folds(groups), []
    for test in tests:
        reader = validated_reader(states[~test], labels[~test], groups[~test])
        predicted[test] = reader.predict(states[test])
        settings.append(reader.setting)
    return credit(predicted, labels, np.any(tests, axis=0)), settings


def held_out_score(states: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
    if not np.isfinite(states).all():
        return np.nan
    return score(held_out(states, labels, groups)[0])


def description_length(states: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
    """Bits a label under the online code: a classifier fitted on earlier blocks sends each."""
    classes, ranks = np.unique(labels), np.unique(groups, return_inverse=True)[1]
    ends = sorted({max(2, round(share * (ranks.max() + 1))) for share in BLOCK_ENDS})
    bits = (ranks < ends[0]).sum() * np.log2(len(classes))
    for start, end in pairwise(ends):
        seen, block = ranks < start, (start <= ranks) & (ranks < end)
        reader = validated_reader(states[seen], labels[seen], groups[seen])
        chance = reader.chance_of(states[block], labels[block])
        doubt = len(classes) / (seen.sum() + len(classes))  # leaves room for classes not yet seen
        bits -= np.log2((1 - doubt) * chance + doubt / len(classes)).sum()
    return float(bits / len(labels))


def control_labels(tokens: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Hewitt and Liang's control task: each word gets a random label of its own."""
    words, codes = np.unique(tokens, return_inverse=True)
    return labels[rng.integers(len(labels), size=len(words))][codes]
