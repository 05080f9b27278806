"""Readers' held-out scores and description lengths.

Each tested row gets a *credit*, and the others NaN. The mean credit is the *score*: accuracy for
classes, and R² for numbers.
"""

from itertools import pairwise

import numpy as np

from probe.analysis.diagnostic.folds import Folds
from probe.analysis.diagnostic.readers import Tuning, are_numbers, validated_reader

HIGH = 0.9
"""The score from which a variable is called decodable."""
BLOCK_ENDS = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


def credit(predicted: np.ndarray, labels: np.ndarray, tested: np.ndarray) -> np.ndarray:
    if not are_numbers(labels):
        return np.where(tested, predicted == labels, np.nan)
    variance = labels[tested].var() or labels.var() or 1.0
    return np.where(tested, 1 - np.square(predicted - labels) / variance, np.nan)


def score(credits: np.ndarray) -> float:
    return float(np.nanmean(credits))


def held_out(
    states: np.ndarray, labels: np.ndarray, folds: Folds
) -> tuple[np.ndarray, list[Tuning | None]]:
    """Each row's credit, and the tuning that each fold's training rows chose."""
    predicted, tunings = np.zeros_like(labels), []
    for test in folds.tests:
        reader = validated_reader(states[~test], labels[~test], folds.groups[~test])
        predicted[test] = reader.predict(states[test])
        tunings.append(reader.tuning)
    return credit(predicted, labels, folds.tested), tunings


def held_out_score(states: np.ndarray, labels: np.ndarray, folds: Folds) -> float:
    if not np.isfinite(states).all():
        return np.nan
    return score(held_out(states, labels, folds)[0])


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
