"""A run seen as a classifier of whole inputs, for the analyses that put questions to one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from probe.models.adapter.wrapping import Wrapping
from probe.models.architecture import Architecture
from probe.models.interface import Model
from probe.models.sites import Sites
from probe.models.stepping import Stepping
from probe.models.tap import Tap
from probe.recording.trace import Trace
from probe.runs.run import Run
from probe.tasks.base import Example, Splits, Task
from probe.tasks.data import MAX_WORDS_IN_GRAMMAR
from probe.tasks.grammar import Grammar


class Recast(Run):
    """Other answers, with a task and data to match. Its states are still the run's own."""

    def __init__(self, run: Run, model: Model, task: Task, splits: Splits) -> None:
        vars(self).update(vars(run), splits=splits)
        self._run, self._model, self._task = run, model, task

    @property
    def network(self) -> Model:
        return self._model

    @property
    def task(self) -> Task:
        return self._task

    def states(self, *arguments: Any, **keywords: Any) -> Trace:
        return self._run.states(*arguments, **keywords)


class Labelling(Model):
    """A label that is worked out from another model's logits."""

    output = "label"

    def __init__(self, model: Model) -> None:
        self.inner, self.vocabulary, self.closing = model, model.vocabulary, model.closing

    @property
    def module(self) -> nn.Module:
        return self.inner.module

    @property
    def description(self) -> Architecture | Wrapping:
        return self.inner.description

    @property
    def sites(self) -> Sites:
        return self.inner.sites

    def is_whole_state(self, names: Collection[str], at_first_token: bool) -> bool:
        return self.inner.is_whole_state(names, at_first_token)


class LastTag(Labelling):
    def logits(
        self, examples: Sequence[Example], tap: Tap | None = None, forced: Tensor | None = None
    ) -> Tensor:
        return at_last_words(self.inner.logits(examples, tap), examples)

    def stepping(self) -> Stepping:
        return self.inner.stepping()


def at_last_words(logits: Tensor, examples: Sequence[Example]) -> Tensor:
    last = torch.tensor([len(example.input) - 1 for example in examples])
    return logits[torch.arange(len(examples)), last][:, None]


def as_classifier(run: Run) -> Run:
    """A tagger's answer is its last tag. Any other run is left as it is."""
    if run.network.output != "tags":
        return run
    splits = {
        name: [replace(example, target=example.target[-1:]) for example in split]
        for name, split in run.splits.items()
    }
    task = _LastTags(splits) if run.task.writes_sequences else run.task
    return Recast(run, LastTag(run.network), task, splits)


@dataclass(frozen=True)
class _LastTags(Task):
    """Where there is a tag for each word, every prefix is an input with an answer."""

    name: ClassVar = "tags"
    splits: Splits

    def build(self, seed: int) -> tuple[Self, Splits]:
        return self, self.splits

    @cached_property
    def grammar(self) -> Grammar | None:
        inputs = [example.input for split in self.splits.values() for example in split]
        if len({word for tokens in inputs for word in tokens}) > MAX_WORDS_IN_GRAMMAR:
            return None
        return Grammar.inferred(t[:end] for t in inputs for end in range(1, len(t) + 1))
