"""What an erasure did, and what may be concluded from that."""

from dataclasses import dataclass
from typing import Literal

from probe.analysis.intervention.place_names import Place
from probe.analysis.intervention.thresholds import (
    CLEAR_EFFECT,
    FEWEST_FOR_NO_EFFECT,
    NO_EFFECT,
    is_clear,
    is_decodable,
)

Verdict = Literal["needed", "not-needed", "not-decodable", "cannot-tell"]
Doubt = Literal[
    "few-outputs", "control", "unclear", "one-value", "few-inputs", "not-gone", "may-be-copy"
]
FEWEST_UNCOMMON = 20
LEAD_LEFT = 0.15
"""A variable is gone if a new classifier keeps at most this share of the lead over a guess."""
NO_EFFECT_ON_A_VALUE = 0.1


@dataclass(frozen=True)
class Aftermath:
    """Of one eraser, or of none, on held-out inputs."""

    decoded: float
    """The accuracy of a new linear classifier, trained on the eraser's inputs."""
    relearned: float
    """The same, trained on half of the held-out inputs."""
    changed: float
    """The share of outputs that are no longer the network's own."""
    worst_changed: float
    """The highest such share among the inputs with one value, which may be a rare one."""
    lost: float
    """`changed`, of what would change if the new outputs were unrelated to the old: 1 − kappa.

    A network that is left with one answer has lost all, however seldom it gave another.
    """
    right: float | None
    """The share that are right, if all have targets."""

    @property
    def best_reading(self) -> float:
        return max(self.decoded, self.relearned)


@dataclass(frozen=True, kw_only=True)
class Erasure:
    variable: str
    place: Place
    dimensions: int
    inputs: int
    """Held out from the eraser. Classifiers are scored on half of them."""
    uncommon: int
    """Those of them that do not get the network's commonest output."""
    other_values: int
    """Those of them that do not have the variable's commonest value."""
    guessed: float
    shuffled_within: str | None
    """What the inputs among which the control's labels were shuffled have in common."""
    may_be_copy: bool
    """Of a state that a user's module keeps to itself, and that the erasure then never reaches."""
    before: Aftermath
    erased: Aftermath
    shuffled: Aftermath

    @property
    def name(self) -> str:
        return f"{self.variable} in {self.place.name}"

    @property
    def is_gone(self) -> bool:
        """From held-out inputs too. With few inputs for each value, the eraser's means are off."""
        lead = self.erased.best_reading - self.guessed
        return lead <= LEAD_LEFT * (self.before.decoded - self.guessed)

    @property
    def was_decodable(self) -> bool:
        return is_decodable(self.before.decoded, self.guessed)

    @property
    def doubt(self) -> Doubt | None:
        lost = self.erased.lost
        if not self.was_decodable:
            return None
        if self.uncommon < FEWEST_UNCOMMON:
            return "few-outputs"
        if lost >= CLEAR_EFFECT:
            return None if is_clear(lost, self.shuffled.lost) else "control"
        if lost > NO_EFFECT:
            return "unclear"
        if self.erased.worst_changed > NO_EFFECT_ON_A_VALUE:
            return "one-value"
        if min(self.inputs // 2, self.other_values) < FEWEST_FOR_NO_EFFECT:
            return "few-inputs"
        if not self.is_gone:
            return "not-gone"
        return "may-be-copy" if self.may_be_copy else None

    @property
    def verdict(self) -> Verdict:
        if not self.was_decodable:
            return "not-decodable"
        if self.doubt:
            return "cannot-tell"
        return "needed" if self.erased.lost >= CLEAR_EFFECT else "not-needed"
