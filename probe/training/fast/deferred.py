"""A recurrent network, by autograd alone.

With small batches most of the time goes on forming a weight's gradient anew at every step of a
sequence. So autograd runs twice: along the sequence with the weights held fixed, and then once
for each weight, on all the steps together.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from probe.models.builtin import Batch
from probe.models.recurrent.layers import Recurrent
from probe.models.recurrent.network import Network
from probe.training.descent import Descent, Lesson, mean_loss

FEW_EXAMPLES = 16


class Deferred(Descent):
    model: Network

    def losses(self, lessons: Iterable[Lesson]) -> Iterator[float]:
        # Once a block this large is freed, glibc keeps smaller ones and does not map them anew.
        torch.empty(30_000_000, dtype=torch.uint8)
        for lesson in lessons:
            yield self.step(*map(torch.from_numpy, self.numbered(lesson))).item()

    def numbered(self, lesson: Lesson) -> tuple[np.ndarray, ...]:
        """The arguments of `step`."""
        batch = self.model.numbered(lesson.examples)
        return batch if lesson.forced is None else (*batch, lesson.forced)

    def step(
        self, inputs: Tensor, lengths: Tensor, targets: Tensor, forced: Tensor | None = None
    ) -> Tensor:
        loss = self.backpropagate(Batch(inputs, lengths, targets), forced)
        self.update()
        return loss

    def backpropagate(self, batch: Batch, forced: Tensor | None) -> Tensor:
        return backpropagate(self.model, batch, forced)


def backpropagate(network: Network, batch: Batch, forced: Tensor | None = None) -> Tensor:
    """Set every parameter's `grad` for the mean loss per target token, and return that loss."""
    uses: dict[tuple[Tensor, Tensor], list[tuple[Tensor, Tensor]]] = defaultdict(list)

    def affine(layers: Recurrent, term: str, layer: str, inputs: Tensor) -> Tensor:
        weight, bias = layers.affine_weights(term, layer)
        if inputs.dim() > 2:  # a whole sequence already
            return functional.linear(inputs, weight, bias)
        outputs = functional.linear(inputs, weight.detach(), bias.detach()).requires_grad_()
        steps, given = uses[weight, bias], inputs.detach()
        outputs.register_hook(lambda gradient: steps.append((given, gradient)))
        return outputs

    network.zero_grad()
    deferring = swapped(network, "affine", lambda layers: partial(affine, layers))
    with deferring if len(batch.lengths) <= FEW_EXAMPLES else nullcontext():
        loss = mean_loss(network(batch, forced), batch.targets)
    loss.backward()
    for (weight, bias), steps in uses.items():
        inputs, gradients = map(torch.cat, zip(*steps, strict=True))
        functional.linear(inputs, weight, bias).backward(gradients)
    return loss.detach()


@contextmanager
def swapped(network: Network, name: str, other: Callable[[Recurrent], object]) -> Iterator[None]:
    """Give the encoder and any decoder another `affine` or `cell` for a while."""
    sides = [each for each in network.children() if isinstance(each, Recurrent)]
    before = [vars(side).get(name) for side in sides]
    for side in sides:
        vars(side)[name] = other(side)
    try:
        yield
    finally:
        for side, own in zip(sides, before, strict=True):
            if own is None:  # a method, which the class still has
                del vars(side)[name]
            else:
                vars(side)[name] = own
