"""Gradient descent on any model, with plain autograd."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer

from probe.models.interface import Model
from probe.tasks.base import Example
from probe.training.recipes import Recipe


class Lesson(NamedTuple):
    examples: Sequence[Example]
    forced: np.ndarray | None
    """After which steps a decoder is fed the target, if not after all."""


class Descent:
    def __init__(self, model: Model, optimizer: Optimizer, recipe: Recipe) -> None:
        self.model, self.optimizer, self.recipe = model, optimizer, recipe

    def losses(self, lessons: Iterable[Lesson]) -> Iterator[float]:
        """Update the weights on each lesson in turn, giving its mean loss per target token."""
        for examples, forced in lessons:
            targets = torch.from_numpy(self.model.target_ids(examples)).to(self.model.device)
            steps = None if forced is None else torch.from_numpy(forced).to(self.model.device)
            self.optimizer.zero_grad()
            loss = mean_loss(self.model.logits(examples, forced=steps), targets)
            loss.backward()
            self.update()
            yield loss.item()

    def update(self) -> None:
        if self.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.model.module.parameters(), self.recipe.clip)
        self.optimizer.step()

    def close(self) -> None:
        """Give back whatever is held on the device."""


def mean_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, 1), targets.ravel())
