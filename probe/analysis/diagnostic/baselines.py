"""The dull rivals of a reader: tables that look a label up by the position or the last words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.readers import are_numbers
from probe.analysis.diagnostic.rows import RowIndex, Rows
from probe.recording.alone import IS_PADDING
from probe.recording.trace import Trace

MOST_WORDS = 3
BANDS = 16
"""Positions are also pooled, since a clock carries over to positions that a table has not met."""


@dataclass(frozen=True)
class Baselines:
    """Credits, as in `scoring`, on the same folds as the reader's."""

    constant: np.ndarray
    position: np.ndarray
    word: np.ndarray
    surface: np.ndarray
    """Of the best of all the tables."""
    where_met: list[np.ndarray]
    """Of the word's table and the position's, only at the rows for which they had an entry."""

    @classmethod
    def of(cls, trace: Trace, index: RowIndex, rows: Rows) -> Self:
        tokens, ends = trace[f"{rows.side}/tokens"], rows.rows + 1
        places = index.positions[rows.rows]
        as_read = cls._from_tokens(tokens, ends, places, rows)
        if rows.side != "encoder" or IS_PADDING not in trace:
            return as_read
        # Padding would hide the last words, and shift the positions.
        is_word = ~trace[IS_PADDING]
        before = np.concatenate([[0], np.cumsum(is_word)])
        bare = cls._from_tokens(
            tokens[is_word], before[ends], before[ends] - before[ends - places], rows
        )
        return cls(
            constant=as_read.constant,
            position=max(as_read.position, bare.position, key=scoring.score),
            word=max(as_read.word, bare.word, key=scoring.score),
            surface=max(as_read.surface, bare.surface, key=scoring.score),
            where_met=as_read.where_met + bare.where_met,
        )

    @classmethod
    def _from_tokens(
        cls, tokens: np.ndarray, ends: np.ndarray, places: np.ndarray, rows: Rows
    ) -> Self:
        """Each row's prefix is the `places` tokens before its `ends`."""
        bands = np.searchsorted(np.quantile(places, np.arange(1, BANDS) / BANDS), places)

        def last_words(count: int) -> list[Hashable]:
            spans = zip(ends, np.minimum(count, places), strict=True)
            return [tuple(tokens[end - size : end]) for end, size in spans]

        words = last_words(1)
        word, word_met = _looked_up(words, rows)
        exact, position_met = _looked_up(places.tolist(), rows)
        position = max(exact, _looked_up(bands.tolist(), rows)[0], key=scoring.score)
        others: list[Sequence[Hashable]] = [last_words(n) for n in range(2, MOST_WORDS + 1)]
        others += [list(zip(where, words, strict=True)) for where in (places, bands)]
        tables = [position, word, *(_looked_up(keys, rows)[0] for keys in others)]
        return cls(
            constant=_constant(rows.labels, rows.folds.tested),
            position=position,
            word=word,
            surface=max(tables, key=scoring.score),
            where_met=[np.where(word_met, word, np.nan), np.where(position_met, exact, np.nan)],
        )


def _constant(labels: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """The best one for the tested rows. Refitted on each fold, it would fall below chance."""
    values, counts = np.unique(labels[tested], return_counts=True)
    best = labels[tested].mean() if are_numbers(labels) else values[counts.argmax()]
    return scoring.credit(np.full(len(labels), best), labels, tested)


def _looked_up(keys: Sequence[Hashable], rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The credits, and whether each row's key was among the training rows'."""
    entries, labels = pd.Series(keys).factorize()[0], rows.labels
    classes = np.unique(labels)
    votes = labels[:, None] if are_numbers(labels) else (labels[:, None] == classes).astype(float)
    guesses, met = np.zeros_like(votes), np.zeros(len(labels), dtype=bool)
    for test in rows.folds.tests:
        table = pd.DataFrame(votes[~test]).groupby(entries[~test]).mean().reindex(entries[test])
        met[test] = table[0].notna()
        guesses[test] = np.where(met[test, None], table, votes[~test].mean(axis=0))
    predicted = guesses[:, 0] if are_numbers(labels) else classes[guesses.argmax(axis=1)]
    return scoring.credit(predicted, labels, rows.folds.tested), met
