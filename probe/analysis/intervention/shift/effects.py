"""Swap or erase a subspace of one layer, and see what the answers do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from probe.analysis.intervention.shift.bench import Bench
from probe.analysis.intervention.shift.layers import Layers
from probe.errors import ProbeError

RANDOM_SUBSPACES = 3
CHOSEN_UNITS = "chosen units"


@dataclass(frozen=True)
class Effect:
    target: str
    dimensions: int
    pairs: int
    followed: float
    """After the swap, the share of answers that the task's logic predicts."""
    random: float
    shuffled: float | None
    """For a variable: `followed`, for the subspace of a classifier of its shuffled values."""
    changed: float
    erased: float
    """With the part set to its mean, the share of answers that are still right."""
    random_erased: float
    whole_state: bool
    all_changed: float | None
    """Where the site may be a copy that later steps never read: `changed`, if all is swapped."""


@dataclass(frozen=True)
class LayerPart:
    """A subspace of one layer, with its control if it was fitted."""

    name: str
    basis: np.ndarray  # [units, dimensions]
    shuffled_basis: np.ndarray | None = None


class _Scores(NamedTuple):
    followed: float
    changed: float
    survived_erasing: float


def effect_of(
    subspace: LayerPart,
    place: str,
    bench: Bench,
    layer: Layers,
    mean: np.ndarray,
    rng: np.random.Generator,
) -> Effect:
    to_partner = bench.to_partner(layer)
    to_mean = (mean - bench.own_states)[:, layer.columns]

    def scores(basis: np.ndarray) -> _Scores:
        swapped = bench.shifted(layer, to_partner @ basis @ basis.T)
        erased = bench.shifted(layer, to_mean @ basis @ basis.T)
        return _Scores(
            followed=float(swapped.followed.mean()),
            changed=float(swapped.changed.mean()),
            survived_erasing=float((~erased.changed).mean()),
        )

    units, dimensions = subspace.basis.shape
    real = control = scores(subspace.basis)
    if dimensions < units:
        draws = rng.normal(size=(RANDOM_SUBSPACES, units, dimensions))
        controls = [scores(np.linalg.qr(draw)[0]) for draw in draws]
        control = _Scores(*np.mean(controls, axis=0).tolist())
    shuffled = all_changed = None
    if (basis := subspace.shuffled_basis) is not None:
        shuffled = float(bench.shifted(layer, to_partner @ basis @ basis.T).followed.mean())
    if not all(site.carried for site in layer.sites):
        all_changed = float(bench.shifted(layer, to_partner).changed.mean())
    return Effect(
        target=f"{subspace.name} {place}".strip(),
        dimensions=dimensions,
        pairs=len(bench.inputs),
        followed=real.followed,
        random=control.followed,
        shuffled=shuffled,
        changed=real.changed,
        erased=real.survived_erasing,
        random_erased=control.survived_erasing,
        whole_state=bench.is_whole_state(layer) and dimensions == units,
        all_changed=all_changed,
    )


def unfitted_subspaces(layer: Layers, units: str | None) -> Iterator[LayerPart]:
    """Chosen units of the first site, and each site whole."""
    axes = np.eye(sum(layer.widths))
    if units is not None:
        yield LayerPart(CHOSEN_UNITS, axes[:, _unit_numbers(units, layer.widths[0])])
    for site, basis in zip(layer.sites, layer.split(axes).values(), strict=True):
        yield LayerPart(site.part or site.module, basis)


def _unit_numbers(text: str, hidden: int) -> list[int]:
    numbers: set[int] = set()
    for item in text.split(","):
        found = re.fullmatch(r"\s*(\d+)(?:(?:-|\.\.)(\d+))?\s*", item)
        units = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not units or units[-1] >= hidden:
            raise ProbeError(f"Give units from 0 to {hidden - 1}, such as 0,2-3, not {item!r}.")
        numbers |= set(units)
    return sorted(numbers)
