"""Linear readers of a variable, whose scale and penalty are chosen by validation.

Labels that are strings are classes, read by logistic regression. Floats are read by ridge.
"""

import warnings
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from probe.analysis.diagnostic.scales import Scale, Scaling, Scalings

WEAK, USUAL, STRONG = 0.01, 1.0, 30.0
"""Penalties: ridge's alpha, and the inverse of logistic regression's C."""
MOST_ITERATIONS = 100
VALIDATION_PARTS = 4
EXACT_ENOUGH = 1e-3
"""The share of a number's variance that may be left, for the search to stop early."""


def are_numbers(labels: np.ndarray) -> bool:
    return labels.dtype.kind == "f"


@dataclass(frozen=True)
class Tuning:
    scale: Scale
    penalty: float


@dataclass(frozen=True)
class VariableReader:
    tuning: Tuning | None
    """None if it ignores the states, and gives the commonest class or the mean."""
    scaling: Scaling
    weights: np.ndarray  # [components, classes or 1]
    bias: np.ndarray
    classes: np.ndarray | None

    @classmethod
    def blind(cls, states: np.ndarray, labels: np.ndarray) -> Self:
        nothing = Scaling(np.zeros(states.shape[1]), np.zeros((states.shape[1], 0)))
        if are_numbers(labels):
            return cls(None, nothing, np.zeros((0, 1)), labels.mean(keepdims=True), None)
        classes, counts = np.unique(labels, return_counts=True)
        return cls(None, nothing, np.zeros((0, len(classes))), np.log(counts), classes)

    @classmethod
    def fit(
        cls, scalings: Scalings, states: np.ndarray, labels: np.ndarray, tuning: Tuning
    ) -> Self:
        if scalings.are_constant or (labels == labels[0]).all():
            return cls.blind(states, labels)
        scaling = scalings.on(tuning.scale)
        # On a small set, scikit-learn's checks would take as long as the fit.
        unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
        with unchecked, warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the cap is part of the method
            warnings.filterwarnings("ignore", "The number of unique classes")
            if are_numbers(labels):
                ridge = Ridge(alpha=tuning.penalty).fit(scaling(states), labels)
                return cls(tuning, scaling, ridge.coef_[:, None], ridge.intercept_[None], None)
            classes, codes = np.unique(labels, return_inverse=True)
            model = LogisticRegression(C=1 / tuning.penalty, max_iter=MOST_ITERATIONS, tol=1e-3)
            model.fit(scaling(states), codes)
        weights, bias = model.coef_.T, model.intercept_
        if len(classes) == 2:  # only the second class has a logit
            weights, bias = weights * [0, 1], bias * [0, 1]
        return cls(tuning, scaling, weights, bias, classes)

    def predict(self, states: np.ndarray) -> np.ndarray:
        outputs = self._outputs(states)
        return outputs[:, 0] if self.classes is None else self.classes[outputs.argmax(axis=1)]

    def chance_of(self, states: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The probability that it gives to each row's class."""
        return (softmax(self._outputs(states), axis=1) * (labels[:, None] == self.classes)).sum(1)

    def error(self, states: np.ndarray, labels: np.ndarray) -> float:
        """Mean squared error; for classes that of the probabilities, steadier than accuracy."""
        if self.classes is None:
            return float(np.square(self.predict(states) - labels).mean())
        chances = softmax(self._outputs(states), axis=1)
        return float(np.square(chances - (labels[:, None] == self.classes)).sum(axis=1).mean())

    def is_exact(self, states: np.ndarray, labels: np.ndarray) -> bool:
        if self.classes is None:
            return bool(self.error(states, labels) < EXACT_ENOUGH * labels.var())
        return len(set(labels)) > 1 and bool((self.predict(states) == labels).all())

    def _outputs(self, states: np.ndarray) -> np.ndarray:
        return self.scaling(states) @ self.weights + self.bias


def validated_reader(states: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> VariableReader:
    """Fitted to all of these rows, with the tuning that did best on some of their groups."""
    ranks = np.unique(groups, return_inverse=True)[1]
    held = ranks % VALIDATION_PARTS == VALIDATION_PARTS - 1
    tuning = _best_tuning(states, labels, held) if held.any() else Tuning("shared", USUAL)
    if tuning is None:
        return VariableReader.blind(states, labels)
    return VariableReader.fit(Scalings(states), states, labels, tuning)


def _best_tuning(states: np.ndarray, labels: np.ndarray, held: np.ndarray) -> Tuning | None:
    """Tries each scale, and then one other penalty on the best of them."""
    training, validation = (states[~held], labels[~held]), (states[held], labels[held])
    scalings, tried = Scalings(training[0]), {}
    for scale in get_args(Scale):
        tried[scale] = reader = VariableReader.fit(scalings, *training, Tuning(scale, USUAL))
        if reader.is_exact(*validation):
            return reader.tuning
    scale = min(tried, key=lambda each: tried[each].error(*validation))
    overfits = tried[scale].error(*validation) > 2 * tried[scale].error(*training)
    other = VariableReader.fit(scalings, *training, Tuning(scale, STRONG if overfits else WEAK))
    rivals = (VariableReader.blind(*training), tried[scale], other)
    return min(rivals, key=lambda reader: reader.error(*validation)).tuning
