"""Which rows are tested together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

FOLDS = 5
ENOUGH_ROWS = 200
ENOUGH_INPUTS = 100


@dataclass(frozen=True)
class Folds:
    groups: np.ndarray
    """For each row, from 0 in a random order. A group is never on both sides."""
    in_use: int
    """How many of the folds are tested."""

    @classmethod
    def by(cls, keys: Sequence[Hashable], rng: np.random.Generator) -> Self:
        """Rows with the same key stay together, and no more folds are tested than is enough."""
        distinct = dict.fromkeys(keys)
        numbers = dict(zip(distinct, rng.permutation(len(distinct)).tolist(), strict=True))
        groups = np.array([numbers[key] for key in keys], dtype=int)
        for in_use in range(1, FOLDS):
            tested = groups[groups % FOLDS < in_use]
            if len(tested) >= ENOUGH_ROWS and len(set(tested)) >= ENOUGH_INPUTS:
                return cls(groups, in_use)
        return cls(groups, FOLDS)

    def with_every_fold(self) -> Self:
        return replace(self, in_use=FOLDS)

    @property
    def tests(self) -> list[np.ndarray]:
        """A mask of each fold's test rows."""
        return [self.groups % FOLDS == fold for fold in range(self.in_use)]

    @property
    def tested(self) -> np.ndarray:
        return self.groups % FOLDS < self.in_use
