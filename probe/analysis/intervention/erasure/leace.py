"""Least-squares concept erasure (Belrose et al. 2023).

No linear classifier beats a guess exactly when every class has the same mean. Of all affine maps
that bring this about, the one that moves the states least is x − W⁺ P W (x − mean), where W
whitens the states and P projects onto their whitened covariance with the one-hot labels.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import orth

from probe.analysis.intervention.thresholds import ROUNDING


@dataclass(frozen=True)
class Eraser:
    mean: np.ndarray
    reading: np.ndarray  # [width, rank]
    writing: np.ndarray  # [rank, width]

    @classmethod
    def fit(cls, states: np.ndarray, labels: np.ndarray) -> Self:
        mean = states.mean(axis=0)
        whitened, spreads, axes = np.linalg.svd(states - mean, full_matrices=False)
        real = spreads > ROUNDING * spreads[0]
        whitened, spreads, axes = whitened[:, real], spreads[real, None], axes[real]
        one_hot = (labels[:, None] == np.unique(labels)).astype(float)
        concept = orth(whitened.T @ one_hot, rcond=ROUNDING)
        return cls(mean, reading=(axes / spreads).T @ concept, writing=concept.T @ (axes * spreads))

    @property
    def rank(self) -> int:
        return len(self.writing)

    def __call__(self, states: np.ndarray) -> np.ndarray:
        return states - (states - self.mean) @ self.reading @ self.writing
