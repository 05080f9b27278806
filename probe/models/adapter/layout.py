"""Where the rows, steps and units lie in what a submodule returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence
from torch.utils import _pytree as pytree

from probe.models.sites import Side


class Growth(NamedTuple):
    """By how much a size grows with one more row, one more word read, and one more written."""

    rows: int
    read: int
    written: int


FIXED, BY_ROW = Growth(0, 0, 0), Growth(1, 0, 0)
BY_STEP: dict[Side, Growth] = {"encoder": Growth(0, 1, 0), "decoder": Growth(0, 0, 1)}


def growth(sizes: Sequence[int]) -> Growth:
    """From a size in the base trial, and in the three that are larger by one."""
    return Growth(*(size - sizes[0] for size in sizes[1:]))


@dataclass(frozen=True)
class TensorLayout:
    rows: int
    steps: int | None
    """None where a call is one step, as in a loop."""
    units: int

    @property
    def _axes(self) -> tuple[int, ...]:
        if self.steps is None:
            return self.rows, self.units
        return self.rows, self.steps, self.units

    def arranged(self, tensor: Tensor) -> Tensor:
        """As [rows, steps, units]. Any other axes, such as heads, are averaged."""
        moved = tensor.movedim(self._axes, tuple(range(len(self._axes))))
        moved = moved[:, None] if self.steps is None else moved
        return moved.reshape(*moved.shape[:3], -1).mean(dim=-1)

    def restored(self, arranged: Tensor, like: Tensor) -> Tensor:
        first = tuple(range(len(self._axes)))
        shape = like.movedim(self._axes, first).shape
        return arranged.reshape(shape).movedim(first, self._axes).contiguous()

    def averages(self, tensor: Tensor) -> bool:
        return self.arranged(tensor).numel() != tensor.numel()


def layout_of(
    shapes: Sequence[Sequence[int]], calls: Growth, side: Side, units: Growth = FIXED
) -> TensorLayout | None:
    """From a tensor's shape in each trial, if it has a vector for each row and step of `side`."""
    if len({len(shape) for shape in shapes}) > 1:
        return None
    grown = [growth(sizes) for sizes in zip(*shapes, strict=True)]
    rows, steps, widths = (
        [axis for axis, each in enumerate(grown) if each == wanted]
        for wanted in (BY_ROW, BY_STEP[side], units)
    )
    in_a_loop = calls == BY_STEP[side]
    if len(rows) != 1 or not widths or (calls != FIXED and not in_a_loop):
        return None
    if len(steps) != (0 if in_a_loop else 1):
        return None
    widest = max(reversed(widths), key=lambda axis: shapes[0][axis])
    others = set(range(len(grown))) - {*rows, *steps, widest}
    if any(grown[axis] != FIXED for axis in others):
        return None
    return TensorLayout(rows=rows[0], steps=None if in_a_loop else steps[0], units=widest)


def tensors_in(returned: Any) -> list[Tensor]:
    """The floating-point ones, in order. A packed sequence comes as [rows, steps, units]."""
    return [_unpacked(leaf) for leaf in _leaves(returned)[0] if _holds_vectors(leaf)]


def with_tensor(returned: Any, index: int, tensor: Tensor) -> Any:
    """`returned` with another in place of one of its `tensors_in`."""
    leaves, structure = _leaves(returned)
    place = [at for at, leaf in enumerate(leaves) if _holds_vectors(leaf)][index]
    is_packed = isinstance(leaves[place], PackedSequence)
    leaves[place] = repacked(tensor, leaves[place]) if is_packed else tensor
    return pytree.tree_unflatten(leaves, structure)


def repacked(padded: Tensor, like: PackedSequence) -> PackedSequence:
    _, lengths = pad_packed_sequence(like)
    if like.sorted_indices is not None:
        padded, lengths = padded[like.sorted_indices], lengths[like.sorted_indices.cpu()]
    return like._replace(data=pack_padded_sequence(padded, lengths, batch_first=True).data)


def _leaves(returned: Any) -> tuple[list[Any], pytree.TreeSpec]:
    return pytree.tree_flatten(returned, is_leaf=lambda each: isinstance(each, PackedSequence))


def _holds_vectors(leaf: Any) -> bool:
    values = leaf.data if isinstance(leaf, PackedSequence) else leaf
    return isinstance(values, Tensor) and values.is_floating_point()


def _unpacked(leaf: Tensor | PackedSequence) -> Tensor:
    if isinstance(leaf, PackedSequence):
        return pad_packed_sequence(leaf, batch_first=True)[0]
    return leaf
