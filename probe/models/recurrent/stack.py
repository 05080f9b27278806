"""A recurrent controller with a differentiable stack (Joulin and Mikolov 2015)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from probe.models.recurrent.cells import Cell, Gate, Parts
from probe.models.recurrent.layers import Recurrent
from probe.models.sites import Side, Site

ACTIONS = ("push", "pop", "keep")
ITEMS_READ = 2
"""With the second in view, the controller knows what a pop will uncover."""
BOLDNESS = 4
"""Scales the first weights of the actions and items: an even mix of the three blurs the stack."""


def operated(
    stack: Tensor, item: Tensor, push: Tensor, pop: Tensor, keep: Tensor, depth: int
) -> Tensor:
    """The stacks after a push of `item`, a pop and neither, mixed in those shares [batch, 1].

    A stack is [batch, items × width] with its top first, and zeros below what it holds. It grows
    by an item a step, so that short inputs are cheap. Past `depth`, its lowest item is lost.
    """
    width = item.shape[1]
    size = min(stack.shape[1] + width, depth * width)
    column = torch.cat([item, _padded(stack, size + width)], dim=1)
    pushed, kept, popped = (column[:, at * width : at * width + size] for at in range(3))
    return (push * pushed).addcmul(pop, popped).addcmul(keep, kept)


def _padded(stack: Tensor, size: int) -> Tensor:
    return functional.pad(stack, (0, size - stack.shape[1]))


class Stacked(Recurrent):
    """Each layer reads the top of its own stack, takes a step, and then works the stack."""

    def __init__(
        self, side: Side, cell: Cell, inputs: int, hidden: int, layers: int, width: int, depth: int
    ) -> None:
        super().__init__(side, cell, inputs, hidden, layers)
        self.width, self.depth = width, depth
        rows = cell.blocks * hidden
        self.reading = nn.ModuleList(
            nn.Linear(ITEMS_READ * width, rows, bias=False) for _ in range(layers)
        )
        self.acting = nn.ModuleList(nn.Linear(hidden, len(ACTIONS) + width) for _ in range(layers))
        with torch.no_grad():
            for acting in self.acting:
                cast(nn.Linear, acting).weight.mul_(BOLDNESS)

    @property
    def carried(self) -> dict[str, int]:
        return super().carried | {"stack": self.depth * self.width}

    def sites(self) -> Iterator[Site]:
        of_controller = list(super().sites())
        for layer in range(self.layers):
            yield from (site for site in of_controller if site.layer == layer)
            gate = Site(self.side, f"layer{layer}", part="", role="gate", width=1, layer=layer)
            yield from (replace(gate, part=action) for action in ACTIONS)
            yield replace(gate, part="item", width=self.width)
            for part, items in (("top", 1), ("below", self.depth - 1)):
                yield replace(
                    gate, part=part, role="memory", width=items * self.width, carried=True
                )

    def next_state(self, layer: str, from_input: Tensor, state: Parts, gate: Gate) -> Parts:
        from_stack = self.reading[int(layer)](state["stack"][:, : ITEMS_READ * self.width])
        parts = super().next_state(layer, from_input + from_stack, state, gate)
        acting = self.acting[int(layer)](parts["hidden"])
        scores, item = acting.split([len(ACTIONS), self.width], dim=1)
        push, pop, keep = map(gate, ACTIONS, scores.softmax(dim=1).split(1, dim=1))
        item = gate("item", item.tanh())
        return parts | {"stack": operated(state["stack"], item, push, pop, keep, self.depth)}

    def shown(self, state: Parts, show: Callable[[Parts], Parts]) -> Parts:
        stack = _padded(state["stack"], self.depth * self.width)
        parts = {name: state[name] for name in self.cell.state}
        parts = show(parts | {"top": stack[:, : self.width], "below": stack[:, self.width :]})
        stack = torch.cat([parts.pop("top"), parts.pop("below")], dim=1)
        return parts | {"stack": stack}

    def held(self, new: Parts, old: Parts, going: Tensor) -> Parts:
        grown = _padded(old["stack"], new["stack"].shape[1])
        return super().held(new, old | {"stack": grown}, going)

    def zero_state(self, batch: int, like: Tensor) -> Parts:
        empty = like.new_zeros(batch, ITEMS_READ * self.width)
        return super().zero_state(batch, like) | {"stack": empty}
