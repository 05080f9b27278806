"""Any network, by autograd alone.

With small batches most of the time goes on forming a weight's gradient anew at every step of a
sequence. So autograd runs twice: along the sequence with the weights held fixed, and then once
for each weight, on all the steps together.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor
from torch.nn import functional

from probe.models.recurrent.layers import Recurrent
from probe.models.recurrent.network import Batch, Network
from probe.training.fast.descent import Descent, Lesson

FEW_EXAMPLES = 16


class Deferred(Descent):
    def losses(self, lessons: Iterable[Lesson]) -> Iterator[float]:
        # Once a block this large is freed, glibc keeps smaller ones and does not map them anew.
        torch.empty(30_000_000, dtype=torch.uint8)
        for lesson in lessons:
            yield self.step(*map(torch.from_numpy, lesson)).item()

    def step(
        self, inputs: Tensor, lengths: Tensor, targets: Tensor, forced: Tensor | None = None
    ) -> Tensor:
        loss = self.backpropagate(Batch(inputs, lengths, targets), forced)
        if self.recipe.clip:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        self.optimizer.step()
        return loss

    def backpropagate(self, batch: Batch, forced: Tensor | None) -> Tensor:
        return backpropagate(self.network, batch, forced)


def backpropagate(network: Network, batch: Batch, forced: Tensor | None = None) -> Tensor:
    """Set every parameter's `grad` for the mean loss per target token, and return that loss."""
    uses: dict[tuple[Tensor, Tensor], list[tuple[Tensor, Tensor]]] = defaultdict(list)

    def linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if inputs.dim() > 2:  # a whole sequence already
            return functional.linear(inputs, weight, bias)
        outputs = functional.linear(inputs, weight.detach(), bias.detach()).requires_grad_()
        steps, given = uses[weight, bias], inputs.detach()
        outputs.register_hook(lambda gradient: steps.append((given, gradient)))
        return outputs

    network.zero_grad()
    with (
        swapped(network, "linear", linear) if len(batch.lengths) <= FEW_EXAMPLES else nullcontext()
    ):
        loss = functional.cross_entropy(network(batch, forced).flatten(0, 1), batch.targets.ravel())
    loss.backward()
    for (weight, bias), steps in uses.items():
        inputs, gradients = map(torch.cat, zip(*steps, strict=True))
        functional.linear(inputs, weight, bias).backward(gradients)
    return loss.detach()


@contextmanager
def swapped(network: Network, name: str, value: object) -> Iterator[None]:
    """Give the encoder and any decoder another `linear` or `cell` for a while."""
    modules = [each for each in network.children() if isinstance(each, Recurrent)]
    before = [getattr(module, name) for module in modules]
    for module in modules:
        setattr(module, name, value)
    try:
        yield
    finally:
        for module, own in zip(modules, before, strict=True):
            setattr(module, name, own)
