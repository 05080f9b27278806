"""A sequence-to-sequence network, with attention before the cell as in Frank and Petty (2020)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from probe.models.architecture import Architecture, Vocabulary
from probe.models.builtin import Batch, Writer, Writing
from probe.models.recurrent.attention import ATTENTIONS, Scorer
from probe.models.recurrent.cells import Cell, Parts
from probe.models.recurrent.network import Network
from probe.models.sites import Site
from probe.models.tap import Tap

ATTENTION = Site("decoder", module="", part="attention", role="attention", width=None)


@dataclass(frozen=True)
class DecoderSource:
    """What the decoder reads: a word and, with attention, a weighted sum of encoder states.

    Its input term is linear in both, so each word and state is multiplied out once, not at
    every step.
    """

    word_terms: Tensor  # [outputs, rows]
    state_terms: Tensor  # [batch, source, rows]
    padding: Tensor  # [batch, source]
    scorer: Scorer | None


class EncoderDecoder(Network, Writer):
    def __init__(self, architecture: Architecture, vocabulary: Vocabulary, cell: Cell) -> None:
        super().__init__(architecture, vocabulary, cell)
        hidden, width = architecture.hidden, self.embedding.embedding_dim
        attention = ATTENTIONS.get(architecture.attention)
        self.output_embedding = nn.Embedding(self.boundary + 1, width)
        self.attention = attention(hidden) if attention else None
        inputs = width + hidden if attention else width
        self.decoder = self.layers_of("decoder", cell, inputs)
        self.readout = nn.Linear(hidden, self.boundary + 1)

    def forward(self, batch: Batch, forced: Tensor | None = None, tap: Tap | None = None) -> Tensor:
        source, states = self._begin(batch, tap)
        fed = torch.full_like(batch.lengths, self.boundary)
        forcing = None if forced is None else forced.bool()
        hidden = []
        for step, target in enumerate(batch.targets.clamp(min=0).unbind(1)):
            states = self._decode(fed, states, source, step, tap)
            hidden.append(states[-1]["hidden"])
            fed = target
            if forcing is not None:
                with torch.no_grad():
                    fed = target.where(forcing[step], self.readout(hidden[-1]).argmax(dim=-1))
        return self.readout(torch.stack(hidden, dim=1))

    def writing(self, batch: Batch, tap: Tap | None) -> Writing:
        source, states = self._begin(batch, tap)

        def write(fed: Tensor, step: int) -> Tensor:
            states[:] = self._decode(fed, states, source, step, tap)
            return self.readout(states[-1]["hidden"])

        return write

    def _sites(self) -> Iterator[Site]:
        yield from super()._sites()
        if self.attention:
            yield ATTENTION
        yield from self.decoder.sites()

    def _begin(self, batch: Batch, tap: Tap | None) -> tuple[DecoderSource, list[Parts]]:
        encoded, finals = self.encode(batch, tap)
        if self.architecture.bidirectional:  # summed, so that the decoder keeps its size
            encoded = torch.add(*encoded.chunk(2, dim=-1))
            finals = [
                {part: forward[part] + backward[part] for part in self.encoder.cell.state}
                for forward, backward in zip(finals[::2], finals[1::2], strict=True)
            ]
        return self._source(encoded, batch.lengths), finals

    def _source(self, encoded: Tensor, lengths: Tensor) -> DecoderSource:
        weight, bias = self.decoder.affine_weights("ih", "0")
        words = self.output_embedding.weight.relu()
        padding = torch.arange(encoded.shape[1], device=self.device) >= lengths[:, None]
        scorer, state_terms = None, encoded  # without attention, neither is used
        if self.attention:
            weight, for_states = weight.split([words.shape[1], encoded.shape[2]], dim=1)
            scorer = self.attention.scorer(encoded)
            state_terms = functional.linear(encoded, for_states)
        return DecoderSource(
            word_terms=functional.linear(words, weight, bias),
            state_terms=state_terms,
            padding=padding,
            scorer=scorer,
        )

    def _decode(
        self, fed: Tensor, states: list[Parts], source: DecoderSource, step: int, tap: Tap | None
    ) -> list[Parts]:
        from_input = functional.embedding(fed, source.word_terms)
        if source.scorer:
            scores = source.scorer(states[-1]["hidden"])
            weights = scores.masked_fill(source.padding, -torch.inf).softmax(dim=-1)
            if tap:
                weights = tap.at(step, {ATTENTION.name: weights})[ATTENTION.name]
            from_input = from_input + (weights[:, None] @ source.state_terms)[:, 0]
        return self.decoder.step(from_input, states, step, tap)
