"""Gradient descent on any model, with plain autograd."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer

from probe.models.architecture import END
from probe.models.interface import IGNORED, Model, padded
from probe.models.surprisal import expectations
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
        for lesson in lessons:
            self.optimizer.zero_grad()
            loss = self.loss_on(lesson)
            loss.backward()
            self.update()
            yield loss.item()

    def loss_on(self, lesson: Lesson) -> Tensor:
        examples, forced = lesson
        targets = torch.from_numpy(self.model.target_ids(examples)).to(self.model.device)
        steps = None if forced is None else torch.from_numpy(forced).to(self.model.device)
        return mean_loss(self.model.logits(examples, forced=steps), targets)

    def update(self) -> None:
        if self.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.model.module.parameters(), self.recipe.clip)
        self.optimizer.step()

    def close(self) -> None:
        """Give back whatever is held on the device."""


class Predictive(Descent):
    """For a language model, whose targets are each word of the input, and then its end."""

    def loss_on(self, lesson: Lesson) -> Tensor:
        return prediction_loss(self.model, lesson.examples)


def prediction_loss(model: Model, examples: Sequence[Example]) -> Tensor:
    inputs, ids = [example.input for example in examples], model.output_ids
    targets = padded([[ids[token] for token in (*tokens, END)] for tokens in inputs], IGNORED)
    return mean_loss(expectations(model, inputs), torch.from_numpy(targets))


def mean_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, 1), targets.ravel())
