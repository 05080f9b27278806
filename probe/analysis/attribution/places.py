"""Where the weight lies in inputs of different lengths, counted from their start or their end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Anchor = Literal["start", "end"]
ANCHORS: tuple[Anchor, ...] = ("end", "start")
NEARLY_ALL = 0.9
SHORT = 0.5
"""A stretch is short if it has no more than this share of the words."""


@dataclass(frozen=True)
class Span:
    """The positions from `first` to `last`, where 0 is the word at the anchor."""

    anchor: Anchor
    first: int
    last: int
    weight: float
    words: float
    """Its share of the scored words, and so of the weight if that were spread evenly."""

    def share_of(self, weights: Sequence[np.ndarray]) -> float:
        shares = profile(weights, self.anchor)
        return float(shares.loc[self.first : self.last].sum()) if len(shares) else np.nan


def profile(weights: Sequence[np.ndarray], anchor: Anchor) -> pd.Series:
    """Each position's share of all the inputs' weights, which are NaN for a word with no score.

    The inputs are pooled. Scaled one by one, an input in which no word matters would have its
    rounding noise count for as much as any other.
    """
    rows = [pd.Series(each if anchor == "start" else each[::-1]) for each in weights]
    totals = pd.concat(rows, axis=1, sort=True).sum(axis=1, min_count=1)
    return (totals / (totals.sum() or np.nan)).dropna()


def shortest_stretch(weights: Sequence[np.ndarray]) -> Span:
    """The one with the fewest words that has nearly all of the weight, from either anchor."""
    stretches = []
    for anchor in ANCHORS:
        shares, words = profile(weights, anchor), profile(_even(weights), anchor)
        positions = shares.index.tolist()
        weight_before, words_before = (np.append(0, each.cumsum()) for each in (shares, words))
        stops = np.searchsorted(weight_before, weight_before + NEARLY_ALL)
        stretches += [
            Span(
                anchor,
                first=positions[start],
                last=positions[stop - 1],
                weight=float(weight_before[stop] - weight_before[start]),
                words=float(words_before[stop] - words_before[start]),
            )
            for start, stop in enumerate(stops)
            if stop <= len(positions)
        ]
    # In inputs of one length both anchors name the same words, and the nearer is the plainer.
    return min(
        stretches, key=lambda each: (round(each.words, 9), -round(each.weight, 9), each.last)
    )


def heaviest_position(weights: Sequence[np.ndarray]) -> Span:
    positions = []
    for anchor in ANCHORS:
        shares, words = profile(weights, anchor), profile(_even(weights), anchor)
        top = int(shares.idxmax())
        positions.append(Span(anchor, top, top, float(shares[top]), float(words[top])))
    return max(positions, key=lambda each: (round(each.weight, 9), -each.last))


def _even(weights: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [np.where(np.isnan(each), np.nan, 1.0) for each in weights]
