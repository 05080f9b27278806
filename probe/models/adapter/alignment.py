"""Which step belongs to which word, from a table of [changed word, step]: how far each moves."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

NEARLY_ALL = 0.7

Sign = Callable[[Tensor], int | None]
"""Gives how many steps come before the first word's, if it can tell."""


def placed(sign: Sign, changes: Tensor) -> tuple[int, bool] | None:
    """The offset, and whether the words run backwards from it."""
    words, steps = changes.shape
    for backwards in (False, True):
        offset = sign(changes.flip(0) if backwards else changes)
        if offset is not None and 0 <= offset <= steps - words:
            return offset, backwards
    return None


def first_to_change(changes: Tensor) -> int | None:
    """Each word first moves the step that lies that far on from it."""
    if not changes.any(dim=1).all():
        return None
    offsets = {int(row.nonzero()[0]) - position for position, row in enumerate(changes)}
    return offsets.pop() if len(offsets) == 1 else None


def most_changed(changes: Tensor) -> int | None:
    """Nearly every word most moves the step that lies that far on from it."""
    offsets = Counter(int(row.argmax()) - at for at, row in enumerate(changes) if row.any())
    return next((offset for offset, n in offsets.items() if n > NEARLY_ALL * len(changes)), None)


def in_a_band(changes: Tensor) -> int | None:
    """As under a convolution: no step is added, and each word moves those about its own."""
    words, steps = changes.shape
    if words != steps or not changes.diagonal().all():
        return None
    centres = changes @ torch.arange(steps).to(changes) / changes.sum(dim=1)
    return 0 if not changes[-1, 0] and (centres.diff() > 0).all() else None
