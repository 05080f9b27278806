"""Which patches show only the architecture.

Patching the word that differs, or a whole state after it, brings over the other answer in any
network. Such a patch is *forced*, and is known by its doing so exactly in the untrained twin too.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from probe.analysis.intervention.minimal_pairs import MinimalPairs
from probe.analysis.intervention.patch_map.patching import Patching, Transfer
from probe.analysis.intervention.places import SiteGroup
from probe.models.interface import Model

FAINT = 1e-3
"""A twin has all but forgotten the difference if a pair's logits are no further apart."""


class Forcing:
    """`twin` is called only if some patch is exact in the network itself."""

    def __init__(self, twin: Callable[[], Model], pairs: MinimalPairs) -> None:
        self._twin, self._pairs = twin, pairs

    def is_forced(self, transfer: Transfer, group: SiteGroup, positions: np.ndarray) -> bool:
        """In most of the pairs that follow, since each pair may differ at another position."""
        half = transfer.follows.sum() / 2
        exact = transfer.follows & transfer.exact
        if exact.sum() <= half:
            return False
        untrained = self._untrained
        if np.median(untrained.distances) < FAINT:
            pairs, positions = _shortened(self._pairs, group, positions)
            untrained = Patching(self._twin(), pairs)
        exact &= untrained.of_values(untrained.values(group), positions).exact
        return bool(exact.sum() > half)

    @cached_property
    def _untrained(self) -> Patching:
        return Patching(self._twin(), self._pairs)


def _shortened(
    pairs: MinimalPairs, group: SiteGroup, positions: np.ndarray
) -> tuple[MinimalPairs, np.ndarray]:
    """Only the words beside a difference, the patch and the end: the routes between them stay."""
    inputs, moved = [], positions.copy()
    for row, tokens in enumerate(pairs.inputs):
        patched = [positions[row]] if group.side == "encoder" and positions[row] >= 0 else []
        landmarks = [*pairs.differing_positions(row), *patched, len(tokens)]
        is_kept = [any(abs(at - each) <= 1 for each in landmarks) for at in range(len(tokens))]
        inputs.append(tuple(word for word, kept in zip(tokens, is_kept, strict=True) if kept))
        if patched:
            moved[row] -= is_kept[: positions[row]].count(False)
    return replace(pairs, inputs=inputs), moved
