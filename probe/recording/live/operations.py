"""PyTorch's operations, by what each does with the elements that it is given.

A view needs no entry. Any other operation that is missing here gives a blend, which stands at no
token, so a gap in these lists leads to a refusal rather than a guess.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from probe.recording.live.marks import STEP, Shadows, memory_of


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


COPYING = _names(
    "to type type_as float double half bfloat16 long int cpu cuda clone contiguous deepcopy "
    "tensor as_tensor"
)
MOVING = _names(
    "getitem setitem copy cat concat concatenate stack hstack vstack reshape reshape_as flatten "
    "flip fliplr flipud roll repeat repeat_interleave tile gather take_along_dim index_select "
    "masked_select where pad index_put index_copy scatter masked_scatter pad_sequence "
    "pack_padded_sequence pad_packed_sequence"
)
ELEMENTWISE = _names(
    "dropout dropout1d dropout2d alpha_dropout feature_alpha_dropout masked_fill gelu leaky_relu "
    "elu prelu relu6 softplus softsign hardtanh hardsigmoid hardswish log_sigmoid mish truediv "
    "rdiv rpow multiply divide subtract batch_norm group_norm instance_norm"
)
"""Besides those that PyTorch itself tags as pointwise."""
OVER_UNITS = _names("linear layer_norm rms_norm")
"""These combine the last axis of their first argument."""
REDUCING = _names("sum mean amax amin max min var std norm linalg_norm logsumexp")
SPREADING = _names("softmax log_softmax normalize glu cumsum")
"""These combine an axis, and keep it."""
PRODUCTS = _names("matmul mm bmm")
BIASED_PRODUCTS = _names("addmm baddbmm")
UNRELATED = _names(
    "zeros_like ones_like empty_like full_like rand_like randn_like new new_zeros new_ones "
    "new_empty new_full new_tensor zero fill normal uniform bernoulli"
)
"""These take only a shape from their argument."""
RELABELLING = _names("detach requires_grad squeeze unsqueeze transpose t share_memory")
"""In place, these leave the memory as it is."""


@cache
def is_elementwise(name: str) -> bool:
    if name in ELEMENTWISE:
        return True
    packet: Any = getattr(torch.ops.aten, name, None)
    overloads = packet.overloads() if hasattr(packet, "overloads") else ()
    return any(torch.Tag.pointwise in getattr(packet, each).tags for each in overloads)


@dataclass
class Operation:
    """A call that has been made."""

    function: Callable[..., Any]
    args: Sequence[Any]
    keywords: Mapping[str, Any]
    returned: Any

    @cached_property
    def name(self) -> str:
        return operation_name(self.function)

    @cached_property
    def inputs(self) -> list[Tensor]:
        return _tensors([*self.args, *self.keywords.values()])

    @cached_property
    def outputs(self) -> list[Tensor]:
        return _tensors([self.args[0] if self.name == "setitem" else self.returned])

    @property
    def is_in_place(self) -> bool:
        spelt = getattr(self.function, "__name__", "")
        is_marked = spelt.endswith("_") and not spelt.endswith("__")
        is_operator = spelt in ("__setitem__", "__iadd__", "__isub__", "__imul__", "__idiv__")
        return is_marked or is_operator or self.keywords.get("out") is not None

    @property
    def changes_nothing(self) -> bool:
        """Whether it gives no tensor, or only another view of one."""
        if not self.outputs or self.is_in_place:
            return not self.outputs or self.name in RELABELLING
        memory = memory_of(self.outputs[0])
        return any(memory_of(each) is memory for each in self.inputs)

    @cached_property
    def permutation(self) -> list[int]:
        """If it takes every slice of its first argument along one axis, the order of them."""
        if self.name not in ("getitem", "index_select") or not self.inputs[0].dim():
            return []
        axis, index = self.argument(1, "dim"), self.argument(2, "index")
        if self.name == "getitem":
            indices = self.args[1] if isinstance(self.args[1], tuple) else (self.args[1],)
            chosen = [pair for pair in enumerate(indices) if not isinstance(pair[1], slice)]
            axis, index = chosen[0] if len(chosen) == 1 else (0, None)
        has_values = isinstance(index, np.ndarray | list) or (
            isinstance(index, Tensor) and memory_of(index) is not None
        )
        if not has_values or self.outputs[0].shape != self.inputs[0].shape:
            return []
        order = torch.as_tensor(index).long().flatten().tolist()
        return order if sorted(order) == list(range(self.inputs[0].shape[axis])) else []

    def argument(self, index: int, keyword: str, default: Any = None) -> Any:
        return self.args[index] if index < len(self.args) else self.keywords.get(keyword, default)

    def moved(self, shadows: Shadows) -> Tensor:
        """Make the same move with the marks in place of the values. Indices stay as they are."""

        def marks_for(value: Any, is_first: bool = False) -> Any:
            if isinstance(value, Tensor):
                holds_values = value.is_floating_point() or (is_first and value.dtype != torch.bool)
                return shadows.whole(value).contiguous().clone() if holds_values else value
            return 0 if isinstance(value, float) else value

        args = list(pytree.tree_map(marks_for, list(self.args[1:])))
        if self.args:
            args.insert(0, pytree.tree_map(lambda value: marks_for(value, True), self.args[0]))
        returned = self.function(*args, **pytree.tree_map(marks_for, dict(self.keywords)))
        marks = _tensors([args[0] if self.name == "setitem" else returned])[0]
        return marks.where(marks >= STEP, 0)  # anything less is a constant that was filled in


def operation_name(function: Callable[..., Any]) -> str:
    """The same for `torch.add`, `Tensor.add_` and `+=`."""
    name = getattr(function, "__name__", "").strip("_")
    return {"iadd": "add", "isub": "sub", "imul": "mul", "idiv": "div"}.get(name, name)


def _tensors(values: Iterable[Any]) -> list[Tensor]:
    inner = (each for v in values for each in (v if isinstance(v, list | tuple) else [v]))
    return [each for each in inner if isinstance(each, Tensor)]
