"""Marks: for each element of a tensor, the token at which it stands.

A mark is `nearness << 32 | number`, or 0 where a value owes nothing to any token. Nearness falls
with each operation since the lookup. Where two tokens' values meet, the result stands at the
nearer: the word just read has been through less than the state that it joins. If neither is
nearer, as in a mean over steps, the result is a *blend*, which stands at no token. A blend keeps
one of its tokens' numbers, which says from which sequence it came.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

STEP = 1 << 32
BLEND, NEAREST = 1, 1 << 30


def fresh(numbers: Tensor) -> Tensor:
    return NEAREST * STEP + numbers


def number(marks: Tensor) -> Tensor:
    return marks & (STEP - 1)


def nearness(marks: Tensor) -> Tensor:
    return marks >> 32


def at_token(marks: Tensor) -> Tensor:
    return nearness(marks) > BLEND


def further(marks: Tensor) -> Tensor:
    return (marks - STEP).where(at_token(marks), marks)


def blended(marks: Tensor) -> Tensor:
    return (BLEND * STEP + number(marks)).where(marks > 0, 0)


def nearest(marks: Tensor, axis: int = -1) -> Tensor:
    """What values with these marks make when they are combined along an axis, which is kept."""
    if marks.shape[axis] == 1:
        return marks
    best = marks.amax(axis, keepdim=True)
    is_own = at_token(marks) & (number(marks) == number(best))
    is_tied = (~is_own & (nearness(marks) == nearness(best))).any(axis, keepdim=True)
    # The longest way counts, so that a state is further off than all that went into it.
    furthest = marks.where(is_own, best).amin(axis, keepdim=True)
    return blended(best).where(is_tied, furthest)


def pooled(marks: Tensor, axes: int | tuple[int, ...]) -> Tensor:
    """As `nearest`, where no token comes first: a blend unless they are all one token's."""
    best = marks.amax(axes, keepdim=True)
    is_other = (marks > 0) & (~at_token(marks) | (number(marks) != number(best)))
    furthest = marks.where(marks > 0, best).amin(axes, keepdim=True)
    return blended(best).where(is_other.any(axes, keepdim=True), furthest)


Geometry = tuple[torch.Size, tuple[int, ...], int]


@dataclass
class _Shadow:
    """One tensor's marks, until another view of its memory needs them spelt out in `flat`."""

    element_size: int
    geometry: Geometry | None
    marks: Tensor
    flat: Tensor | None = None


class Shadows:
    """Marks are kept by memory, so that views share them and they are freed with it."""

    def __init__(self) -> None:
        self._shadows: WeakKeyDictionary[torch.UntypedStorage, _Shadow] = WeakKeyDictionary()

    def of(self, tensor: Tensor) -> Tensor | None:
        """They have the tensor's axes, but may be of size 1 where they do not vary."""
        memory = memory_of(tensor)
        shadow = None if memory is None else self._shadows.get(memory)
        if shadow is None or shadow.element_size != tensor.element_size() or not tensor.numel():
            return None
        if shadow.geometry == _geometry(tensor):
            return shadow.marks
        marks = _compact(_flat(shadow, tensor).as_strided(*_geometry(tensor)))
        return marks if marks.any() else None

    def whole(self, tensor: Tensor) -> Tensor:
        """With the tensor's shape, whether or not it has any."""
        marks = self.of(tensor)
        if marks is None:
            marks = torch.zeros((), dtype=torch.long, device=tensor.device)
        return marks.expand(tensor.shape)

    def put(self, tensor: Tensor, marks: Tensor) -> None:
        if (memory := memory_of(tensor)) is None or not tensor.numel():
            return
        marks = marks.to(tensor.device)[(None,) * (tensor.dim() - marks.dim())]
        shadow, geometry = self._shadows.get(memory), _geometry(tensor)
        if shadow is None or (shadow.geometry == geometry and shadow.flat is None):
            self._shadows[memory] = _Shadow(tensor.element_size(), geometry, _compact(marks))
        elif shadow.element_size == tensor.element_size():
            _write(_flat(shadow, tensor), geometry, marks)
            shadow.geometry = None


def memory_of(tensor: Tensor) -> torch.UntypedStorage | None:
    try:
        return None if tensor.is_nested or tensor.is_meta else tensor.untyped_storage()
    except (NotImplementedError, RuntimeError):  # a sparse tensor, or one under vmap
        return None


def _geometry(tensor: Tensor) -> Geometry:
    return tensor.shape, tensor.stride(), int(tensor.storage_offset())


def _compact(marks: Tensor) -> Tensor:
    is_uniform = marks.dim() > 0 and bool((marks == marks[..., :1]).all())
    return (marks[..., :1] if is_uniform else marks).clone()


def _flat(shadow: _Shadow, like: Tensor) -> Tensor:
    size = like.untyped_storage().nbytes() // shadow.element_size
    if shadow.flat is None:
        assert shadow.geometry is not None
        shadow.flat = shadow.marks.new_zeros(size)
        _write(shadow.flat, shadow.geometry, shadow.marks)
    elif len(shadow.flat) < size:  # the tensor was resized
        shadow.flat = torch.cat([shadow.flat, shadow.flat.new_zeros(size - len(shadow.flat))])
    return shadow.flat


def _write(flat: Tensor, geometry: Geometry, marks: Tensor) -> None:
    shape, strides, _ = geometry
    once = tuple(slice(None) if stride else slice(1) for stride in strides)  # if it is expanded
    flat.as_strided(*geometry)[once].copy_(marks.expand(shape)[once])
