"""Give a machine's output for a string: any machine in a file, or a built-in formal language."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np

from probe.automata.moore import Moore
from probe.automata.sampling import sample
from probe.errors import ProbeError, unknown
from probe.files import StrPath, user_path
from probe.formats.limits import MAX_LENGTH
from probe.formats.machine import holds_a_machine, read_machine
from probe.formats.transitions import ACCEPT, KINDS, REJECT, MachineKind
from probe.hashes import digest
from probe.settings import option
from probe.tasks.base import MAX_EXAMPLES, Example, Splits, Task, Tokens, Variables
from probe.tasks.formal.catalogue import spelling_of
from probe.tasks.formal.classic import COUNTERS, TOMITA, built_in
from probe.tasks.grammar import Grammar
from probe.tasks.splitting import evened, refuse_too_much, split_by_class


@dataclass(frozen=True)
class Automaton(Task):
    """Give the output of a DFA, Moore or Mealy machine, or of a built-in language."""

    name: ClassVar = "automaton"
    defaults: ClassVar = {"hidden": 64}

    file: str = option(
        "", "A DOT or AT&T file, tomita-1 to tomita-7, anbn or dyck-1.", positional=True
    )
    max_length: int | None = option(
        None,
        "Longest input, if not 15 (30 for anbn and dyck-1, more for a deep machine).",
        minimum=1,
        maximum=MAX_LENGTH,
    )
    examples: int = option(4000, "About how many inputs to draw.", minimum=20, maximum=MAX_EXAMPLES)
    inputs: Sequence[str] = field(default=(), repr=False)
    classes: Sequence[str] = field(default=(), repr=False)
    definition: Moore | None = field(default=None, repr=False)
    """None for a language that no finite machine decides."""
    kind: str | None = option(
        None, "What the file holds, if it can be read in two ways.", choices=tuple(KINDS)
    )

    def loaded(self) -> Self:
        if self.inputs:
            return self
        path = user_path(self.file)
        if path.is_file():
            machine, inputs, outputs, *_ = read_machine(path, cast(MachineKind | None, self.kind))
            definition = Moore(  # an input or output is one token, even if the file has two words
                [{_token(move): to for move, to in row.items()} for row in machine.transitions],
                [output and _token(output) for output in machine.outputs],
            )
            tokens = list(dict.fromkeys(map(_token, inputs)))
            if len(tokens) < len(inputs):
                raise ProbeError(f"{path} has inputs that differ only by a space or an underscore.")
            classes = sorted(set(map(_token, outputs)))
            return replace(self, inputs=tokens, classes=classes, definition=definition.minimised())
        if (name := built_in(self.file)) is None:
            if spelling_of(self.file):
                raise ProbeError(f"Use `probe train language {self.file}`.")
            raise unknown("file or language", self.file, [*TOMITA, *COUNTERS])
        inputs = list((TOMITA.get(name) or COUNTERS[name].bounded(2)).moves)
        return replace(
            self, file=name, inputs=inputs, classes=[REJECT, ACCEPT], definition=TOMITA.get(name)
        )

    def build(self, seed: int) -> tuple[Self, Splits]:
        task, rng = self.loaded(), np.random.default_rng([seed, 1])
        longest = task._longest
        refuse_too_much(self.examples, longest)
        count = math.ceil(self.examples / longest)
        drawn = [each for length in range(longest) for each in task.sample(length + 1, count, rng)]
        if not drawn:
            raise ProbeError(
                f"No input of up to {longest} tokens has an output. Raise --max-length."
            )
        splits = split_by_class(drawn, rng)
        # There are few short inputs, and without them parity and its kin give no gradient.
        splits["train"] = evened(splits["train"], lambda example: len(example.input))
        return task, {name: evened(split, lambda e: e.target) for name, split in splits.items()}

    def identity(self) -> dict[str, Any]:
        content = self.definition and [self.definition.transitions, self.definition.outputs]
        settings = super().identity()
        del settings["kind"]  # the digest tells two readings apart
        return settings | {"file": Path(self.file).name, "digest": digest(content)}

    @property
    def label(self) -> str:
        return Path(self.file).stem

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar.of(self.definition) if self.definition else Grammar.free(self.inputs)

    @property
    def machine(self) -> Moore | None:
        return self.definition

    def answer(self, tokens: Tokens) -> Tokens:
        output = self._labeller(len(tokens)).answer(tokens)
        return () if output is None else (output,)

    def sample(self, complexity: int, count: int, rng: np.random.Generator) -> list[Example]:
        """Each class as often as the others, as far as it has inputs, and near misses of them."""
        machine = self._labeller(complexity)
        drawn = [sample(machine, complexity, count, rng, [answer]) for answer in machine.answers]
        distinct = [list(dict.fromkeys(inputs)) for inputs in drawn]
        misses = [
            self._near_miss(tokens, rng) for inputs in drawn for tokens in inputs[: count // 4]
        ]
        misses = [misses[index] for index in rng.permutation(len(misses))]
        in_turn = [each for turn in zip_longest(*distinct, misses) for each in turn if each]
        labelled = ((each, machine.answer(each)) for each in self._essential(complexity) + in_turn)
        examples = {tokens: Example(tokens, (answer,)) for tokens, answer in labelled if answer}
        return list(examples.values())[:count]

    def variables(self, tokens: Tokens) -> Variables:
        machine = self._labeller(len(tokens))
        path = machine.path(tokens)
        own = {"answer": [machine.outputs[state] or "" for state in path]}
        if self.definition:
            own["state"] = [f"s{state}" for state in path]
        else:
            own["count"] = [str(c[0]) if c else "" for c in COUNTERS[self.file].counts(tokens)]
        padded = {name: values + [""] * (len(tokens) - len(path)) for name, values in own.items()}
        return padded | super().variables(tokens)

    @property
    def state_variable(self) -> str:
        return "state" if self.definition else "count"

    def alternatives(self, tokens: Tokens, position: int) -> Sequence[str]:
        return [other for other in self.inputs if other != tokens[position]]

    @cached_property
    def _longest(self) -> int:
        if self.definition is None:
            return self.max_length or 30
        depth = max(map(len, self.definition.shortest_inputs().values()))
        return self.max_length or min(MAX_LENGTH, max(15, 2 * depth))

    def _labeller(self, length: int) -> Moore:
        return self.definition or COUNTERS[self.file].bounded(length)

    def _essential(self, length: int) -> list[Tokens]:
        """Without every aⁱbʲ, networks learn to count modulo 4 or 5."""
        if self.definition:
            return []
        opening, closing = self.inputs
        counts = sorted(range(length + 1), key=lambda i: abs(2 * i - length))
        return [(opening,) * i + (closing,) * (length - i) for i in counts]

    def _near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        """Take one token out, and put any one in anywhere; half the time in the same place."""
        edited, place = list(tokens), rng.integers(len(tokens))
        del edited[place]
        place = place if rng.random() < 0.5 else rng.integers(len(tokens))
        edited.insert(place, self.inputs[int(rng.integers(len(self.inputs)))])
        return tuple(edited)


def names_a_machine(file: StrPath) -> bool:
    """Whether this is a built-in language or a machine's file, rather than a file of examples."""
    path = user_path(file)
    return holds_a_machine(path) or (built_in(str(file)) is not None and not path.exists())


def _token(label: str) -> str:
    return label.replace(" ", "_")
