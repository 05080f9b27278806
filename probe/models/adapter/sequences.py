"""A user's encoder-decoder as a model."""

from collections.abc import Sequence

import torch
from torch import Tensor

from probe.errors import ProbeError
from probe.models.adapter.calling import SEQUENCE_CONTRACT, BadForward, call
from probe.models.adapter.wrapped import Wrapped
from probe.models.interface import Prediction
from probe.models.sites import Side
from probe.models.tap import Tap
from probe.tasks.base import Example, Tokens


class WrappedSequences(Wrapped):
    """Its `bos` and `eos` are the decoder's. Written words are numbered as the outputs are."""

    @property
    def ids_before(self) -> list[int]:
        return []

    @property
    def ids_after(self) -> list[int]:
        return []

    def respond(self, inputs: Sequence[Tokens], tap: Tap | None = None) -> list[Prediction]:
        predictions = {}
        for rows, words in self.by_length([Example(tokens) for tokens in inputs], tap):
            own_tap = tap.for_rows(rows) if tap else None
            written = self._written(words, own_tap)
            scores = self.decoded(words, written[:, :-1], own_tap).log_softmax(dim=-1).cpu()
            chosen = scores.gather(2, written[..., None])[..., 0]
            for row, outputs, own_scores in zip(rows, written.tolist(), chosen, strict=True):
                length = [*outputs, self._end].index(self._end)
                output = tuple(self.vocabulary.outputs[index] for index in outputs[:length])
                predictions[row] = Prediction(output, float(own_scores[: length + 1].sum()))
        return [predictions[row] for row in range(len(inputs))]

    def trial(self, words: Tensor, written: int = 2, tap: Tap | None = None) -> Tensor:
        outputs = torch.arange(written - 1).expand(len(words), -1) % max(1, self._end)
        return self._called(words, outputs, tap)

    def decoded(self, words: Tensor, outputs: Tensor, tap: Tap | None = None) -> Tensor:
        """The logits after the start token and after each of `outputs`."""
        return self.as_outputs(self._called(words, outputs, tap))

    @property
    def _end(self) -> int:
        return len(self.vocabulary.outputs)

    def _called(self, words: Tensor, outputs: Tensor, tap: Tap | None) -> Tensor:
        start = torch.full((len(words), 1), self.wrapping.bos or 0)
        ids = torch.tensor(self.wrapping.output_ids, dtype=torch.long)[outputs]
        written = torch.cat([start, ids], dim=1).to(self.device)
        lengths: dict[Side, int] = {"encoder": words.shape[1], "decoder": written.shape[1]}
        with self.tapping(tap, len(words), lengths):
            logits = call(self.functions.forward, self.module, self.ids_of(words), written)
        if logits.dim() != 3 or logits.shape[1] != written.shape[1]:
            raise BadForward(
                f"The model's forward returned the shape {list(logits.shape)} where "
                f"{list(written.shape)} was written. {SEQUENCE_CONTRACT}"
            )
        return logits

    def _of_one_length(
        self, words: Tensor, examples: Sequence[Example], tap: Tap | None, forced: Tensor | None
    ) -> Tensor:
        # What is fed after an example's end reaches no step that counts.
        fed = torch.from_numpy(self.target_ids(examples))[:, :-1].clamp(min=0)
        for step in range(fed.shape[1]):
            if forced is not None and not forced[step]:
                fed[:, step] = self._next(words, fed[:, :step], tap)
        return self.decoded(words, fed, tap)

    def _written(self, words: Tensor, tap: Tap | None) -> Tensor:
        """[rows, steps], as far as every row's end or the limit."""
        if self.functions.generate is None:
            return self._greedy(words, tap)
        generated = self._generated(words)
        if not (tap and tap.has_edits):
            return generated
        if not self._greedy(words, None).equal(generated):
            raise ProbeError(
                "An edit can only be followed through greedy decoding, and `generate` writes "
                "something else. Wrap the model without it."
            )
        return self._greedy(words, tap)

    def _greedy(self, words: Tensor, tap: Tap | None) -> Tensor:
        written = torch.zeros(len(words), 0, dtype=torch.long)
        ended = torch.zeros(len(words), dtype=torch.bool)
        while not ended.all() and written.shape[1] < (self.vocabulary.longest_output or 1):
            chosen = self._next(words, written, tap).masked_fill(ended, self._end)
            written = torch.cat([written, chosen[:, None]], dim=1)
            ended = chosen == self._end
        return written

    @torch.no_grad()
    def _next(self, words: Tensor, written: Tensor, tap: Tap | None) -> Tensor:
        editing = tap.only_editing() if tap and tap.has_edits else None
        return self.decoded(words, written, editing)[:, -1].argmax(dim=-1).cpu()

    def _generated(self, words: Tensor) -> Tensor:
        assert self.functions.generate is not None
        number = {id_: index for index, id_ in enumerate(self.wrapping.output_ids)}
        try:
            returned = self.functions.generate(self.module, self.ids_of(words))
            rows = [[int(id_) for id_ in row] for row in returned]
            rows = [row[1:] if row[:1] == [self.wrapping.bos] else row for row in rows]
            rows = [row[: [*row, self.wrapping.eos].index(self.wrapping.eos)] for row in rows]
            outputs = [[number[id_] for id_ in row] for _, row in zip(words, rows, strict=True)]
        except Exception as error:  # the user's own code
            raise BadForward(
                f"generate failed: {type(error).__name__}: {error}. generate(model, ids) returns "
                "the ids of the classes that are written, with a row for each input."
            ) from error
        steps = min(1 + max(map(len, outputs)), self.vocabulary.longest_output or 1)
        return torch.tensor([(row + [self._end] * steps)[:steps] for row in outputs])
