"""A user's module as a model that gives a label, tags or the next token."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from probe.models.adapter.calling import CONTRACT, BadForward, as_logits, call
from probe.models.adapter.confirming import confirmed, most_rows
from probe.models.adapter.copies import untrained_copy
from probe.models.adapter.discovery import discover
from probe.models.adapter.hooks import Outlet, tapped
from probe.models.adapter.own_steps import OwnSteps
from probe.models.adapter.trials import Trials
from probe.models.adapter.wrapping import Functions, Wrapping
from probe.models.architecture import Vocabulary
from probe.models.interface import Model
from probe.models.sites import Side, Sites
from probe.models.stepping import PrefixStepping, Stepping
from probe.models.tap import Tap
from probe.tasks.base import Example, Tokens

FEW_ROWS, FEW_WORDS = 4, 12


class Wrapped(Model):
    """Rows of one length go to the module together, so it never sees padding.

    Here "words" are numbered as in the vocabulary, and "ids" as the module has them.
    """

    def __init__(
        self, module: nn.Module, wrapping: Wrapping, vocabulary: Vocabulary, functions: Functions
    ) -> None:
        self._module, self.wrapping, self.functions = module, wrapping, functions
        self.vocabulary, self.output = vocabulary, wrapping.output

    @property
    def module(self) -> nn.Module:
        return self._module

    @property
    def description(self) -> Wrapping:
        return self.wrapping

    def untrained(self, seed: int) -> Self:
        twin = untrained_copy(self.module, seed).to(self.device)
        return type(self)(twin, self.wrapping, self.vocabulary, self.functions)

    def logits(
        self, examples: Sequence[Example], tap: Tap | None = None, forced: Tensor | None = None
    ) -> Tensor:
        parts, order = [], []
        for rows, words in self.by_length(examples, tap):
            own_tap = tap.for_rows(rows) if tap else None
            parts.append(self._of_one_length(words, [examples[r] for r in rows], own_tap, forced))
            order += rows
        steps = max(part.shape[1] for part in parts)
        whole = torch.cat([functional.pad(p, (0, 0, 0, steps - p.shape[1])) for p in parts])
        return whole[torch.tensor(order).argsort()]

    def first_logits(self) -> Tensor | None:
        if self.output != "next-token" or self.wrapping.bos is None:
            return None
        return self.passed(torch.zeros(1, 0, dtype=torch.long))[0, 0]

    @property
    def end_token(self) -> str | None:
        if self.output != "next-token" or self.wrapping.eos is None:
            return None
        return self.vocabulary.outputs[self.wrapping.eos]

    @cached_property
    def sites(self) -> Sites:
        return Sites.of(site for outlet in self.outlets for site in outlet.sites)

    def columns_of(self, attention: str, words: int) -> int:
        (columns,) = (o.columns for o in self.outlets if o.columns and o.sites[0].name == attention)
        return words + columns.added

    def stepping(self) -> Stepping:
        if self.functions.step:
            return OwnSteps(self.module, self.functions.step, self.wrapping, self.device)
        at_once = self.answers_every_prefix

        def answer(words: Tensor) -> Tensor:
            logits, length = self.passed(words), words.shape[1]
            if at_once:
                return logits[:, -length:]
            if self.output != "label":
                logits = self._at_words(logits, length)
            return logits[:, -1:]

        return PrefixStepping(answer, len(self.vocabulary.outputs), self.context, at_once)

    # The rest is for the adapter and its checks.

    @cached_property
    def outlets(self) -> list[Outlet]:
        """Found on the untrained twin, in which no unit is saturated or dead."""
        twin = self.untrained(seed=0)
        trials = Trials(twin.module, twin.trial, self.wrapping.task_words, self.context)
        return confirmed(discover(trials, self.wrapping.sites), twin)

    @cached_property
    def rows_in_a_trace(self) -> int:
        """The most that keep their places. A sort by length may shuffle only a large batch."""
        return most_rows(self.outlets, self.untrained(seed=0))

    @cached_property
    @torch.no_grad()
    def answers_every_prefix(self) -> bool:
        """Whether each step of one pass is what the words up to it would get by themselves."""
        if self.ids_after:
            return False
        words = self.some_words()
        for model in (self, self.untrained(seed=0)):
            whole = model.passed(words)[:, -words.shape[1] :]
            if whole.shape[1] != words.shape[1]:
                return False
            alone = [model.passed(words[:, : end + 1])[:, -1] for end in range(words.shape[1])]
            if not self.close(whole, torch.stack(alone, dim=1)):
                return False
        return True

    @property
    def ids_before(self) -> list[int]:
        return [] if self.wrapping.bos is None else [self.wrapping.bos]

    @property
    def ids_after(self) -> list[int]:
        only_predicted = self.output == "next-token"
        return [] if self.wrapping.eos is None or only_predicted else [self.wrapping.eos]

    def ids_of(self, words: Tensor) -> Tensor:
        before, after = (
            torch.tensor(ids, dtype=torch.long).expand(len(words), -1)
            for ids in (self.ids_before, self.ids_after)
        )
        ids = torch.tensor(self.wrapping.input_ids)[words.cpu()]
        return torch.cat([before, ids, after], dim=1).to(self.device)

    def trial(self, words: Tensor, written: int = 2, tap: Tap | None = None) -> Tensor:
        """What the module returns, as it returns it. Only a decoder is given anything written."""
        with self.tapping(tap, len(words), {"encoder": words.shape[1]}):
            return call(self.functions.forward, self.module, self.ids_of(words))

    def passed(self, words: Tensor, tap: Tap | None = None) -> Tensor:
        """[rows, steps, outputs], with all the steps that the module gives."""
        returned = self.trial(words, tap=tap)
        return self.as_outputs(returned if returned.dim() == 3 else returned[:, None])

    def as_outputs(self, returned: Tensor) -> Tensor:
        logits, columns = as_logits(returned, self.wrapping.probabilities), self.wrapping.output_ids
        if logits.shape[-1] != len(columns):
            raise BadForward(
                f"The model's forward returned the shape {list(returned.shape)}, where there are "
                f"{len(columns)} classes. {CONTRACT}"
            )
        return logits if columns == sorted(columns) else logits[..., columns]

    def tapping(
        self, tap: Tap | None, rows: int, lengths: dict[Side, int]
    ) -> AbstractContextManager[None]:
        return tapped(self.module, self.outlets, tap, rows, lengths) if tap else nullcontext()

    def by_length(
        self, examples: Sequence[Example], tap: Tap | None
    ) -> list[tuple[list[int], Tensor]]:
        """Batches of rows of one length, and their words as [rows, steps]."""
        self.check_lengths([example.input for example in examples])
        groups = defaultdict(list)
        for row, example in enumerate(examples):
            groups[len(example.input)].append(row)
        numbered = [[self.input_ids[word] for word in example.input] for example in examples]
        most = self.rows_in_a_trace if tap else len(examples)
        batches = [
            rows[at : at + most] for rows in groups.values() for at in range(0, len(rows), most)
        ]
        return [(rows, torch.tensor([numbered[row] for row in rows])) for rows in batches]

    def some_words(self, rows: int = FEW_ROWS, length: int = FEW_WORDS, seed: int = 0) -> Tensor:
        shape = rows, min(length, self.context or length)
        generator = torch.Generator().manual_seed(seed)
        return torch.randint(self.wrapping.task_words, shape, generator=generator)

    def spelt(self, words: Tensor) -> Tokens:
        return tuple(self.vocabulary.inputs[word] for word in words.tolist())

    @torch.no_grad()
    def fingerprint(self) -> list[float]:
        length = min(FEW_WORDS, self.context or FEW_WORDS)
        places = torch.arange(FEW_ROWS * length).view(FEW_ROWS, length)
        words = places**3 // 7 % self.wrapping.task_words  # irregular, and from no generator
        returned = self.trial(words)
        if returned.dim() == 3:  # the last step alone would not show a lost causal mask
            returned = returned[:, [0, returned.shape[1] // 2, -1]]
        return returned[..., :FEW_WORDS].nan_to_num().flatten().tolist()

    def has_its_fingerprint(self) -> bool:
        stored = self.wrapping.fingerprint
        if not stored:
            return True
        return self.close(torch.tensor(self.fingerprint()), torch.tensor(stored), tolerance=0.01)

    def _of_one_length(
        self, words: Tensor, examples: Sequence[Example], tap: Tap | None, forced: Tensor | None
    ) -> Tensor:
        logits = self.passed(words, tap)
        return logits[:, -1:] if self.output == "label" else self._at_words(logits, words.shape[1])

    def _at_words(self, logits: Tensor, length: int) -> Tensor:
        before = len(self.ids_before)
        if logits.shape[1] == before + length + len(self.ids_after):
            return logits[:, before : before + length]
        if self.output == "tags" and logits.shape[1] == length:
            return logits
        raise BadForward(
            f'With output="{self.output}", forward must return logits of [batch, steps, classes] '
            f"with a step for each id, but for {length} words it returned {logits.shape[1]}."
        )
