"""The label that a language model gives a string."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from probe.analysis.fsa.next_token.language import (
    ALLOWED,
    COMPLETE,
    INCOMPLETE,
    RULED_OUT,
    PrefixLanguage,
    prefix_machine,
)
from probe.analysis.tools.classifying import Labelling, Recast, at_last_words
from probe.models.interface import Model, padded
from probe.models.stepping import PrefixStepping, Stepping
from probe.models.surprisal import expectations
from probe.models.tap import Tap
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens

SURE = 50.0
"""A margin beyond any that matters, in nats."""


def as_acceptor(run: Run, probability: float) -> Run:
    first_words = {example.input[0] for split in run.splits.values() for example in split}
    model = Acceptor(run.network, run.words, probability, first_words)
    whole = COMPLETE if model.can_end else ALLOWED
    splits = {name: [replace(e, target=(whole,)) for e in s] for name, s in run.splits.items()}
    task = PrefixLanguage(tuple(run.words), prefix_machine(run.task, run.words, model.can_end))
    return Recast(run, model, task, splits)


class Acceptor(Labelling):
    """Its logits are margins: by how much the least likely token clears the threshold, in nats.

    A model with no start token cannot judge a first word, so the `first_words` are allowed.
    """

    def __init__(
        self, model: Model, words: Sequence[str], probability: float, first_words: set[str]
    ) -> None:
        super().__init__(model)
        self.can_end = model.end_token is not None
        classes = [RULED_OUT, INCOMPLETE, COMPLETE] if self.can_end else [RULED_OUT, ALLOWED]
        self.vocabulary = replace(model.vocabulary, inputs=list(words), outputs=classes)
        end = [] if model.end_token is None else [model.end_token]
        self._columns = [model.output_ids[token] for token in (*words, *end)]
        self._level = float(np.log(probability))
        self._first = torch.tensor([SURE if t in first_words else -SURE for t in (*words, *end)])

    def margins(self, inputs: Sequence[Tokens]) -> Tensor:
        """[batch, 1 + steps, words and any end]: before any word, and after each."""
        margins = expectations(self.inner, inputs, self._columns) - self._level
        return margins.where(~margins.isnan(), self._first).clamp(-SURE, SURE)

    def logits(
        self, examples: Sequence[Example], tap: Tap | None = None, forced: Tensor | None = None
    ) -> Tensor:
        numbered = padded([[self.input_ids[word] for word in e.input] for e in examples], 0)
        margins = self.margins([example.input for example in examples])
        return at_last_words(self._along(torch.from_numpy(numbered), margins), examples)

    def stepping(self) -> Stepping:
        if (own := self.inner.stepping()).has_vectors:
            return _Running(self, own)
        words = self.vocabulary.inputs

        def answer(ids: Tensor) -> Tensor:
            inputs = [tuple(words[index] for index in row) for row in ids.tolist()]
            return self._along(ids, self.margins(inputs))

        return PrefixStepping(answer, len(self.vocabulary.outputs), self.context, True)

    def labelled(self, least: Tensor, ending: Tensor) -> Tensor:
        """Logits, from the least margin so far and that of ending here."""
        if not self.can_end:
            return torch.stack([-least, least], dim=-1)
        return torch.stack([-least, least.minimum(-ending), least.minimum(ending)], dim=-1)

    def margins_of(self, logits: Tensor) -> Tensor:
        return (logits.log_softmax(dim=-1)[..., self._columns] - self._level).clamp(-SURE, SURE)

    def _along(self, ids: Tensor, margins: Tensor) -> Tensor:
        least = margins[:, :-1].gather(2, ids[..., None])[..., 0].cummin(dim=1).values
        return self.labelled(least, margins[:, 1:, -1])


class _Running(Stepping):
    """A row is the model's own state, the margin of each next token, and the least so far."""

    def __init__(self, acceptor: Acceptor, own: Stepping) -> None:
        self._acceptor, self._own = acceptor, own
        start, words = own.start(), acceptor.vocabulary.inputs
        first = acceptor.margins([(words[0],)])[:, 0].to(start)
        self._start = torch.cat([start, first, start.new_full((1, 1), SURE)], dim=1)
        self._widths = [start.shape[1], first.shape[1], 1]
        self._ids = torch.tensor([acceptor.inner.input_ids[w] for w in words], device=start.device)

    def start(self, count: int = 1) -> Tensor:
        return self._start.repeat(count, 1)

    def step(self, states: Tensor, ids: Tensor) -> Tensor:
        own, margins, least = states.split(self._widths, dim=1)
        own = self._own.step(own, self._ids[ids])
        least = least.minimum(margins.gather(1, ids[:, None]))
        return torch.cat([own, self._acceptor.margins_of(self._own.read(own)), least], dim=1)

    def read(self, states: Tensor) -> Tensor:
        _, margins, least = states.split(self._widths, dim=1)
        return self._acceptor.labelled(least[:, 0], margins[:, -1])
