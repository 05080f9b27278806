"""Give a machine's output for a string: any machine in a file, or a built-in formal language."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np

from probe.automata.moore import Moore
from probe.automata.sampling import sample
from probe.errors import ProbeError, unknown
from probe.files import StrPath, user_path
from probe.formats.limits import MAX_EXAMPLES, MAX_LENGTH
from probe.formats.machine import holds_a_machine, read_machine
from probe.formats.transitions import ACCEPT, KINDS, REJECT, MachineKind
from probe.hashes import digest
from probe.settings import option
from probe.tasks.base import Example, Splits, Task, Tokens, Variables, for_every_token
from probe.tasks.chance import one_of, shuffled, split_generator
from probe.tasks.formal.catalogue import spelling_of
from probe.tasks.formal.classic import COUNTERS, TOMITA, classic_spelled
from probe.tasks.formal.drawing import in_turn
from probe.tasks.formal.regular import machine_variables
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
            return self._with_machine_in(path)
        if (name := classic_spelled(self.file)) is None:
            if spelling_of(self.file):
                raise ProbeError(f"Use `probe train language {self.file}`.")
            raise unknown("file or language", self.file, [*TOMITA, *COUNTERS])
        definition = TOMITA.get(name)
        inputs = list((definition or COUNTERS[name].bounded(2)).moves)
        return replace(
            self, file=name, inputs=inputs, classes=[REJECT, ACCEPT], definition=definition
        )

    def build(self, seed: int) -> tuple[Self, Splits]:
        task, rng = self.loaded(), split_generator(seed)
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
        candidates = self._essential(complexity) + in_turn([*distinct, shuffled(misses, rng)])
        labelled = ((tokens, machine.answer(tokens)) for tokens in candidates)
        examples = {tokens: Example(tokens, (answer,)) for tokens, answer in labelled if answer}
        return list(examples.values())[:count]

    def variables(self, tokens: Tokens) -> Variables:
        own = machine_variables(self._labeller(len(tokens)), tokens)
        if self.definition is None:  # the labeller's states are none of the language's
            depths = COUNTERS[self.file].depths(tokens)
            own = {"answer": own["answer"], "count": list(map(str, depths))}
        return for_every_token(own, tokens) | super().variables(tokens)

    @property
    def state_variable(self) -> str:
        return "state" if self.definition else "count"

    def alternatives(self, tokens: Tokens, position: int) -> Sequence[str]:
        return [other for other in self.inputs if other != tokens[position]]

    def _with_machine_in(self, path: Path) -> Self:
        read = read_machine(path, cast(MachineKind | None, self.kind))
        inputs = list(dict.fromkeys(map(_token, read.inputs)))
        if len(inputs) < len(read.inputs):
            raise ProbeError(f"{path} has inputs that differ only by a space or an underscore.")
        classes = sorted(set(map(_token, read.outputs)))
        definition = _in_tokens(read.machine).minimised()
        return replace(self, inputs=inputs, classes=classes, definition=definition)

    @cached_property
    def _longest(self) -> int:
        if self.definition is None:
            return self.max_length or 30
        return self.max_length or min(MAX_LENGTH, max(15, 2 * self.definition.depth))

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
        edited = list(tokens)
        place = rng.integers(len(tokens))
        del edited[place]
        if rng.random() >= 0.5:
            place = rng.integers(len(tokens))
        edited.insert(place, one_of(self.inputs, rng))
        return tuple(edited)


def names_a_machine(file: StrPath) -> bool:
    """Whether this is a built-in language or a machine's file, rather than a file of examples."""
    path = user_path(file)
    return holds_a_machine(path) or (classic_spelled(str(file)) is not None and not path.exists())


def _in_tokens(machine: Moore) -> Moore:
    """An input or output is one token, even if the file has two words."""
    return Moore(
        [{_token(move): target for move, target in row.items()} for row in machine.transitions],
        [output and _token(output) for output in machine.outputs],
    )


def _token(label: str) -> str:
    return label.replace(" ", "_")
