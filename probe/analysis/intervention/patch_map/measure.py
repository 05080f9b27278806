"""Every patch, and which of them say something about what the network has learned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from probe.analysis.intervention.minimal_pairs import MinimalPairs, minimal_pairs
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.passes import twin_of
from probe.analysis.intervention.patch_map.forcing import Forcing
from probe.analysis.intervention.patch_map.patching import Patching, Transfer
from probe.analysis.intervention.place_names import Place
from probe.analysis.intervention.places import (
    SiteGroup,
    every_group,
    from_start,
    missing_position,
    named_groups,
)
from probe.analysis.intervention.thresholds import CLEAR_EFFECT
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.progress import doing
from probe.errors import ProbeError
from probe.models.interface import Model
from probe.models.sites import Side
from probe.runs.run import Run

WRITTEN = "decoder/written"
"""No site, but a way round all of them: the word that a decoder writes, and is then fed."""


@dataclass(frozen=True)
class Patch:
    place: Place
    position: int
    transfer: Transfer
    forced: bool = False

    @property
    def name(self) -> str:
        return self.place.name

    @property
    def carries(self) -> bool:
        return self.transfer.followed >= CLEAR_EFFECT

    @property
    def carries_one_way(self) -> bool:
        either = max(self.transfer.into_base, self.transfer.into_source)
        return not self.carries and not self.forced and either >= CLEAR_EFFECT


@dataclass(frozen=True)
class PatchMap:
    pairs: MinimalPairs
    patches: Sequence[Patch]
    closing: Sequence[str]
    """The tokens that the model reads after each input."""
    has_third_answer: bool
    """If not, damage cannot be told from the other input's answer."""

    @property
    def carriers(self) -> list[Patch]:
        return [patch for patch in self.patches if patch.carries and not patch.forced]

    @property
    def forced(self) -> list[Patch]:
        return [patch for patch in self.patches if patch.forced]

    @property
    def one_way(self) -> list[Patch]:
        return [patch for patch in self.patches if patch.carries_one_way]

    @property
    def best_of_the_rest(self) -> float | None:
        rest = (patch for patch in self.patches if not patch.carries and not patch.forced)
        return max((patch.transfer.followed for patch in rest), default=None)


@torch.no_grad()
def measure(run: Run, options: InterventionOptions) -> list[PatchMap]:
    answering = as_classifier(run)
    model, sites = answering.network, [name for name in options.site if name != WRITTEN]
    groups = named_groups(model.sites, sites) if options.site else every_group(model.sites)
    if WRITTEN in options.site and not model.ending:
        raise ProbeError(f"{WRITTEN} is for a network that writes sequences.")
    with_written = WRITTEN in options.site or (bool(model.ending) and not options.site)
    maps = []
    for pairs in minimal_pairs(answering, options):
        patches = []
        if pairs:
            patches = list(_patches(run, model, pairs, groups, with_written, options.position))
        answers = len(model.vocabulary.outputs) + len(model.ending)
        maps.append(PatchMap(pairs, patches, model.closing, has_third_answer=answers > 2))
    return maps


def _patches(
    run: Run,
    model: Model,
    pairs: MinimalPairs,
    groups: Sequence[SiteGroup],
    with_written: bool,
    chosen: Sequence[int],
) -> Iterator[Patch]:
    # No later step than the answer's can change it, nor can the word that is written there.
    lengths: dict[Side, np.ndarray] = {
        "encoder": np.array([len(tokens) + len(model.closing) for tokens in pairs.inputs]),
        "decoder": pairs.steps + 1,
    }
    places = {group: _places(chosen, lengths[group.side], group.side) for group in groups}
    written = _places(chosen, pairs.steps, "decoder") if with_written else {}
    for position in chosen:
        if not any(position in each for each in (written, *places.values())):
            reach: dict[Side, int] = {"decoder": int(pairs.steps.max())} if with_written else {}
            reach |= {group.side: int(lengths[group.side].max()) for group in groups}
            raise missing_position(position, reach)
    if not groups and not written:
        raise ProbeError(f"The answer is the first word written, so {WRITTEN} cannot change it.")

    own, forcing = Patching(model, pairs), Forcing(lambda: twin_of(run), pairs)
    for group, positions in places.items():
        doing(f"patching {group.name}")
        values = own.values(group)
        for position, in_rows in positions.items():
            transfer = own.of_values(values, in_rows)
            forced = forcing.is_forced(transfer, group, in_rows)
            yield Patch(Place.of(model, group, position), position, transfer, forced)
    for position, in_rows in written.items():
        place = Place(WRITTEN, "the word that the decoder writes", "decoder", position)
        yield Patch(place, position, own.of_written_word(in_rows))


def _places(chosen: Sequence[int], lengths: np.ndarray, side: Side) -> dict[int, np.ndarray]:
    """For each position that some pair has, where it is in each row."""
    found = {each: from_start(each, lengths, side) for each in chosen or range(lengths.max())}
    return {position: in_rows for position, in_rows in found.items() if in_rows.max() >= 0}


def summary(maps: Sequence[PatchMap]) -> dict[str, Any]:
    return {"map": {found.pairs.difference: _figures(found) for found in maps}}


def _figures(found: PatchMap) -> dict[str, Any]:
    return {
        "pairs": len(found.pairs),
        "tried": found.pairs.tried,
        "right": found.pairs.right,
        "carriers": [patch.name for patch in found.carriers],
        "one_way": [patch.name for patch in found.one_way],
        "forced": [patch.name for patch in found.forced],
        "best_of_the_rest": found.best_of_the_rest,
        "patches": [row_of(patch) for patch in found.patches],
    }


def row_of(patch: Patch) -> dict[str, Any]:
    transfer = patch.transfer
    return {
        "site": patch.place.site,
        "position": patch.position,
        "pairs": transfer.pairs,
        "followed": transfer.followed,
        "into_base": transfer.into_base,
        "into_source": transfer.into_source,
        "damaged": transfer.damaged,
        "gap_closed": transfer.gap_closed,
        "forced": patch.forced,
    }
