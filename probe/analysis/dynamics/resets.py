"""Put one part of the state back at its centre after every move, and count the errors left."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np
import torch

from probe.analysis.dynamics.centres import Centres
from probe.analysis.dynamics.pairing import Pairing
from probe.analysis.dynamics.state_parts import StatePart
from probe.analysis.fsa.stepper import NONE
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moves

CURED = 0.05
"""The share of the errors that may be left."""
UNCURED = 0.2
"""The share that the control must leave."""
CONTROLS = 5
FEWEST_ERRORS = 10
"""An error that is only just one goes away with almost any change."""
FEW_UNITS = (1, 2, 4, 16)
LARGEST_SHARE = 0.25
"""Of its part, for units to count as a few."""


@dataclass(frozen=True)
class Reset:
    part: StatePart
    distance: float
    """From its centre as the network leaves, as a multiple of that at the trained lengths."""
    errors: int
    is_everything: bool
    """Whether nothing else is carried from step to step, so that a cure shows nothing."""


@dataclass(frozen=True)
class Cure:
    reset: Reset
    control_errors: int
    """With as many other units reset in its place."""
    blind_errors: int
    """With the part held at one value, which tells the network nothing of the machine's state."""


@dataclass(frozen=True)
class Resets:
    inputs: int
    errors: int
    """With nothing reset."""
    errors_with_everything: int
    """If these are many, the centres are not states from which the network can go on."""
    tried: list[Reset]
    smallest: Cure | None
    """The smallest part whose reset removes the errors, short of the whole state."""

    def cures(self, errors: int) -> bool:
        return errors <= CURED * self.errors

    @property
    def other_cures(self) -> list[StatePart]:
        """Whole parts, beside the one that holds the smallest, whose reset also cures."""
        taken = self.smallest and self.smallest.reset.part.name
        curing = (each.part for each in self.tried if self.cures(each.errors))
        return [part for part in curing if part.name != taken and not part.units]

    @property
    def cure(self) -> Cure | None:
        """That one, if its control does not do nearly as well."""
        is_special = self.smallest and self.smallest.control_errors >= UNCURED * self.errors
        return self.smallest if is_special else None


class Resetter:
    """`inputs` go on past the `departures`, so that a reset that only delays one is no cure."""

    def __init__(
        self,
        pairing: Pairing,
        centres: Centres,
        departures: Sequence[Moves],
        inputs: Sequence[Moves],
    ) -> None:
        self.pairing, self.centres = pairing, centres
        self.moves = pairing.stepper.encode(inputs)
        self.squares = centres.squares_at_end(pairing, departures)
        self.is_counted = _first_sightings(self.moves)  # [inputs, moves]
        if not pairing.matches_task:  # where the machine is wrong, to follow it is no cure
            for row, step in np.argwhere(self.is_counted).tolist():
                prefix = inputs[row][: step + 1]
                target = pairing.task_answer(prefix)
                self.is_counted[row, step] = target in (None, pairing.machine.answer(prefix))

    def resets(self, parts: Sequence[StatePart], rng: np.random.Generator) -> Resets:
        carried = np.concatenate([part.columns for part in parts])
        nothing = carried[:0]
        errors, with_everything = self._errors([nothing, carried])
        if errors < FEWEST_ERRORS:
            return Resets(len(self.moves), errors, with_everything, tried=[], smallest=None)
        tried = self._tried(parts, len(carried))
        curing = [each.part for each in tried if each.errors <= CURED * errors]
        tried += self._tried([few for part in curing for few in self._few(part)], len(carried))
        cures = [each for each in tried if each.errors <= CURED * errors and not each.is_everything]
        best = min(cures, key=lambda each: (len(each.part.columns), each.errors), default=None)
        smallest = self._controlled(best, carried, errors, rng) if best else None
        return Resets(len(self.moves), errors, with_everything, tried, smallest)

    def _controlled(
        self, reset: Reset, carried: np.ndarray, errors: int, rng: np.random.Generator
    ) -> Cure:
        columns = reset.part.columns
        others = np.setdiff1d(carried, columns)
        draws = CONTROLS if len(others) > len(columns) else 1
        left = self._errors([rng.permutation(others)[: len(columns)] for _ in range(draws)])
        (blind,) = self._errors([columns], blind=True)
        # Many units could supply the machine's state, so a reset that does must beat every draw.
        # Any other need only beat most, as a draw may hit on a unit that feeds the fault.
        control = median_low(left) if blind <= CURED * errors else min(left)
        return Cure(reset, control_errors=control, blind_errors=blind)

    def _tried(self, parts: Sequence[StatePart], carried: int) -> list[Reset]:
        errors = self._errors([part.columns for part in parts]) if parts else []
        return [
            Reset(
                part,
                distance=float(self.centres.in_spreads(self.squares, part.columns)),
                errors=left,
                is_everything=len(part.columns) == carried,
            )
            for part, left in zip(parts, errors, strict=True)
        ]

    def _few(self, part: StatePart) -> list[StatePart]:
        """Its units that have strayed farthest, each by its own usual spread."""
        strayed = self.squares / self.centres.spread.double().square().cpu().numpy()
        order = np.argsort(-np.nan_to_num(strayed[part.columns], nan=np.inf), kind="stable")
        return [part.only(order[:n]) for n in FEW_UNITS if n <= max(1, LARGEST_SHARE * len(order))]

    def _errors(self, choices: Sequence[np.ndarray], blind: bool = False) -> list[int]:
        """For each choice of columns, all in one batch.

        Each answer is read before the reset, which would otherwise dictate it.
        """
        doing("resetting parts of the state")
        centres, stepper, count = self.centres, self.pairing.stepper, len(self.moves)
        chosen = torch.zeros(len(choices), len(centres.overall), dtype=torch.bool)
        for index, columns in enumerate(choices):
            chosen[index, columns] = True
        chosen = chosen.to(centres.overall.device)
        errors = np.zeros(len(choices), dtype=int)
        walked = stepper.prefixes(np.tile(self.moves, (len(choices), 1)))
        for step, (rows, states, places) in enumerate(walked):
            wrong = self.pairing.disagrees(states, places) & self.is_counted[rows % count, step]
            errors += np.bincount(rows[wrong] // count, minlength=len(choices))
            values = centres.overall if blind else centres.by_state[places]
            reset = torch.where(chosen[rows // count], values, states)
            states.copy_(reset)  # in place, so that the walk goes on from here
        return errors.tolist()


def _first_sightings(moves: np.ndarray) -> np.ndarray:
    """Marks each distinct prefix once, so that inputs which begin alike repeat no error."""
    marked, prefixes = np.zeros(moves.shape, dtype=bool), np.zeros(len(moves), dtype=int)
    for step, column in enumerate(moves.T):
        keys = prefixes * (moves.max() + 2) + column + 1
        _, first, prefixes = np.unique(keys, return_index=True, return_inverse=True)
        marked[first, step] = True
    return marked & (moves != NONE)
