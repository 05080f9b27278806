"""What becomes of the network on a loop."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from probe.analysis.dynamics.loops import Loop
from probe.analysis.dynamics.pairing import Departure
from probe.automata.moore import Moves

AT_REST = 1e-5
"""The most that a unit may creep, as a share of 1 plus its size."""
ROUNDING = 1e-4
"""The most that it may jitter, as a share of 1 plus the size of the largest unit."""
CREEPING = 3
"""A unit creeps if it goes over this many times as far in all as in any one round."""
STEADY = 0.9
"""It also creeps, however slowly, if each round takes it this share as far on as the first."""
CONTRACTING = 0.99

Fate = Literal["contracts", "settles", "stays-right", "leaks", "wrong-at-once", "machine-wrong"]


@dataclass(frozen=True)
class Circled:
    loop: Loop
    rounds: int
    """Whole rounds before the departure; without one, how many were followed."""
    departure: Departure | None = None
    is_at_rest: bool = False
    radius: float | None = None

    @property
    def fate(self) -> Fate:
        if self.departure and self.departure.is_machines_fault:
            return "machine-wrong"
        if self.departure:
            return "leaks" if self.rounds else "wrong-at-once"
        if not self.is_at_rest:
            return "stays-right"
        return "contracts" if self.radius is not None and self.radius < CONTRACTING else "settles"

    @property
    def stable(self) -> bool | None:
        """None where the departure says nothing about the network on this loop."""
        if self.departure is None:
            return True
        return False if self.fate == "leaks" else None

    @property
    def witness(self) -> Moves:
        assert self.departure is not None
        return self.departure.moves

    def with_rounds(self, rounds: int) -> Moves:
        """The witness, with so many rounds in place of its own."""
        return self.loop.input(rounds, self.witness[len(self.loop.input(self.rounds)) :])


def are_at_rest(ends: Tensor, rounds: np.ndarray) -> np.ndarray:
    """Whether each loop's state is back where it began, or unmoved by the last of its `rounds`.

    `ends` is [rounds + 1, loops, columns].
    """
    loops = np.arange(len(rounds))
    is_fixed = (ends[rounds, loops] == ends[rounds - 1, loops]).all(dim=1)
    moved = (ends[-1] - ends[0]).abs()
    is_still = moved <= AT_REST * (1 + ends[0].abs())
    is_slight = moved <= ROUNDING * (1 + ends[0].abs().amax(dim=1, keepdim=True))
    steps = torch.diff(ends, dim=0)
    jitters = moved <= CREEPING * steps.abs().amax(dim=0)
    is_steady = (steps * steps[0].sign() > STEADY * steps[0].abs()).all(dim=0)
    rests = (is_still & ~is_steady) | (is_slight & jitters)
    return (is_fixed | rests.all(dim=1)).cpu().numpy()
