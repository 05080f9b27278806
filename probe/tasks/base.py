"""What every task gives, and what it may give besides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any, ClassVar, Self

import numpy as np

from probe.automata.moore import Moore
from probe.formats.transitions import REJECT
from probe.schema import structured
from probe.settings import Settings
from probe.tasks.grammar import Grammar
from probe.tasks.offers import Analogy, Binding, Junction, Mistake
from probe.tasks.offers import Tokens as Tokens
from probe.tasks.splicing import between_moves

Variables = dict[str, list[str]]
"""A value for each token, by variable. The empty string means that there is none yet."""

USUAL_SPLITS = ("train", "dev", "test")
INFERRED_GRAMMAR = "_inferred_grammar"


@dataclass(frozen=True)
class Example:
    """An input and its target, each a tuple of tokens. `columns` are variables, as text."""

    input: Tokens
    target: Tokens = ()
    """One token for a classifier, and none if the answer is not known."""
    split: str = field(default="", compare=False)
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def text(self) -> str:
        return " ".join(self.input)


Splits = dict[str, list[Example]]
History = Sequence[Mapping[str, float]]


@dataclass(frozen=True)
class Task(Settings, ABC):
    """A frozen description of what is learned.

    Only `build` is required. The other methods say what else is known about the language,
    and each one that a task overrides opens more analyses to it.

    A subclass is a frozen dataclass. Its settings are declared with `probe.option`, and what
    `build` draws is kept in fields with `repr=False`.
    """

    name: ClassVar[str]
    """By default the class's, as in `even-pairs`."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Settings of the model or recipe that suit this task."""
    citation: ClassVar[str | None] = None
    """The work that reports cite for it."""
    answers_are_names: ClassVar[bool] = False
    """Whether each answer is itself an input, which means the same as those that it answers."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):  # never its parent's
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    @abstractmethod
    def build(self, seed: int) -> tuple[Self, Splits]:
        """The task with all that the seed decides filled in as data, and its named splits."""

    def loaded(self) -> Self:
        """The task with the files that it names read into it."""
        return self

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_data`. The fields' annotations say what each value must be."""
        return structured(cls, data)

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def identity(self) -> dict[str, Any]:
        """What two runs must share to count as seeds of one condition."""
        shown = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return {
            name: asdict(value) if is_dataclass(type(value)) else value
            for name, value in shown.items()
        }

    @property
    def label(self) -> str:
        return self.name

    @property
    def writes_sequences(self) -> bool:
        """Whether the task takes an encoder-decoder rather than a classifier."""
        return False

    @property
    def knows_answers(self) -> bool:
        return type(self).answer is not Task.answer

    @property
    def grammar(self) -> Grammar | None:
        """By default, that which a run has inferred from its data."""
        return vars(self).get(INFERRED_GRAMMAR)

    @property
    def machine(self) -> Moore | None:
        """The minimal machine, in moves, that solves the task."""
        return None

    def admits(self, complexity: int, epoch: int) -> bool:
        """Whether examples of this complexity train in this epoch, counted from 0."""
        return True

    def admitted(self, examples: Sequence[Example], epoch: int) -> list[Example]:
        """Those of the examples that train in this epoch: by default, whatever `admits` allows."""
        return [each for each in examples if self.admits(self.complexity_of(each.input), epoch)]

    def complexity_of(self, tokens: Tokens) -> int:
        return len(tokens)

    def answer(self, tokens: Tokens) -> Tokens:
        """The right answer, or nothing if it is not known."""
        return ()

    def sample(self, complexity: int, count: int, rng: np.random.Generator) -> list[Example]:
        """At most `count` distinct fresh examples; none if the task cannot make any."""
        return []

    def variables(self, tokens: Tokens) -> Variables:
        return {"previous": ["", *tokens[:-1]]}

    @property
    def state_variable(self) -> str | None:
        """The variable that a network has to carry along to solve the task."""
        return None

    def alternatives(self, tokens: Tokens, position: int) -> Sequence[str] | None:
        """The other words that could stand at `position`, or None if the task cannot tell."""
        return None

    def junctions(self, complexity: int, count: int, rng: np.random.Generator) -> list[Junction]:
        """About `count` pairs of inputs to swap a state between, with what should follow."""
        if self.grammar is None or self.state_variable is None:
            return []
        if not (examples := self.sample(max(2, complexity), count, rng)):
            return []
        return [between_moves(self.grammar, [e.input for e in examples], self.answer, count, rng)]

    def junctions_among(
        self, inputs: Sequence[Tokens], count: int, rng: np.random.Generator
    ) -> list[Junction]:
        """As `junctions`, with pairs that are made of `inputs`."""
        if self.grammar is None:
            return []
        whole = [tokens for tokens in inputs if self.grammar.parse(tokens)]
        return [between_moves(self.grammar, whole, self.answer, count, rng)]

    def binding(self, splits: Splits, rng: np.random.Generator) -> Binding | None:
        return None

    def analogy(self) -> Analogy | None:
        return None

    def mistake(self, example: Example, output: Tokens) -> Mistake | None:
        """What kind of wrong output this is, or None if the task has no kinds of its own."""
        return None

    def is_sentence(self, example: Example) -> bool:
        """Whether a language model of this task would read the input."""
        return example.target != (REJECT,)

    def is_telling(self, tokens: Tokens) -> bool:
        """Whether the input is of the kind that the task is about, which reports show first."""
        return False

    def tracked(self) -> Splits:
        """Sets to score after every epoch, for learning curves."""
        return {}

    def facts(self) -> dict[str, Any]:
        """What `build` drew that belongs in a table of results."""
        return {}

    def scores(
        self, splits: Splits, outputs: Mapping[Tokens, Tokens], history: History
    ) -> dict[str, float]:
        """Scores other than accuracy, given the network's output for every input."""
        return {}

    def example(self, tokens: Sequence[str]) -> Example:
        return Example(tuple(tokens), self.answer(tuple(tokens)))


def for_every_token(variables: Variables, tokens: Tokens) -> Variables:
    """With no value at the tokens that come after those that a language could follow."""
    return {name: values + [""] * (len(tokens) - len(values)) for name, values in variables.items()}
