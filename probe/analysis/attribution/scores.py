"""The scores of some inputs, and what can be concluded from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from probe.analysis.attribution import places
from probe.analysis.attribution.budget import Workload
from probe.analysis.attribution.methods import Substitution
from probe.tasks.base import Tokens

NEGLIGIBLE = 0.02
"""A score that moves by no more than this share of itself has not moved."""

Verdict = Literal["localised", "spread", "no word", "cannot tell"]


class Agreement(NamedTuple):
    same: float
    """The share of output tokens for which two methods put the same word first."""
    chance: float


@dataclass(frozen=True)
class Explained:
    source: Tokens
    output: Tokens
    words: int
    """How many of the source's tokens are the input's own."""
    scores: dict[str, np.ndarray]
    """By method, and also `attention` where there is any."""
    untrained: dict[str, np.ndarray]
    error: float
    substitution: Substitution
    untrained_substitution: Substitution

    def sizes(self, method: str, untrained: bool) -> np.ndarray:
        if method == "substitution":
            return (self.untrained_substitution if untrained else self.substitution).sizes
        return np.abs((self.untrained if untrained else self.scores)[method])


@dataclass(frozen=True)
class Attribution:
    inputs: list[Explained]
    asked: Sequence[Tokens]
    """All that were given, of which the workload may have left some out."""
    workload: Workload
    whole: Workload
    """What it would have done with no budget."""
    budget: int
    full_cost: int

    @property
    def error(self) -> float:
        return float(np.mean([each.error for each in self.inputs]))

    @property
    def lengths(self) -> list[int]:
        return sorted({each.words for each in self.inputs})

    @property
    def attends(self) -> bool:
        return "attention" in self.inputs[0].scores

    @property
    def replacements(self) -> int:
        return sum(each.substitution.replacements for each in self.inputs)

    @property
    def changes(self) -> int:
        return int(sum(each.substitution.changes.sum() for each in self.inputs))

    @cached_property
    def verdict(self) -> Verdict:
        if self.obstacle:
            return "cannot tell"
        if self._nothing_moves:
            return "no word"
        return "localised" if self.stretch.words <= places.SHORT else "spread"

    @cached_property
    def obstacle(self) -> str | None:
        """Why substitution cannot say where the weight lies."""
        scored = [np.isfinite(each).sum() for each in self.weights("substitution")]
        if self.workload.positions:
            return "the budget does not cover every word of even one input"
        if not self.replacements:
            return "none of these words has another of its kind to replace it"
        if self._nothing_moves:
            return None
        if self.profile("substitution", "start").empty:
            return "substitution's scores are zero, or are not finite"
        if max(scored) < 2:
            return "no input has two words that can be replaced"
        is_narrow = self.stretch.last - self.stretch.first < 2
        if is_narrow and self.stretch.words > places.SHORT:
            return "the inputs are so short that one or two positions are most of them"
        return None

    @property
    def _nothing_moves(self) -> bool:
        moves = (each.substitution.largest_move for each in self.inputs)
        return not self.changes and all(move <= NEGLIGIBLE for move in moves)

    @cached_property
    def stretch(self) -> places.Span:
        return places.shortest_stretch(self.weights("substitution"))

    @property
    def untrained_weight(self) -> float:
        """The untrained network's share of weight on that stretch."""
        return self.stretch.share_of(self.weights("substitution", untrained=True))

    @property
    def heaviest(self) -> places.Span:
        return places.heaviest_position(self.weights("substitution"))

    @property
    def is_of_answer(self) -> bool:
        """Whether changes of answer bear the verdict out. A score can move and change nothing."""
        if not self.changes:
            return False
        scored = zip(self.inputs, self.weights("substitution"), strict=True)
        changes = [np.where(np.isnan(own), np.nan, e.substitution.changes) for e, own in scored]
        if self.verdict == "localised":
            return self.stretch.share_of(changes) > 0.5
        return places.shortest_stretch(changes).words > places.SHORT

    def weights(self, method: str, untrained: bool = False) -> list[np.ndarray]:
        """For each input, its words' absolute scores summed over the output; NaN for no score."""
        found = []
        for each in self.inputs:
            sizes = each.sizes(method, untrained)[:, : each.words]
            found.append(np.where(np.isnan(sizes).all(axis=0), np.nan, np.nansum(sizes, axis=0)))
        return found

    def profile(self, method: str, anchor: places.Anchor, untrained: bool = False) -> pd.Series:
        return places.profile(self.weights(method, untrained), anchor)

    def agreement(self, first: str, second: str, untrained: bool = False) -> Agreement:
        """Among the words that both methods score. `untrained` is of the second."""
        same, chance = [], []
        for each in self.inputs:
            other = (each.untrained if untrained else each.scores)[second]
            for a, b in zip(np.abs(each.scores[first]), np.abs(other), strict=True):
                both = np.isfinite(a) & np.isfinite(b)
                if both.any() and a[both].max() > 0 and b[both].max() > 0:
                    same.append(a[both].argmax() == b[both].argmax())
                    chance.append(1 / both.sum())
        if not same:
            return Agreement(np.nan, np.nan)
        return Agreement(float(np.mean(same)), float(np.mean(chance)))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.inputs[0].scores, 2))
