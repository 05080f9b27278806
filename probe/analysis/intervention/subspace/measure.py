"""A subspace for each site and position that is asked for, with controls fitted alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch

from probe.analysis.intervention.minimal_pairs import MinimalPairs, minimal_pairs
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.passes import twin_of
from probe.analysis.intervention.place_names import Place, figures_at
from probe.analysis.intervention.places import (
    SiteGroup,
    from_start,
    missing_position,
    vector_groups,
)
from probe.analysis.intervention.subspace.interchanges import FEWEST_SCORED, Design, designed
from probe.analysis.intervention.subspace.search import Search
from probe.analysis.intervention.subspace.shared_answers import names_share_answers
from probe.analysis.intervention.thresholds import CLEAR_EFFECT, FEWEST_PAIRS, is_clear
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.progress import doing
from probe.errors import NotApplicable, ProbeError
from probe.models.interface import Model
from probe.results.wording import counted
from probe.runs.run import Run

Verdict = Literal["found", "fitted-names-only", "not-found", "cannot-tell"]
Doubt = Literal["bypassed", "room-for-all", "control"]
MOST_DIMENSIONS = 32
"""By default."""


@dataclass(frozen=True)
class HeldOut:
    """The shares of some pairs that follow in both directions."""

    pairs: int
    followed: float
    twin: float
    wrong_logic: float
    random: float
    """For the subspace that the search starts from."""

    @property
    def best_control(self) -> float:
        return max(self.twin, self.wrong_logic, self.random)

    @property
    def passes(self) -> bool:
        return is_clear(self.followed, self.best_control)


@dataclass(frozen=True, kw_only=True)
class Alignment:
    place: Place
    difference: str
    dimensions: int
    width: int
    span: int
    """The dimensions in which the pairs' states differ at all."""
    whole: float
    """The share of pairs that follow if the whole site is exchanged."""
    right: float | None
    fitted_pairs: int
    fitted: float
    names_share_answers: bool
    """Unless the answers are shown to tell all names apart, a part of each name might do."""
    held_out_names: Sequence[str]
    new_pairs: HeldOut
    new_names: HeldOut | None

    @property
    def doubt(self) -> Doubt | None:
        follows = self.new_pairs.followed >= CLEAR_EFFECT
        if self.whole < CLEAR_EFFECT:
            # A search can join a copy that nothing reads to a direction that nothing writes.
            return "bypassed" if follows else None
        if self.span <= self.dimensions and self.new_names is None:
            return "room-for-all"
        scored = filter(None, (self.new_pairs, self.new_names))
        if follows and any(each.followed >= CLEAR_EFFECT and not each.passes for each in scored):
            return "control"
        return None

    @property
    def verdict(self) -> Verdict:
        if self.doubt:
            return "cannot-tell"
        if not self.new_pairs.passes:
            return "not-found"
        return "fitted-names-only" if self.new_names and not self.new_names.passes else "found"


def measure(run: Run, options: InterventionOptions) -> list[Alignment]:
    answering = as_classifier(run)
    model = answering.network
    groups = vector_groups(model.sites, options.site)
    dimensions = {group: _dimensions(group, options.dimensions) for group in groups}
    pairs = next(filter(None, minimal_pairs(answering, options)))
    places = [
        (group, *place)
        for group in groups
        for place in _places(model, pairs, group, options.position)
    ]
    return [
        _alignment(model, twin_of(run), pairs, *place, dimensions[place[0]], options.seed)
        for place in places
    ]


def _dimensions(group: SiteGroup, asked: int | None) -> int:
    dimensions = asked or max(1, min(MOST_DIMENSIONS, group.width // 4))
    if dimensions >= group.width:
        raise ProbeError(
            f"{group.name} has {counted(group.width, 'dimension')}, and a subspace must have "
            f"fewer, not {dimensions}. --method map swaps a site whole."
        )
    return dimensions


def _places(
    model: Model, pairs: MinimalPairs, group: SiteGroup, chosen: Sequence[int]
) -> Iterator[tuple[int | None, np.ndarray]]:
    """Each position, and where it is in each row. By default, that of the difference."""
    if group.side == "encoder":
        lengths = np.array([len(tokens) + len(model.closing) for tokens in pairs.inputs])
        usual = np.array([pairs.differing_positions(row)[-1] for row in range(len(lengths))])
    else:
        lengths, usual = pairs.steps + 1, pairs.steps
    if not chosen:
        yield int(usual[0]) if len(set(usual)) == 1 else None, usual
    for position in dict.fromkeys(chosen):
        if (in_rows := from_start(position, lengths, group.side)).max() < 0:
            raise missing_position(position, {group.side: int(lengths.max())})
        yield position, in_rows


def _alignment(
    model: Model,
    twin: Model,
    pairs: MinimalPairs,
    group: SiteGroup,
    position: int | None,
    in_rows: np.ndarray,
    dimensions: int,
    seed: int,
) -> Alignment:
    doing(f"training a subspace of {group.name}")
    rng = np.random.default_rng(seed)
    reaching = np.flatnonzero(in_rows >= 0)
    design = designed(pairs, reaching, rng)
    _check_size(design)
    own = Search(model, pairs, group.names, in_rows)
    # The twin can write nothing, so to ask it for whole outputs would be no control at all.
    untrained = Search(twin, pairs, group.names, in_rows, answer_only=True)
    start = torch.from_numpy(rng.normal(size=(group.width, dimensions))).float()

    def fitted(search: Search, donors: np.ndarray) -> torch.Tensor:
        return search.fitted(start, design.fitted, donors, np.random.default_rng(seed))

    real = fitted(own, design.donors)
    in_twin = fitted(untrained, design.donors)
    wrong = fitted(own, design.wrong_donors)

    def scored(rows: np.ndarray) -> HeldOut:
        return HeldOut(
            pairs=len(rows) // 2,
            followed=own.share_following(real, rows, design.donors),
            twin=untrained.share_following(in_twin, rows, design.donors),
            wrong_logic=own.share_following(wrong, rows, design.wrong_donors),
            random=own.share_following(start, rows, design.donors),
        )

    return Alignment(
        place=Place.of(model, group, position),
        difference=pairs.difference,
        dimensions=dimensions,
        width=group.width,
        span=own.span(reaching),
        whole=own.share_following_whole(reaching),
        right=pairs.right,
        fitted_pairs=len(design.fitted) // 2,
        fitted=own.share_following(real, design.fitted, design.donors),
        names_share_answers=names_share_answers(model, pairs, reaching),
        held_out_names=sorted(" ".join(name) for name in design.held_out),
        new_pairs=scored(design.new_pairs),
        new_names=scored(design.new_names) if design.held_out else None,
    )


def _check_size(design: Design) -> None:
    fitted, scored = len(design.fitted) // 2, len(design.new_pairs) // 2
    if fitted < FEWEST_PAIRS or scored < FEWEST_SCORED:
        raise NotApplicable(
            f"the pairs to which it gives two answers leave {fitted} to train a subspace on and "
            f"{scored} to score it, and that takes {FEWEST_PAIRS} and {FEWEST_SCORED}; give more "
            "with --pairs or --input"
        )


def summary(found: Sequence[Alignment]) -> dict[str, Any]:
    return {"subspace": {each.place.name: _figures(each) for each in found}}


def _figures(found: Alignment) -> dict[str, Any]:
    return {"verdict": found.verdict, "doubt": found.doubt} | figures_at(found)
