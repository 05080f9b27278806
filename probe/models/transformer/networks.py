"""Transformers as classifiers, language models and encoder-decoders."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from probe.models.architecture import Architecture, Vocabulary
from probe.models.builtin import Batch, BuiltIn, Predicting, Writer, Writing
from probe.models.sites import Site
from probe.models.stepping import PrefixStepping, Stepping
from probe.models.tap import Tap
from probe.models.transformer.layers import DecoderCache, Tower


class Transformer(BuiltIn):
    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(architecture, vocabulary)
        self.encoder = Tower("encoder", architecture, has_start=not self.closing)
        self.readout = nn.Linear(architecture.hidden, len(vocabulary.outputs) + len(self.ending))

    def columns_of(self, attention: str, words: int) -> int:
        return words + 1  # a start token, or an end token

    def stepping(self) -> Stepping:
        if not self.encoder.is_causal:
            return super().stepping()

        def answer(ids: Tensor) -> Tensor:
            stream = self.encoder(self.embedding(ids.to(self.device)), lengths=None, tap=None)
            return self.readout(stream)[:, 1:]  # without the start token's

        outputs = len(self.vocabulary.outputs)
        return PrefixStepping(answer, outputs, self.context, answers_every_prefix=True)

    def encode(self, batch: Batch, tap: Tap | None) -> Tensor:
        return self.encoder(self.embed(batch.inputs, tap), batch.lengths, tap)

    def _sites(self) -> Iterator[Site]:
        yield from super()._sites()
        yield from self.encoder.sites()


class TransformerClassifier(Transformer):
    """Answers from the stream at the last word."""

    output = "label"

    def forward(self, batch: Batch, forced: Tensor | None = None, tap: Tap | None = None) -> Tensor:
        stream = self.encode(batch, tap)
        return self.readout(stream[torch.arange(len(stream)), batch.lengths])[:, None]


class TransformerLanguageModel(Transformer, Predicting):
    def forward(self, batch: Batch, forced: Tensor | None = None, tap: Tap | None = None) -> Tensor:
        return self.readout(self.encode(batch, tap)[:, 1:])

    def first_logits(self) -> Tensor:
        no_words = self.embedding.weight[None, :0]
        return self.readout(self.encoder(no_words, lengths=None, tap=None))[0, 0]


class TransformerEncoderDecoder(Transformer, Writer):
    def __init__(self, architecture: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__(architecture, vocabulary)
        self.output_embedding = nn.Embedding(self.boundary + 1, architecture.hidden)
        self.decoder = Tower("decoder", architecture)

    def forward(self, batch: Batch, forced: Tensor | None = None, tap: Tap | None = None) -> Tensor:
        targets = batch.targets.clamp(min=0)
        fed = torch.full_like(batch.lengths, self.boundary)
        if forced is None:
            all_fed = torch.cat([fed[:, None], targets[:, :-1]], dim=1)
            return self._decode(all_fed, self._begin(batch, tap), 0, tap)
        write, logits = self.writing(batch, tap), []
        for step, target in enumerate(targets.unbind(1)):
            logits.append(write(fed, step))
            fed = target.where(forced[step].bool(), logits[-1].argmax(dim=-1))
        return torch.stack(logits, dim=1)

    def writing(self, batch: Batch, tap: Tap | None) -> Writing:
        decoding = self._begin(batch, tap)
        return lambda fed, step: self._decode(fed[:, None], decoding, step, tap)[:, 0]

    def _sites(self) -> Iterator[Site]:
        yield from super()._sites()
        yield from self.decoder.sites()

    def _begin(self, batch: Batch, tap: Tap | None) -> DecoderCache:
        encoded = self.encode(batch, tap)
        source = [each.cross.memory_of(encoded) for each in self.decoder.each_layer() if each.cross]
        places = torch.arange(encoded.shape[1], device=self.device)
        return DecoderCache(source, places < batch.lengths[:, None, None, None])

    def _decode(self, fed: Tensor, decoding: DecoderCache, first: int, tap: Tap | None) -> Tensor:
        return self.readout(self.decoder(self.output_embedding(fed), None, tap, first, decoding))
