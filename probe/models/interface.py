"""What a model can do. Analyses see this, and nothing of how a model is made."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from probe.errors import PastContext
from probe.models.adapter.wrapping import Wrapping
from probe.models.architecture import END, Architecture, Output, Vocabulary
from probe.models.sites import Edit, Side, Sites
from probe.models.stepping import PrefixStepping, Stepping
from probe.models.tap import Tap
from probe.tasks.base import Example, Tokens

BATCH_TOKENS = 4096
HALF_PRECISION_TOLERANCE = 0.1
IGNORED = -100
"""The target at padding; `cross_entropy` skips it."""


@dataclass(frozen=True)
class Prediction:
    output: Tokens
    log_probability: float


class Model(ABC):
    """Only the abstract parts are required. Each further offer opens more analyses."""

    vocabulary: Vocabulary
    output: Output
    closing: Tokens = ()
    """Tokens that the model adds to every input, and at which it has states too."""

    # For training and storing it, and not for analyses

    @property
    @abstractmethod
    def module(self) -> nn.Module:
        """What holds the weights."""

    @property
    @abstractmethod
    def description(self) -> Architecture | Wrapping:
        """What a run stores, to make the model again."""

    # Answers

    @abstractmethod
    def logits(
        self, examples: Sequence[Example], tap: Tap | None = None, forced: Tensor | None = None
    ) -> Tensor:
        """[batch, steps, outputs] in one differentiable pass; padded steps mean nothing.

        A label has one step. Tags and next tokens have one for each word. A sequence has one for
        each word of the target and for its end; after each, the decoder is fed the target,
        unless `forced` [steps] says that it is fed its own choice.
        """

    def respond(self, inputs: Sequence[Tokens], tap: Tap | None = None) -> list[Prediction]:
        """The model's own answers to one batch."""
        logits = self.logits([Example(tokens) for tokens in inputs], tap)
        scores, choices = (each.tolist() for each in logits.log_softmax(dim=-1).max(dim=-1))
        predictions = []
        for tokens, own_scores, own_choices in zip(inputs, scores, choices, strict=True):
            steps = self._answering_steps(tokens)
            words = tuple(self.vocabulary.outputs[index] for index in own_choices[steps])
            predictions.append(Prediction(words, sum(own_scores[steps])))
        return predictions

    @torch.no_grad()
    def predict(self, inputs: Sequence[Tokens], edits: Sequence[Edit] = ()) -> list[Prediction]:
        self.check_lengths(inputs)
        # A key is an input's number for the edits, and its words. With none, equal inputs are one.
        keys = list(enumerate(inputs)) if edits else [(0, tokens) for tokens in inputs]
        distinct = sorted(dict.fromkeys(keys), key=lambda key: len(key[1]))
        edits = self.checked(edits, inputs)
        answers: list[Prediction] = []
        numbers = [number for number, _ in distinct]
        for chunk in chunks([Example(tokens) for _, tokens in distinct]):
            done = len(answers)
            tap = Tap(numbers[done : done + len(chunk)], edits) if edits else None
            answers += self.respond([example.input for example in chunk], tap)
        answer = dict(zip(distinct, answers, strict=True))
        return [answer[key] for key in keys]

    def outputs(self, inputs: Sequence[Tokens], edits: Sequence[Edit] = ()) -> list[Tokens]:
        return [prediction.output for prediction in self.predict(inputs, edits)]

    @torch.no_grad()
    def own_logits(
        self, inputs: Sequence[Tokens], edits: Sequence[Edit] = ()
    ) -> np.ndarray | list[np.ndarray]:
        """Each input's logits without padding, where a decoder is fed what it writes itself."""
        self.check_lengths(inputs)
        written = self.outputs(inputs, edits) if self.ending else [()] * len(inputs)
        examples = [Example(*pair) for pair in zip(inputs, written, strict=True)]
        edits = self.checked(edits, inputs)
        found: list[np.ndarray] = []
        for chunk in chunks(examples):
            tap = Tap(range(len(found), len(found) + len(chunk)), edits) if edits else None
            for example, logits in zip(chunk, self.logits(chunk, tap).cpu().numpy(), strict=True):
                found.append(logits[: self.most_steps(example)])
        if self.output == "label":
            return np.array(found, np.float32).reshape(len(found), len(self.vocabulary.outputs))
        return found

    @torch.no_grad()
    def target_log_probabilities(self, examples: Sequence[Example], forced: bool = True) -> Tensor:
        """Of each example's whole target, as [examples]."""
        totals = [torch.empty(0)]
        for chunk in chunks(examples):
            targets = torch.from_numpy(self.target_ids(chunk)).to(self.device)
            logits = self.logits(chunk, forced=None if forced else torch.zeros_like(targets[0]))
            losses = nn.functional.cross_entropy(logits.transpose(1, 2), targets, reduction="none")
            totals.append(-losses.sum(dim=1).cpu())
        return torch.cat(totals)

    def first_logits(self) -> Tensor | None:
        """A language model's logits for the first word, if it has a start token to read."""
        return None

    @property
    def end_token(self) -> str | None:
        """The output with which a language model says that a string may end."""
        return None

    # Sites

    @property
    def sites(self) -> Sites:
        return Sites()

    def is_whole_state(self, names: Collection[str], at_first_token: bool) -> bool:
        """Whether it is certain that the tokens so far reach the answer only through these."""
        return False

    def readout_directions(self) -> np.ndarray | None:
        """[outputs, units], if the answer is known to be linear in the top layer's last state."""
        return None

    def columns_of(self, attention: str, words: int) -> int:
        """Over how many places that site spreads its weights, with any tokens that are added."""
        return words + len(self.closing)

    # Steps

    def stepping(self) -> Stepping:
        """For a model whose output is no sequence. What is read is its last step's logits."""
        words = self.vocabulary.inputs

        def answer(ids: Tensor) -> Tensor:
            inputs = [Example(tuple(words[index] for index in row)) for row in ids.tolist()]
            return self.logits(inputs)[:, -1:]

        return PrefixStepping(answer, len(self.vocabulary.outputs), self.context)

    # What follows from the above

    @property
    def device(self) -> torch.device:
        weights = (*self.module.parameters(), *self.module.buffers())
        return weights[0].device if weights else torch.device("cpu")

    @property
    def context(self) -> int | None:
        """The most words that an input may have."""
        return self.vocabulary.longest_input

    @property
    def is_finite(self) -> bool:
        return all(weight.isfinite().all() for weight in self.module.parameters())

    @property
    def ending(self) -> Tokens:
        """What the model writes after the last word of an output."""
        return (END,) if self.output == "sequence" else ()

    @cached_property
    def input_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.vocabulary.inputs)}

    @cached_property
    def output_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.vocabulary.outputs)}

    def target_ids(self, examples: Sequence[Example]) -> np.ndarray:
        """[batch, steps], in line with `logits`. The end of a sequence is the last output."""
        end = [len(self.output_ids)] if self.ending else []
        rows = [[self.output_ids[word] for word in each.target] + end for each in examples]
        if self.output in ("tags", "next-token"):  # a shorter target is that of the last words
            gaps = (len(each.input) - len(each.target) for each in examples)
            rows = [[IGNORED] * gap + row for gap, row in zip(gaps, rows, strict=True)]
        return padded(rows, IGNORED)

    def with_room_for(self, examples: Sequence[Example]) -> Self:
        """The same model, but not cut off before it could have written each target and an end."""
        needed = 1 + max(len(example.target) for example in examples)
        limit = self.vocabulary.longest_output
        if not limit or limit >= needed:
            return self
        roomier = copy.copy(self)
        roomier.vocabulary = replace(self.vocabulary, longest_output=needed)
        return roomier

    def most_steps(self, example: Example) -> int:
        """Past so many, the steps of its logits are padding."""
        return len(example.target + self.ending if self.ending else example.input)

    def close(self, first: Tensor, second: Tensor, tolerance: float = 1e-3) -> bool:
        """Whether two of its results differ by no more than its rounding could make them."""
        halves = (torch.float16, torch.bfloat16)
        if any(weight.dtype in halves for weight in self.module.parameters()):
            tolerance = HALF_PRECISION_TOLERANCE
        if first.shape != second.shape:
            return False
        return first.cpu().allclose(second.cpu(), rtol=tolerance, atol=tolerance)

    def takes(self, tokens: Tokens) -> bool:
        return self.context is None or len(tokens) <= self.context

    def check_lengths(self, inputs: Sequence[Tokens]) -> None:
        if self.context is not None and not all(map(self.takes, inputs)):
            raise PastContext(max(map(len, inputs)), self.context)

    def checked(self, edits: Sequence[Edit], inputs: Sequence[Tokens]) -> list[Edit]:
        if not edits:
            return []
        lengths: dict[Side, list[int]] = {
            "encoder": [len(tokens) + len(self.closing) for tokens in inputs],
            "decoder": [self.vocabulary.longest_output or 0] * len(inputs),
        }
        return [edit.checked(self.sites, lengths) for edit in edits]

    def _answering_steps(self, tokens: Tokens) -> slice:
        if self.output == "next-token":
            return slice(len(tokens) - 1, len(tokens))
        return slice(len(tokens) if self.output == "tags" else 1)


def padded(rows: Sequence[Sequence[int]], padding: int) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([[*row, *[padding] * (width - len(row))] for row in rows], np.int64)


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


def is_right(output: Tokens, target: Tokens, kind: Output) -> bool:
    """A tagger whose target is one label is judged by its last tag."""
    return (output[-1:] if kind == "tags" and len(target) == 1 else output) == target


def count_right(model: Model, examples: Sequence[Example]) -> int:
    outputs = model.outputs([example.input for example in examples])
    pairs = zip(outputs, examples, strict=True)
    return sum(is_right(output, example.target, model.output) for output, example in pairs)
