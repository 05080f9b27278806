"""A recurrent network that predicts the next token from each of its states."""

from torch import Tensor, nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.builtin import Batch, Predicting
from probe.models.recurrent.cells import Cell
from probe.models.recurrent.network import Network
from probe.models.recurrent.running import RunningState
from probe.models.stepping import Stepping
from probe.models.tap import Tap


class LanguageModel(Network, Predicting):
    def __init__(self, architecture: Architecture, vocabulary: Vocabulary, cell: Cell) -> None:
        super().__init__(architecture, vocabulary, cell)
        self.readout = nn.Linear(architecture.hidden, len(vocabulary.outputs))

    def forward(self, batch: Batch, forced: Tensor | None = None, tap: Tap | None = None) -> Tensor:
        return self.readout(self.encode(batch, tap)[0])

    def first_logits(self) -> Tensor:
        return self.readout.bias  # the state before any word is zero

    def stepping(self) -> Stepping:
        return RunningState(self)
