"""Linear classifiers on states, and the subspaces that they read."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import orth
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

INVERSE_PENALTY = 1.0
MOST_ITERATIONS = 100


@dataclass(frozen=True)
class LinearReader:
    """Logistic regression on centred states.

    All units share one scale. Scaled one by one, those that weight decay has silenced would
    have their rounding noise blown up to the size of the rest.
    """

    mean: np.ndarray
    scale: float
    classes: np.ndarray
    model: Any
    """None if there was only one class to learn."""

    @classmethod
    def fit(cls, states: np.ndarray, labels: np.ndarray) -> Self:
        mean = states.mean(axis=0)
        scale = float((states - mean).std()) or 1.0
        classes, codes = np.unique(labels, return_inverse=True)
        model = None
        if len(classes) > 1:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # the cap is part of the method
                warnings.filterwarnings("ignore", "The number of unique classes")
                model = LogisticRegression(C=INVERSE_PENALTY, max_iter=MOST_ITERATIONS, tol=1e-3)
                model.fit((states - mean) / scale, codes)
        return cls(mean, scale, classes, model)

    def chances(self, states: np.ndarray) -> np.ndarray:
        if self.model is None:
            return np.ones((len(states), 1))
        return self.model.predict_proba((states - self.mean) / self.scale)

    def predict(self, states: np.ndarray) -> np.ndarray:
        return self.classes[self.chances(states).argmax(axis=1)]

    def subspace(self) -> np.ndarray:
        """An orthonormal basis [units, rank] of the directions that tell the classes apart."""
        weights = self.model.coef_.astype(float)
        return orth((weights - weights.mean(axis=0) if len(weights) > 1 else weights).T, rcond=1e-5)
