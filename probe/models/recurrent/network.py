"""What recurrent classifiers and encoder-decoders have in common."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.interface import Model, padded
from probe.models.recurrent.cells import Cell, Parts
from probe.models.recurrent.layers import Recurrent
from probe.models.sites import Site, Sites
from probe.models.tap import Tap
from probe.tasks.base import Example

EMBEDDING = "encoder/embedding"


class Batch(NamedTuple):
    inputs: Tensor  # [batch, steps]
    lengths: Tensor  # [batch]
    targets: Tensor  # [batch, output steps]


class Network(nn.Module, Model):
    """An embedding and a recurrent encoder, to which each kind adds its way of answering."""

    readout: nn.Linear

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary, cell: Cell) -> None:
        super().__init__()
        self.architecture, self.vocabulary = architecture, vocabulary
        words = len(vocabulary.inputs) + len(self.closing)
        width = words if architecture.one_hot else architecture.embedding or architecture.hidden
        self.embedding = nn.Embedding(words, width)
        if architecture.one_hot:
            nn.init.eye_(self.embedding.weight)
        self.encoder = Recurrent(
            "encoder",
            cell,
            width,
            architecture.hidden,
            architecture.layers,
            architecture.directions,
        )

    @abstractmethod
    def forward(self, batch: Batch, forced: Tensor | None = None, tap: Tap | None = None) -> Tensor:
        """As `logits`, for examples that are numbered already."""

    @property
    def module(self) -> nn.Module:
        return self

    @property
    def description(self) -> Architecture:
        return self.architecture

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def logits(
        self, examples: Sequence[Example], tap: Tap | None = None, forced: Tensor | None = None
    ) -> Tensor:
        return self(self.batch(examples), forced, tap)

    @cached_property
    def sites(self) -> Sites:
        return Sites.of(self._sites())

    def is_whole_state(self, names: Collection[str], at_first_token: bool) -> bool:
        carried = {site.name for site in self.sites.states() if site.carried}
        # With attention, the states of earlier words stay within the decoder's reach.
        looks_back = self.architecture.attention != "none" and not at_first_token
        return carried <= set(names) and not looks_back

    def readout_directions(self) -> np.ndarray | None:
        return None if self.ending else self.readout.weight.detach().cpu().numpy()

    def batch(self, examples: Sequence[Example]) -> Batch:
        return Batch(*(torch.from_numpy(ids).to(self.device) for ids in self.numbered(examples)))

    def numbered(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three parts of a batch, before they go to the device."""
        end = [len(self.input_ids)] if self.closing else []
        inputs = [[self.input_ids[word] for word in each.input] + end for each in examples]
        lengths = np.array([len(ids) for ids in inputs], np.int64)
        return padded(inputs, 0), lengths, self.target_ids(examples)

    def encode(self, batch: Batch, tap: Tap | None) -> tuple[Tensor, list[Parts]]:
        embedded = self.embedding(batch.inputs)
        if tap:
            embedded = tap.along({EMBEDDING: embedded})[EMBEDDING]
        return self.encoder(embedded, batch.lengths, tap)

    def _sites(self) -> Iterator[Site]:
        yield Site("encoder", "", "embedding", "embedding", self.embedding.embedding_dim)
        yield from self.encoder.sites()
