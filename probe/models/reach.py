"""Whether a model's logits are computed from a site, told by gradients and not by edits."""

import re
from collections.abc import Callable, Iterator, Mapping

import torch
from torch import Tensor
from torch.autograd.graph import GradientEdge, get_gradient_edge

from probe.models.tap import Tap

NOTICEABLE = 1e-5
REARRANGING = re.compile(
    "(Alias|Clone|Flip|Mean|Permute|ReshapeAlias|Slice|Transpose|Unsqueeze|UnsafeView|View)Backward"
)


class GradientTap(Tap):
    """Holds on to the very tensors that a model shows as one site."""

    def __init__(self, rows: int, name: str) -> None:
        super().__init__(range(rows), keep=name.__eq__)
        self._name, self._shown = name, list[Tensor]()

    @torch.enable_grad()
    def reaches(self, logits_with: Callable[[Tap], Tensor]) -> bool:
        logits = logits_with(self)
        # Weighted, since the plain sum of normalised outputs is a constant.
        weights = torch.rand(logits.shape, generator=torch.Generator().manual_seed(0))
        total = (logits.nan_to_num(neginf=0) * weights.to(logits)).sum()
        shown = [values for values in self._shown if values.requires_grad]
        return total.requires_grad and any(_is_used(values, total) for values in shown)

    def _passed(self, values: Mapping[str, Tensor], first: int) -> dict[str, Tensor]:
        if self._name in values:
            self._shown.append(values[self._name])
        return super()._passed(values, first)


def _is_used(values: Tensor, total: Tensor) -> bool:
    """Whether `total` depends on those very numbers of a source that `values` shows."""
    for source in _sources(values):
        used, shown = (
            torch.autograd.grad(each, [source], retain_graph=True, allow_unused=True)[0]
            for each in (total, values.sum())
        )
        if used is not None and used[shown != 0].abs().max() > NOTICEABLE:
            return True
    return False


def _sources(values: Tensor) -> Iterator[GradientEdge]:
    """A site is shown as what the model computed, but turned round, or less a start token."""
    edge = get_gradient_edge(values)
    yield edge
    while REARRANGING.match(edge.node.name()):
        node, output = edge.node.next_functions[0]
        assert node is not None
        yield (edge := GradientEdge(node, output))
