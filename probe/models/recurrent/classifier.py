"""A recurrent network with a linear read-out of its last state."""

import torch
from torch import Tensor, nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.recurrent.cells import Cell, Parts
from probe.models.recurrent.network import Batch, Network
from probe.models.stepping import Stepping
from probe.models.tap import Tap


class Classifier(Network):
    output = "label"

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary, cell: Cell) -> None:
        super().__init__(architecture, vocabulary, cell)
        features = architecture.hidden * architecture.directions
        self.readout = nn.Linear(features, len(vocabulary.outputs))

    def forward(self, batch: Batch, forced: Tensor | None = None, tap: Tap | None = None) -> Tensor:
        _, finals = self.encode(batch, tap)
        top = finals[-self.architecture.directions :]
        return self.readout(torch.cat([state["hidden"] for state in top], dim=-1))[:, None]

    def stepping(self) -> Stepping:
        return super().stepping() if self.architecture.bidirectional else RunningState(self)


class RunningState(Stepping):
    """A state is all that every layer carries, side by side."""

    def __init__(self, network: Classifier) -> None:
        self._encoder, self._readout = network.encoder, network.readout
        self._input_terms = network.encoder.affine("ih", "0", network.embedding.weight).detach()

    def start(self, count: int = 1) -> Tensor:
        parts = self._encoder.layers * len(self._encoder.cell.state)
        return self._input_terms.new_zeros(count, parts * self._encoder.hidden)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        stepped = self._encoder.step(self._input_terms.index_select(0, ids), self._layers(states))
        names = self._encoder.cell.state
        return torch.cat([layer[name] for layer in stepped for name in names], dim=1)

    def read(self, states: Tensor) -> Tensor:
        return self._readout(self._layers(states)[-1]["hidden"])

    def _layers(self, states: Tensor) -> list[Parts]:
        encoder = self._encoder
        parts = iter(states.split(encoder.hidden, dim=1))
        return [{name: next(parts) for name in encoder.cell.state} for _ in range(encoder.layers)]
