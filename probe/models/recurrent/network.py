"""What classifiers and encoder-decoders have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.recurrent.layers import Hook, Recurrent
from probe.tasks.base import Example, Tokens

BATCH_TOKENS = 4096
IGNORED = -100
"""The target at padding; `cross_entropy` skips it."""


class Batch(NamedTuple):
    inputs: Tensor  # [batch, steps]
    lengths: Tensor  # [batch]
    targets: Tensor  # [batch, output steps]


@dataclass(frozen=True)
class Prediction:
    output: Tokens
    log_probability: float


class Network(nn.Module, ABC):
    """A classifier is treated as a network whose output has exactly one step."""

    readout: nn.Linear
    closing: Tokens = ()
    """What the network adds to the end of every input and target."""

    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.architecture, self.vocabulary = architecture, vocabulary
        self.input_ids = {word: index for index, word in enumerate(vocabulary.inputs)}
        self.output_ids = {word: index for index, word in enumerate(vocabulary.outputs)}
        words = len(vocabulary.inputs) + len(self.closing)
        width = words if architecture.one_hot else architecture.embedding or architecture.hidden
        self.embedding = nn.Embedding(words, width)
        if architecture.one_hot:
            nn.init.eye_(self.embedding.weight)
        self.encoder = Recurrent(
            "encoder",
            architecture.equations,
            width,
            architecture.hidden,
            architecture.layers,
            architecture.directions,
        )

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    @abstractmethod
    def logits(
        self,
        embedded: Tensor,
        lengths: Tensor,
        targets: Tensor,
        forced: Tensor | None = None,
        hook: Hook | None = None,
    ) -> Tensor:
        """[batch, output steps, outputs], differentiable in `embedded`.

        After each step a decoder is fed the target if `forced` [steps] says so, or is None.
        """

    @abstractmethod
    def respond(self, batch: Batch, hook: Hook | None = None) -> list[Prediction]:
        """The network's own answers; the batch's targets play no part."""

    def forward(
        self, batch: Batch, forced: Tensor | None = None, hook: Hook | None = None
    ) -> Tensor:
        return self.logits(self.embedding(batch.inputs), batch.lengths, batch.targets, forced, hook)

    def batch(self, examples: Sequence[Example]) -> Batch:
        return Batch(*(torch.from_numpy(ids).to(self.device) for ids in self.numbered(examples)))

    def numbered(self, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three parts of a batch, before they go to the device."""
        input_end = [len(self.input_ids)] * len(self.closing)
        target_end = [len(self.output_ids)] * len(self.closing)
        inputs = [[self.input_ids[word] for word in e.input] + input_end for e in examples]
        targets = [[self.output_ids[word] for word in e.target] + target_end for e in examples]
        lengths = np.array([len(ids) for ids in inputs], np.int64)
        return _padded(inputs, 0), lengths, _padded(targets, IGNORED)

    @torch.no_grad()
    def predict(self, inputs: Sequence[Tokens]) -> list[Prediction]:
        distinct = [Example(tokens) for tokens in sorted(dict.fromkeys(inputs), key=len)]
        answers = {
            example.input: prediction
            for chunk in chunks(distinct)
            for example, prediction in zip(chunk, self.respond(self.batch(chunk)), strict=True)
        }
        return [answers[tokens] for tokens in inputs]

    def outputs(self, inputs: Sequence[Tokens]) -> list[Tokens]:
        return [prediction.output for prediction in self.predict(inputs)]

    @torch.no_grad()
    def target_log_probabilities(self, examples: Sequence[Example], forced: bool = True) -> Tensor:
        """Of each example's whole target, as [examples]."""
        totals = [torch.empty(0)]
        for chunk in chunks(examples):
            batch = self.batch(chunk)
            steps = None if forced else torch.zeros_like(batch.targets[0])
            logits = self(batch, steps).transpose(1, 2)
            losses = nn.functional.cross_entropy(logits, batch.targets, reduction="none")
            totals.append(-losses.sum(dim=1).cpu())
        return torch.cat(totals)


def _padded(rows: list[list[int]], padding: int) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([row + [padding] * (width - len(row)) for row in rows], np.int64)


def chunks(examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
    """Consecutive runs of examples, each small enough to be one padded batch."""
    start, longest = 0, 0
    for index, example in enumerate(examples):
        size = len(example.input) + len(example.target)
        if index > start and (index - start + 1) * max(longest, size) > BATCH_TOKENS:
            yield examples[start:index]
            start, longest = index, 0
        longest = max(longest, size)
    if examples:
        yield examples[start:]


def count_right(network: Network, examples: Sequence[Example]) -> int:
    outputs = network.outputs([example.input for example in examples])
    return sum(output == each.target for output, each in zip(outputs, examples, strict=True))
