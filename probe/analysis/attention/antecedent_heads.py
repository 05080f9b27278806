"""Which of several heads look at a reflexive's antecedent, and which of those the output needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from probe.analysis.attention.antecedents import (
    ANTECEDENT,
    REFLEXIVE,
    VERB,
    Gaze,
    masking,
    plain_clauses,
    writes_subject,
)
from probe.models.interface import Model
from probe.models.sites import Edit, Site
from probe.tasks.offers import Binding

TIMES_UNIFORM = 1.5
"""A head looks at the antecedent if it puts this many times the uniform weight on it."""
DROP = 0.1
"""A mask matters if the antecedent is written so much less often than under its control."""

Use = Literal["needed", "stands-in", "none-shown", "untested"]
"""`stands-in`: masking it matters only once the other heads that look there are masked."""


@dataclass(frozen=True)
class AntecedentHead:
    site: Site
    weight: float
    withheld_weight: float
    non_reflexive_weight: float
    looks: bool
    use: Use
    masked: float | None = None
    """The share of reflexives whose antecedent is written, with it masked in this head."""
    verb_masked: float | None = None

    @property
    def is_found(self) -> bool:
        return self.looks and self.use in ("needed", "stands-in")


@dataclass(frozen=True)
class AntecedentHeads:
    each: Sequence[AntecedentHead]
    uniform: float
    sentences: int
    untouched: float
    all_masked: float
    """With the antecedent masked in every head that looks at it."""
    all_verb_masked: float


def study_antecedent_heads(model: Model, binding: Binding) -> AntecedentHeads:
    """An encoder's head is read at the reflexive, and a decoder's as it writes the argument."""
    reflexives = [*binding.clauses["withheld"], *binding.clauses["trained"]]
    gazes = [Gaze(model, [site], REFLEXIVE) for site in model.sites.attention("encoder")]
    gazes += [Gaze(model, [site], binding.step) for site in model.sites.attention("decoder")]
    uniform = 1 / model.columns_of(gazes[-1].sites[0].name, len(reflexives[0].input))
    weights = [gaze.weights(reflexives)[:, ANTECEDENT] for gaze in gazes]
    looks = [bool(own.mean() >= TIMES_UNIFORM * uniform) for own in weights]
    looking = [gaze for gaze, does in zip(gazes, looks, strict=True) if does and gaze.is_editable]

    def written(antecedent_in: Sequence[Gaze], verb_in: Sequence[Gaze] = ()) -> float:
        edits: list[Edit] = []
        for masked, position in ((antecedent_in, ANTECEDENT), (verb_in, VERB)):
            edits += [edit for gaze in masked for edit in gaze.edits(masking(position))]
        return writes_subject(model, reflexives, binding.step, edits)

    untouched, all_masked = written([]), written(looking)

    def tested(gaze: Gaze) -> tuple[Use, float | None, float | None]:
        if not gaze.is_editable:
            return "untested", None, None
        masked, control = written([gaze]), written([], [gaze])
        if min(untouched, control) - masked >= DROP:
            return "needed", masked, control
        others = [other for other in looking if other is not gaze]
        if gaze in looking and min(written(others), written(others, [gaze])) - all_masked >= DROP:
            return "stands-in", masked, control
        return "none-shown", masked, control

    heads = []
    for gaze, own, does in zip(gazes, weights, looks, strict=True):
        use, masked, control = tested(gaze)
        heads.append(
            AntecedentHead(
                site=gaze.sites[0],
                weight=float(own.mean()),
                withheld_weight=float(own[: len(binding.clauses["withheld"])].mean()),
                non_reflexive_weight=gaze.mean_weight(plain_clauses(binding), ANTECEDENT),
                looks=does,
                use=use,
                masked=masked,
                verb_masked=control,
            )
        )
    return AntecedentHeads(
        each=heads,
        uniform=uniform,
        sentences=len(reflexives),
        untouched=untouched,
        all_masked=all_masked,
        all_verb_masked=written([], looking),
    )
