"""Held-out accuracy and description length, on splits that do not leak."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from probe.analysis.tools.linear import LinearReader

FOLDS = 5
ENOUGH_FOR_ONE_FOLD = 1000
BLOCK_ENDS = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


def shuffled_groups(keys: Sequence[Hashable], rng: np.random.Generator) -> np.ndarray:
    """A random number for each row, the same for rows with the same key."""
    distinct = dict.fromkeys(keys)
    numbers = dict(zip(distinct, rng.permutation(len(distinct)).tolist(), strict=True))
    return np.array([numbers[key] for key in keys], dtype=int)


def folds(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Masks of test rows. A group is never on both sides; with many rows, one fold will do."""
    ranks = np.unique(groups, return_inverse=True)[1]
    for fold in range(1 if len(groups) >= ENOUGH_FOR_ONE_FOLD else FOLDS):
        yield ranks % FOLDS == fold


def held_out_hits(states: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """1 or 0 for each row that was tested, and NaN for the others."""
    hits = np.full(len(labels), np.nan)
    for test in folds(groups):
        reader = LinearReader.fit(states[~test], labels[~test])
        hits[test] = reader.predict(states[test]) == labels[test]
    return hits


def held_out_accuracy(states: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
    if not np.isfinite(states).all():
        return np.nan
    return float(np.nanmean(held_out_hits(states, labels, groups)))


def majority(labels: np.ndarray) -> float:
    """The commonest label's share. Refitted on each fold, it would collapse on balanced classes."""
    return float(np.unique(labels, return_counts=True)[1].max() / len(labels))


def description_length(states: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> float:
    """Bits a label under the online code: a classifier fitted on earlier blocks sends each."""
    classes, ranks = np.unique(labels), np.unique(groups, return_inverse=True)[1]
    ends = sorted({max(2, round(share * (ranks.max() + 1))) for share in BLOCK_ENDS})
    bits = (ranks < ends[0]).sum() * np.log2(len(classes))
    for start, end in pairwise(ends):
        seen, block = ranks < start, (start <= ranks) & (ranks < end)
        reader = LinearReader.fit(states[seen], labels[seen])
        chance = (reader.chances(states[block]) * (labels[block, None] == reader.classes)).sum(
            axis=1
        )
        doubt = len(classes) / (seen.sum() + len(classes))  # leaves room for classes not yet seen
        bits -= np.log2((1 - doubt) * chance + doubt / len(classes)).sum()
    return float(bits / len(labels))


def control_labels(tokens: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Hewitt and Liang's control task: each word gets a random label of its own."""
    words, codes = np.unique(tokens, return_inverse=True)
    return labels[rng.integers(len(labels), size=len(words))][codes]
