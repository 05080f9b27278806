"""A recurrent network that reads in one direction, stepped a token at a time."""

import math

import numpy as np
import torch
from torch import Tensor

from probe.models.recurrent.cells import Parts, untouched
from probe.models.recurrent.network import Network
from probe.models.stepping import Stepping

WIDE = 128
"""With fewer values in a state, a step is cheaper than looking for work to share."""
VALUES_IN_A_BLOCK = 2**17
"""So many at a time keep the gates in a CPU's cache."""


class RunningState(Stepping):
    """A state is all that every layer carries, side by side."""

    def __init__(self, network: Network) -> None:
        self._encoder, self._readout = network.encoder, network.readout
        self._is_plain = not network.has_a_stack
        self._input_terms = network.encoder.affine("ih", "0", network.embedding.weight).detach()

    def start(self, count: int = 1) -> Tensor:
        width = self._encoder.layers * sum(self._encoder.carried.values())
        return self._input_terms.new_zeros(count, width)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        is_wide = states.shape[1] >= WIDE and len(states) > 1
        if not (is_wide and self._is_plain and states.is_cpu) or states.requires_grad:
            return self._step_each(states, ids)
        rows = math.ceil(VALUES_IN_A_BLOCK / states.shape[1])
        blocks = zip(states.split(rows), ids.split(rows), strict=True)
        return torch.cat([self._step_sharing(*block) for block in blocks])

    def read(self, states: Tensor) -> Tensor:
        return self._readout(self._layers(states)[-1]["hidden"])

    def _step_each(self, states: Tensor, ids: Tensor) -> Tensor:
        from_input = self._input_terms.index_select(0, ids)
        return self._side_by_side(self._encoder.step(from_input, self._layers(states)))

    def _step_sharing(self, states: Tensor, ids: Tensor) -> Tensor:
        """A search puts each state to every move, so work is shared among neighbouring rows.

        Equal states share their recurrent terms, and if the token is the same, the whole step.
        """
        encoder = self._encoder
        new_state = _differs_from_last(states)
        if new_state.all():
            return self._step_each(states, ids)
        new_step = new_state | _differs_from_last(ids[:, None])
        distinct = states.index_select(0, new_state.nonzero()[:, 0])
        state_of_step = (new_state.cumsum(0) - 1)[new_step]
        from_input = self._input_terms.index_select(0, ids[new_step])
        stepped: list[Parts] = []
        for layer, state in enumerate(self._layers(distinct)):
            if layer:
                from_input = encoder.affine("ih", str(layer), stepped[-1]["hidden"])
            from_hidden = encoder.affine("hh", str(layer), state["hidden"])
            from_hidden = from_hidden.index_select(0, state_of_step)
            previous = {name: part.index_select(0, state_of_step) for name, part in state.items()}
            stepped.append(encoder.cell.step(from_input, from_hidden, previous, untouched))
        reached = self._side_by_side(stepped)
        return reached if new_step.all() else reached.index_select(0, new_step.cumsum(0) - 1)

    def _side_by_side(self, layers: list[Parts]) -> Tensor:
        names = self._encoder.carried
        return torch.cat([layer[name] for layer in layers for name in names], dim=1)

    def _layers(self, states: Tensor) -> list[Parts]:
        widths, layers = self._encoder.carried, self._encoder.layers
        parts = iter(states.split([*widths.values()] * layers, dim=1))
        return [{name: next(parts) for name in widths} for _ in range(layers)]


def _differs_from_last(rows: Tensor) -> Tensor:
    values = rows.numpy()  # which compares several times as fast as torch
    return torch.from_numpy(np.append(True, (values[1:] != values[:-1]).any(axis=1)))
