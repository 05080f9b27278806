"""Can a variable be read from states of sentences that the reader has not seen?"""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances_argmin

from probe.analysis.intervention.thresholds import is_decodable

FOLDS = 5
ENOUGH_HELD_OUT = 400
FEWEST_HELD_OUT = 20
SMALLEST_SPREAD = 1e-6


def spreads(states: np.ndarray) -> np.ndarray:
    """Each unit's scale, so that a quiet one counts as much as a loud one."""
    return states.std(axis=0).clip(SMALLEST_SPREAD)


class RidgeReader:
    """Ridge regression to the one-hot values, and then the value whose mean score is nearest."""

    def __init__(self, states: np.ndarray, labels: np.ndarray) -> None:
        self._values, codes = np.unique(labels, return_inverse=True)
        self._scale = spreads(states)
        self._ridge = Ridge().fit(states / self._scale, np.eye(len(self._values))[codes])
        scores = self._scores(states)
        self._centres = np.array([scores[codes == code].mean(axis=0) for code in np.unique(codes)])

    def __call__(self, states: np.ndarray) -> np.ndarray:
        return self._values[pairwise_distances_argmin(self._scores(states), self._centres)]

    def _scores(self, states: np.ndarray) -> np.ndarray:
        return self._ridge.predict(states / self._scale).reshape(len(states), -1)


@dataclass(frozen=True)
class Decodability:
    prefixes: int
    accuracy: float
    guessed: float
    """The accuracy of the commonest value for each state of the task, or else of all."""

    @property
    def is_good(self) -> bool:
        return is_decodable(self.accuracy, self.guessed)


def held_out_decoding(
    states: np.ndarray, labels: np.ndarray, held: np.ndarray, sentences: np.ndarray, seed: int
) -> Decodability | None:
    """Each row is another prefix. None if too few have a value that the other sentences show."""
    labels = np.unique(labels, return_inverse=True)[1]  # numbers compare much faster than text
    folds = np.random.default_rng(seed).permutation(sentences.max() + 1)[sentences] % FOLDS
    read: list[bool] = []
    guessed: list[bool] = []
    for fold in range(FOLDS):
        seen = folds != fold
        unseen = ~seen & np.isin(labels, labels[seen])
        if unseen.any() and len(read) < ENOUGH_HELD_OUT:
            read += list(RidgeReader(states[seen], labels[seen])(states[unseen]) == labels[unseen])
            guessed += list(_guesses(labels, held, seen)[unseen] == labels[unseen])
    if len(read) < FEWEST_HELD_OUT:
        return None
    return Decodability(len(read), accuracy=float(np.mean(read)), guessed=float(np.mean(guessed)))


def _guesses(labels: np.ndarray, held: np.ndarray, seen: np.ndarray) -> np.ndarray:
    values, codes = np.unique(labels, return_inverse=True)
    kinds = np.unique(held, return_inverse=True)[1]
    counts = np.zeros((kinds.max() + 1, len(values)))
    np.add.at(counts, (kinds[seen], codes[seen]), 1)
    return values[counts.argmax(axis=1)][kinds]
