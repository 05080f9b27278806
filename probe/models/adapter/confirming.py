"""Outlets are found on a few short inputs. These put them to real use, on the untrained twin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from probe.errors import ProbeError
from probe.models.adapter.hooks import Misaligned, Outlet
from probe.models.sites import Edit
from probe.models.tap import Tap

if TYPE_CHECKING:
    from probe.models.adapter.wrapped import Wrapped

BATCH_SIZES = (256, 16, 4)


@torch.no_grad()
def confirmed(outlets: Sequence[Outlet], twin: Wrapped) -> list[Outlet]:
    return [_tried(outlet, twin) for outlet in outlets if _lasts(outlet, twin)]


@torch.no_grad()
def most_rows(outlets: Sequence[Outlet], twin: Wrapped) -> int:
    """The largest batch in which rows keep their places: `sort` shuffles ties only from 17 on."""
    return next((rows for rows in BATCH_SIZES if _keeps_rows(outlets, twin, rows)), 1)


def _lasts(outlet: Outlet, twin: Wrapped) -> bool:
    try:
        _traced([outlet], twin, twin.some_words(1, max(1, twin.wrapping.longest_example)))
    except Misaligned as fault:
        if outlet.submodule in twin.wrapping.sites:
            raise ProbeError(f"{outlet.submodule!r} cannot be a site: {fault}.") from fault
        return False
    return True


def _tried(outlet: Outlet, twin: Wrapped) -> Outlet:
    """Attention that is only reported, after it has been used, cannot be edited."""
    site = outlet.sites[0]
    if site.role != "attention" or not site.editable:
        return outlet
    words, edit = twin.some_words(), Edit(site.name, lambda weights, at: weights * 0)
    twin.outlets = [outlet]
    edited = twin.trial(words, tap=Tap(range(len(words)), [edit]))
    has_effect = not twin.trial(words).allclose(edited, atol=1e-6)
    return replace(outlet, sites=[replace(site, editable=has_effect)])


def _keeps_rows(outlets: Sequence[Outlet], twin: Wrapped, rows: int) -> bool:
    words = twin.some_words(rows)
    try:
        together = _traced(outlets, twin, words)
    except Misaligned:
        return False
    return all(
        twin.close(among_others[row], alone[0])
        for row in (0, rows // 3, rows // 2, rows - 1)
        for among_others, alone in zip(together, _traced(outlets, twin, words[[row]]), strict=True)
    )


def _traced(outlets: Sequence[Outlet], twin: Wrapped, words: Tensor) -> list[Tensor]:
    names = [outlet.sites[0].name for outlet in outlets]
    twin.outlets, tap = list(outlets), Tap(range(len(words)), keep=names.__contains__)
    twin.trial(words, tap=tap)
    return [tap.kept(name) for name in names]
