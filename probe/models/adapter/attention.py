"""Find a decoder's attention in a submodule that the user named, and whose column is whose."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from probe.errors import ProbeError
from probe.models.adapter.alignment import most_changed, placed
from probe.models.adapter.hooks import AttentionColumns, Outlet
from probe.models.adapter.layout import BY_STEP
from probe.models.adapter.trials import Trials
from probe.models.sites import Site

NOTICEABLE = 1e-4
"""In the logarithm of a weight."""
SUM_TOLERANCE = 0.02


def attention_outlet(trials: Trials, submodule: str, name: str, others: Sequence[Outlet]) -> Outlet:
    for outlet in trials.outlets(submodule, units=BY_STEP["encoder"]):
        weights = trials.values(outlet)
        if outlet.side != "decoder" or weights is None or not trials.aligned(outlet):
            continue
        if weights.min() >= 0 and (weights.sum(dim=-1) - 1).abs().max() < SUM_TOLERANCE:
            is_whole = weights.shape[2] == trials.length and not trials.averages(outlet)
            site = Site("decoder", name, part="", role="attention", width=None, editable=is_whole)
            sources = [other for other in reversed(others) if other.side == "encoder"]
            return replace(outlet, sites=[site], columns=_columns(trials, outlet, sources))
    raise ProbeError(
        f"The submodule {submodule!r} does not return a decoder's attention: for each step "
        "written, a weight on each word read, which sum to 1. Pass the weights through an "
        "nn.Identity, and name that."
    )


def _columns(trials: Trials, attention: Outlet, sources: Sequence[Outlet]) -> AttentionColumns:
    """A word's column is the one whose weight moves most when the state at that word does."""
    before = _first_scores(trials.values(attention))
    added = before.shape[1] - trials.length
    is_moved = False
    for source in sources:
        disturbed = (trials.disturbed(source, word)[0] for word in range(trials.length))
        shifts = torch.stack([_first_scores(trials.values(attention, each)) for each in disturbed])
        shifts = shifts - before  # [word, row, column]
        # Normalising shifts the other columns alike.
        changes = (shifts - shifts.median(dim=2, keepdim=True).values).abs().mean(dim=1)
        changes = changes.where(changes > NOTICEABLE, 0)
        if place := placed(most_changed, changes):
            return AttentionColumns(*place, added)
        is_moved = is_moved or bool(changes.any())
    # Attention that goes by position alone is taken to be in line with the states.
    has_as_many = sources and sources[0].added_steps == added
    if has_as_many and not is_moved and not any(source.backwards for source in sources):
        return AttentionColumns(sources[0].offset, backwards=False, added=added)
    raise ProbeError(
        "The attention's columns cannot be matched to the input's words. Pass the states that it "
        'attends to through an nn.Identity, and name that too: sites={NAME: "hidden"}.'
    )


def _first_scores(weights: Tensor | None) -> Tensor:
    """[rows, columns] at the first step, before any attention has changed the decoder's state."""
    assert weights is not None
    return weights[:, 0].clamp(min=torch.finfo(weights.dtype).tiny).log()
