"""Which of several heads look at a reflexive's antecedent, and which of those the output needs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from probe.analysis.attention.antecedents import (
    ANTECEDENT,
    REFLEXIVE,
    VERB,
    Change,
    Gaze,
    masking,
    plain_clauses,
    writes_subject,
    zeroing,
)
from probe.models.interface import Model
from probe.models.sites import Site
from probe.tasks.offers import Binding, Clause

TIMES_UNIFORM = 1.5
"""A head looks at the antecedent if it puts this many times the uniform weight on it."""
HEAVY, IN_SOME = 0.75, 0.1
"""Or if it puts so much there in such a share of the sentences, as for one gender."""
DROP = 0.1
"""A mask matters if the antecedent is written so much less often than under its control."""

Use = Literal["needed", "stands-in", "none-shown", "untested"]
"""`stands-in`: masking it matters only once some other heads that look there are masked."""


@dataclass(frozen=True)
class AntecedentHead:
    site: Site
    weight: float
    uniform_weight: float
    withheld_weight: float
    non_reflexive_weight: float
    distractor_weight: float
    looks: bool
    use: Use = "untested"
    masked: float | None = None
    """The share of reflexives whose antecedent is written, with it masked in this head."""
    verb_masked: float | None = None

    @property
    def is_found(self) -> bool:
        return self.looks and self.use in ("needed", "stands-in")


@dataclass(frozen=True)
class AntecedentHeads:
    each: Sequence[AntecedentHead]
    sentences: int
    untouched: float
    all_masked: float
    """With the antecedent masked in every head that looks at it."""
    all_verb_masked: float
    with_a_distractor: float
    """The untouched share in sentences with another name nearby; NaN if the task has none."""

    @property
    def looking(self) -> list[AntecedentHead]:
        return [head for head in self.each if head.looks]

    @property
    def found(self) -> list[AntecedentHead]:
        return [head for head in self.each if head.is_found]

    @property
    def standing_in(self) -> int:
        return sum(head.use == "stands-in" for head in self.found)

    @property
    def matter_together(self) -> bool:
        return min(self.untouched, self.all_verb_masked) - self.all_masked >= DROP


def study_antecedent_heads(model: Model, binding: Binding) -> AntecedentHeads:
    """An encoder's head is read at the reflexive, and a decoder's as it writes the argument."""
    reflexives = [*binding.clauses["withheld"], *binding.clauses["trained"]]
    gazes = [Gaze(model, [site], REFLEXIVE) for site in model.sites.attention("encoder")]
    gazes += [Gaze(model, [site], binding.step) for site in model.sites.attention("decoder")]
    heads = {gaze: _looked_at(gaze, reflexives, binding) for gaze in gazes}
    masks = _Masks(model, reflexives, binding.step)
    editable = [gaze for gaze in gazes if gaze.is_editable]
    looking = sorted((g for g in editable if heads[g].looks), key=lambda g: -heads[g].weight)
    needed = [gaze for gaze in editable if masks.matters(gaze, given=[])]
    spare = [gaze for gaze in looking if gaze not in needed]

    def use_of(gaze: Gaze) -> Use:
        if gaze in needed:
            return "needed"
        if gaze not in spare:
            return "none-shown"
        others = [other for other in spare if other is not gaze]
        contexts = (others[: count + 1] for count in range(len(others)))
        return "stands-in" if any(masks.matters(gaze, each) for each in contexts) else "none-shown"

    for gaze in editable:
        masked, control = masks.written([gaze]), masks.written([], [gaze])
        heads[gaze] = replace(heads[gaze], use=use_of(gaze), masked=masked, verb_masked=control)
    return AntecedentHeads(
        each=list(heads.values()),
        sentences=len(reflexives),
        untouched=masks.written([]),
        all_masked=masks.written(looking),
        all_verb_masked=masks.written([], looking),
        with_a_distractor=writes_subject(model, binding.clauses["distractor"], binding.step, []),
    )


def _looked_at(gaze: Gaze, reflexives: Sequence[Clause], binding: Binding) -> AntecedentHead:
    (site,) = gaze.sites
    weights = gaze.weights(reflexives)[:, ANTECEDENT]
    places = gaze.model.columns_of(site.name, len(reflexives[0].input))
    if site.side == "encoder" and site.causal:
        places -= len(gaze.model.closing)
    looks_on_average = weights.mean() >= TIMES_UNIFORM / places
    looks_in_some = np.mean(weights > HEAVY) >= IN_SOME
    return AntecedentHead(
        site=site,
        weight=float(weights.mean()),
        uniform_weight=1 / places,
        withheld_weight=float(weights[: len(binding.clauses["withheld"])].mean()),
        non_reflexive_weight=_on_the_subject(gaze, plain_clauses(binding)),
        distractor_weight=_on_the_subject(gaze, binding.clauses["distractor"]),
        looks=bool(looks_on_average or looks_in_some),
    )


def _on_the_subject(gaze: Gaze, clauses: Sequence[Clause]) -> float:
    """Of clauses of one length, whose last word is their object."""
    if not clauses:
        return np.nan
    if gaze.sites[0].side == "encoder":
        gaze = replace(gaze, position=len(clauses[0].input) - 1)
    subjects = [clause.subject_position for clause in clauses]
    return float(gaze.weights(clauses)[range(len(clauses)), subjects].mean())


class _Masks:
    """How often the antecedent is written under masks, each worked out once."""

    def __init__(self, model: Model, reflexives: Sequence[Clause], step: int) -> None:
        self._model, self._reflexives, self._step = model, reflexives, step
        self._known: dict[frozenset[tuple[Gaze, int]], float] = {}

    def matters(self, gaze: Gaze, given: Sequence[Gaze]) -> bool:
        """Whether masking the antecedent in this head does, beyond doing so in those `given`."""
        before, after = self.written(given), self.written([*given, gaze])
        return before - after >= DROP and self.written(given, [gaze]) - after >= DROP

    def written(self, antecedent_in: Collection[Gaze], verb_in: Collection[Gaze] = ()) -> float:
        """The better of two masks: the weight goes to the other words, or it is lost.

        Either alone could upset a head that only rests on the word, and reads nothing from it.
        """
        masked = frozenset(
            {(gaze, ANTECEDENT) for gaze in antecedent_in} | {(gaze, VERB) for gaze in verb_in}
        )
        if masked not in self._known:
            self._known[masked] = max(self._under(masking, masked), self._under(zeroing, masked))
        return self._known[masked]

    def _under(self, mask: Callable[[int], Change], masked: Collection[tuple[Gaze, int]]) -> float:
        edits = [edit for gaze, word in masked for edit in gaze.edits(mask(word))]
        return writes_subject(self._model, self._reflexives, self._step, edits)
