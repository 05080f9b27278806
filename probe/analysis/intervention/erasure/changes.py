"""How much of a network's outputs an edit has changed, against how much there was to change."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import torch

from probe.analysis.intervention.places import SiteGroup
from probe.models.interface import Model
from probe.models.sites import Edit
from probe.tasks.base import Tokens


def differing(outputs: Sequence[Tokens], own: Sequence[Tokens]) -> np.ndarray:
    return np.array([new != old for new, old in zip(outputs, own, strict=True)])


def share_lost(changed: float, outputs: Sequence[Tokens], own: Sequence[Tokens]) -> float:
    """`changed`, of the share that would change if `outputs` were unrelated to `own`."""
    if not changed:
        return 0.0
    counts = Counter(own)
    by_chance = 1 - sum(counts[output] for output in outputs) / len(own) ** 2
    return changed / max(changed, by_chance)


def tags_at_stake(
    own: Sequence[Tokens], erased: Sequence[Tokens], positions: np.ndarray
) -> Callable[[Sequence[Tokens]], list[Tokens]]:
    """Cuts a tagger's outputs down, since they would otherwise all seem uncommon and unrelated.

    Tags before the erasure go, unless it changes some. So does a closing run of the commonest
    tag, which tells only the input's length.
    """
    looks_ahead = any(
        new[:at] != old[:at] for new, old, at in zip(erased, own, positions, strict=True)
    )
    starts = np.zeros_like(positions) if looks_ahead else positions
    counts = Counter(tag for tags, at in zip(own, starts, strict=True) for tag in tags[at:])
    ((commonest, _),) = counts.most_common(1)

    def cut(tags: Tokens, start: int) -> Tokens:
        end = max((at + 1 for at, tag in enumerate(tags) if tag != commonest), default=0)
        return tags[start:end]

    return lambda outputs: list(map(cut, outputs, starts))


def lost_to_a_whole_swap(
    model: Model,
    group: SiteGroup,
    inputs: Sequence[Tokens],
    positions: np.ndarray,
    states: np.ndarray,
) -> float:
    """The share lost if each of these shuffled inputs gets the `states` of the one before it.

    An output may be read from a copy of the state, which later steps never see. So where inputs
    go on after the position, only those count, and of a tagger only the later tags.
    """
    others = torch.from_numpy(np.roll(states, 1, axis=0))
    swap = Edit(group.names, lambda values, at: others[at.inputs.cpu()], positions.tolist())
    own, swapped = model.outputs(inputs), model.outputs(inputs, [swap])
    going_on = np.flatnonzero(positions + 1 < [len(tokens) for tokens in inputs])
    if group.side == "encoder" and len(going_on):
        starts = positions + 1 if model.output == "tags" else np.zeros_like(positions)
        own = [own[row][starts[row] :] for row in going_on]
        swapped = [swapped[row][starts[row] :] for row in going_on]
    return share_lost(float(differing(swapped, own).mean()), swapped, own)
