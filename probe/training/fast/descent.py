"""What the ways of training have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import numpy as np
from torch.optim import Optimizer

from probe.models.recurrent.network import Network
from probe.training.recipes import Recipe

Lesson = tuple[np.ndarray, ...]
"""A batch's inputs, lengths and targets and, unless all are, which of its steps are forced."""


class Descent(ABC):
    def __init__(self, network: Network, optimizer: Optimizer, recipe: Recipe) -> None:
        self.network, self.optimizer, self.recipe = network, optimizer, recipe

    @abstractmethod
    def losses(self, lessons: Iterable[Lesson]) -> Iterator[float]:
        """Update the weights on each lesson in turn, giving its mean loss per target token."""

    def close(self) -> None:  # noqa: B027
        """Give back whatever is held on the device."""
