"""A recurrent network with a linear read-out of its last state."""

import torch
from torch import Tensor, nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.builtin import Batch
from probe.models.recurrent.cells import Cell
from probe.models.recurrent.network import Network
from probe.models.recurrent.running import RunningState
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
