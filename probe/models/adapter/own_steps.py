"""Stepping by the user's own function, whose state may be any nest of tensors."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from probe.models.adapter.calling import BadForward, as_logits, logits_in
from probe.models.adapter.wrapping import Wrapping
from probe.models.stepping import Stepping

CONTRACT = (
    "step(model, state, ids) gets None or its own last state, and one id for each row; it returns "
    "(logits, state), where the state's tensors have an axis for the rows and a fixed size."
)


class OwnSteps(Stepping):
    """A row holds whether any step was taken, the last logits, and every tensor of the state."""

    def __init__(
        self, module: nn.Module, step: Callable[..., Any], wrapping: Wrapping, device: torch.device
    ) -> None:
        self._module, self._step, self._wrapping, self._device = module, step, wrapping, device
        self._ids = torch.tensor(wrapping.input_ids, device=device)
        # The rows' axis of each tensor is the one that grows from a state of two rows to three.
        _, two = self._call(None, self._ids[:1].repeat(2))
        _, three = self._call(None, self._ids[:1].repeat(3))
        self._like, self._structure = pytree.tree_flatten(two)
        self._row_axes = list(map(_row_axis, self._like, pytree.tree_leaves(three)))
        self._widths = [1, len(wrapping.output_ids), *(part.numel() // 2 for part in self._like)]

    def start(self, count: int = 1) -> Tensor:
        states = torch.zeros(count, sum(self._widths), device=self._device)
        return states if self._wrapping.bos is None else self._after(states, self._wrapping.bos)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        return self._after(states, self._ids[ids])

    def read(self, states: Tensor) -> Tensor:
        if self._wrapping.eos is not None and self._wrapping.output == "label":
            states = self._after(states, self._wrapping.eos)
        return states.split(self._widths, dim=1)[1]

    def _after(self, states: Tensor, ids: Tensor | int) -> Tensor:
        ids = torch.as_tensor(ids, device=self._device).expand(len(states))
        stepped = torch.empty_like(states)
        begun = states[:, 0] == 1
        if begun.any():
            stepped[begun] = self._rows(*self._call(self._state(states[begun]), ids[begun]))
        if not begun.all():
            stepped[~begun] = self._rows(*self._call(None, ids[~begun]))
        return stepped

    def _state(self, rows: Tensor) -> Any:
        parts = zip(rows.split(self._widths, dim=1)[2:], self._like, self._row_axes, strict=True)
        leaves = []
        for flat, like, axis in parts:
            rows_first = flat.reshape(-1, *like.movedim(axis, 0).shape[1:])
            leaves.append(rows_first.movedim(0, axis).to(like).contiguous())
        return pytree.tree_unflatten(leaves, self._structure)

    def _rows(self, logits: Tensor, state: Any) -> Tensor:
        leaves = zip(pytree.tree_leaves(state), self._row_axes, strict=False)
        parts = [leaf.movedim(axis, 0).reshape(len(logits), -1).float() for leaf, axis in leaves]
        parts = [logits.new_ones(len(logits), 1), logits, *parts]
        if [part.shape[1] for part in parts] != self._widths:
            raise BadForward(f"The state that step returns changes its size. {CONTRACT}")
        return torch.cat(parts, dim=1)

    def _call(self, state: Any, ids: Tensor) -> tuple[Tensor, Any]:
        try:
            returned, state = self._step(self._module, state, ids)
        except Exception as error:  # the user's own code
            raise BadForward(f"step failed: {type(error).__name__}: {error}. {CONTRACT}") from error
        if (values := logits_in(returned)) is None or values.numel() % len(ids):
            raise BadForward(f"step did not return logits for each row. {CONTRACT}")
        logits = as_logits(values.reshape(len(ids), -1).float(), self._wrapping.probabilities)
        if logits.shape[1] != len(self._wrapping.output_ids):
            raise BadForward(f"step returned logits of {list(values.shape)}. {CONTRACT}")
        return logits[:, self._wrapping.output_ids], state


def _row_axis(for_two: Any, for_three: Any) -> int:
    if isinstance(for_two, Tensor):
        for axis, sizes in enumerate(zip(for_two.shape, for_three.shape, strict=False)):
            if sizes == (2, 3):
                return axis
    raise BadForward(f"Part of the state that step returns has no axis for the rows. {CONTRACT}")
