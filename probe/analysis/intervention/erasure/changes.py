"""How much of a network's outputs an edit has changed, against how much there was to change."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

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
