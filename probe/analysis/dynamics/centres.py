"""Where the network usually is in each of the machine's states, and how far it strays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from probe.analysis.dynamics.pairing import Pairing
from probe.analysis.dynamics.roaming import Roamed
from probe.automata.moore import Moves

LONGEST_USUAL = 50
SAMPLES = 64
LEAST_SPREAD = 1e-6
"""Under it, a unit's variation is rounding."""


@dataclass(frozen=True)
class Centres:
    by_state: Tensor  # [machine states, columns]
    overall: Tensor  # [columns]
    spread: Tensor
    """Each column's root-mean-square distance from its centre."""
    samples: Tensor

    @classmethod
    def of(cls, pairing: Pairing, roamed: Roamed, rng: np.random.Generator) -> Self:
        """From each transition, and from random inputs as far as the trained lengths."""
        machine, stepper = pairing.machine, pairing.stepper
        inputs = [
            (*opening, move)
            for state, opening in machine.shortest_inputs().items()
            for move in machine.transitions[state]
        ]
        for number, walk in enumerate(roamed.walks):
            departure = roamed.departures.get(number)
            while_right = walk[: len(departure) - 1] if departure else walk
            inputs.append(while_right[: min(pairing.trained, LONGEST_USUAL)])
        steps = list(stepper.prefixes(stepper.encode([m[: pairing.longest] for m in inputs])))
        states = torch.cat([states for _, states, _ in steps])
        places = torch.as_tensor(np.concatenate([at for _, _, at in steps]), device=states.device)
        sums = states.new_zeros(len(machine), states.shape[1], dtype=torch.float64)
        counts = torch.bincount(places, minlength=len(machine))[:, None]
        means = (sums.index_add(0, places, states.double()) / counts).to(states)
        by_state = torch.where(counts > 0, means, stepper.start())  # the start may have no way in
        return cls(
            by_state=by_state,
            overall=states.mean(dim=0),
            spread=(states - by_state[places]).square().mean(dim=0).sqrt().clamp(min=LEAST_SPREAD),
            samples=states[rng.permutation(len(states))[:SAMPLES]],
        )

    def squares_by_length(self, pairing: Pairing, inputs: Sequence[Moves]) -> np.ndarray:
        """[moves, columns]: the mean squared distance from the centre, after each move."""
        walked = pairing.stepper.prefixes(pairing.stepper.encode(inputs))
        return np.array([self._squares(states, at).mean(axis=0) for _, states, at in walked])

    def squares_at_end(self, pairing: Pairing, inputs: Sequence[Moves]) -> np.ndarray:
        """[columns]: the same after each input's last move."""
        squares = np.zeros((len(inputs), len(self.overall)))
        for rows, states, at in pairing.stepper.prefixes(pairing.stepper.encode(inputs)):
            squares[rows] = self._squares(states, at)
        return squares.mean(axis=0)

    def in_spreads(self, squares: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Those columns' distance, as a multiple of what it is at the trained lengths."""
        usual = self.spread.double().square().cpu().numpy()[columns].sum()
        return np.sqrt(squares[..., columns].sum(axis=-1) / usual)

    def _squares(self, states: Tensor, places: np.ndarray) -> np.ndarray:
        return (states - self.by_state[places]).double().square().cpu().numpy()
