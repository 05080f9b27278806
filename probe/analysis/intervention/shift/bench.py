"""Run a model with one state of each input replaced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from probe.analysis.intervention.shift.layers import Layers
from probe.models.interface import Model
from probe.models.sites import At, Edit
from probe.tasks.base import Tokens


class Reaction(NamedTuple):
    """Each is true or false for each input."""

    followed: np.ndarray
    changed: np.ndarray


@dataclass(frozen=True)
class Bench:
    """Inputs, each with a place to edit and with the state that its partner has there."""

    model: Model
    answer_in: Callable[[Tokens], str]
    inputs: Sequence[Tokens]
    positions: np.ndarray
    own_states: np.ndarray  # [inputs, units of all the layers]
    other_states: np.ndarray
    original: np.ndarray
    predicted: np.ndarray
    """The answer to the input that the partner's state should stand for."""

    def only(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            inputs=[self.inputs[row] for row in rows],
            positions=self.positions[rows],
            own_states=self.own_states[rows],
            other_states=self.other_states[rows],
            original=self.original[rows],
            predicted=self.predicted[rows],
        )

    def shifted(self, layers: Layers, shifts: np.ndarray) -> Reaction:
        """With `shifts` [inputs, these layers' units] added to the unedited states.

        The sum is written over the state. Added as the model runs, a shift would reach an upper
        layer twice: by its own edit, and through the layer below.
        """
        wanted = layers.split(self.own_states[:, layers.columns] + shifts)
        positions = self.positions.tolist()
        edits = [Edit(name, _writing(values), positions) for name, values in wanted.items()]
        outputs = self.model.outputs(self.inputs, edits)
        answers = np.array([self.answer_in(output) for output in outputs])
        return Reaction(followed=answers == self.predicted, changed=answers != self.original)

    def is_whole_state(self, layers: Layers) -> bool:
        return self.model.is_whole_state(layers.names, at_first_token=not self.positions.any())

    def to_partner(self, layers: Layers) -> np.ndarray:
        """The shifts that swap these layers whole."""
        return (self.other_states - self.own_states)[:, layers.columns]


def _writing(values: np.ndarray) -> Callable[[Tensor, At], Tensor]:
    table = torch.as_tensor(values)
    return lambda states, at: table[at.inputs].to(states)
