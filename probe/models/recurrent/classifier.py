"""A recurrent network with a linear read-out of its last state."""

import torch
from torch import Tensor, nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.recurrent.layers import Hook
from probe.models.recurrent.network import Batch, Network, Prediction


class Classifier(Network):
    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(architecture, vocabulary)
        features = architecture.hidden * architecture.directions
        self.readout = nn.Linear(features, len(vocabulary.outputs))

    def logits(
        self,
        embedded: Tensor,
        lengths: Tensor,
        targets: Tensor,
        forced: Tensor | None = None,
        hook: Hook | None = None,
    ) -> Tensor:
        _, finals = self.encoder(embedded, lengths, hook)
        top = finals[-self.architecture.directions :]
        return self.readout(torch.cat([state["hidden"] for state in top], dim=-1))[:, None]

    def respond(self, batch: Batch, hook: Hook | None = None) -> list[Prediction]:
        scores, classes = self(batch, hook=hook)[:, 0].log_softmax(dim=-1).max(dim=-1)
        return [
            Prediction((self.vocabulary.outputs[index],), score)
            for index, score in zip(classes.tolist(), scores.tolist(), strict=True)
        ]
