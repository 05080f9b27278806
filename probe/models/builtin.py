"""What the networks that probe builds have in common, and the three ways in which they answer."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from probe.models.architecture import END, Architecture, Vocabulary
from probe.models.interface import Model, Prediction, padded
from probe.models.sites import Site, Sites
from probe.models.tap import Tap
from probe.tasks.base import Example, Tokens

EMBEDDING = "encoder/embedding"


class Batch(NamedTuple):
    inputs: Tensor  # [batch, steps]
    lengths: Tensor  # [batch]
    targets: Tensor  # [batch, output steps]


class BuiltIn(nn.Module, Model):
    """An embedding, to which each family adds its layers and its way of answering."""

    readout: nn.Linear

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.architecture, self.vocabulary = architecture, vocabulary
        words = len(vocabulary.inputs) + len(self.closing)
        width = words if architecture.one_hot else architecture.embedding or architecture.hidden
        self.embedding = nn.Embedding(words, width)
        if architecture.one_hot:
            nn.init.eye_(self.embedding.weight)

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

    def batch(self, examples: Sequence[Example]) -> Batch:
        return Batch(*(torch.from_numpy(ids).to(self.device) for ids in self.numbered(examples)))

    def numbered(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three parts of a batch, before they go to the device."""
        end = [len(self.input_ids)] if self.closing else []
        inputs = [[self.input_ids[word] for word in each.input] + end for each in examples]
        lengths = np.array([len(ids) for ids in inputs], np.int64)
        return padded(inputs, 0), lengths, self.target_ids(examples)

    def embed(self, ids: Tensor, tap: Tap | None) -> Tensor:
        embedded = self.embedding(ids)
        return tap.along({EMBEDDING: embedded})[EMBEDDING] if tap else embedded

    def _sites(self) -> Iterator[Site]:
        width = self.embedding.embedding_dim
        yield Site("encoder", module="", part="embedding", role="embedding", width=width)


class Predicting(BuiltIn):
    """A language model: its outputs are its inputs, and then the end."""

    output = "next-token"

    @abstractmethod
    def first_logits(self) -> Tensor: ...

    @property
    def end_token(self) -> str:
        return END


Writing = Callable[[Tensor, int], Tensor]
"""From what a decoder is fed at a step [batch], and that step's number, to its logits."""


class Writer(BuiltIn):
    """An encoder-decoder."""

    output = "sequence"
    closing = (END,)

    @abstractmethod
    def writing(self, batch: Batch, tap: Tap | None) -> Writing:
        """Read the inputs. What comes back is to be called once for each step, in order."""

    @property
    def boundary(self) -> int:
        """The start token when it is fed, and the end token when it is written."""
        return len(self.vocabulary.outputs)

    def respond(self, inputs: Sequence[Tokens], tap: Tap | None = None) -> list[Prediction]:
        batch = self.batch([Example(tokens) for tokens in inputs])
        write = self.writing(batch, tap)
        fed = torch.full_like(batch.lengths, self.boundary)
        ended = torch.zeros_like(fed, dtype=torch.bool)
        totals, written = torch.zeros(len(fed), device=self.device), []
        for step in range(self.vocabulary.longest_output or 0):
            scores, fed = write(fed, step).log_softmax(dim=-1).max(dim=-1)
            totals += scores.masked_fill(ended, 0)
            ended |= fed == self.boundary
            written.append(fed.masked_fill(ended, self.boundary))
            if ended.all():
                break
        words = self.vocabulary.outputs
        return [
            Prediction(tuple(words[index] for index in row if index != self.boundary), total)
            for row, total in zip(torch.stack(written, 1).tolist(), totals.tolist(), strict=True)
        ]
