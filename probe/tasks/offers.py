"""What only a task can know, in the forms in which analyses ask for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

Tokens = tuple[str, ...]
InputPair = tuple[Tokens, Tokens]


@dataclass(frozen=True)
class Swap:
    """The state of `base` after token `position` gets part of that of `source` after its own.

    A position of -1 is the last token that the model reads.
    """

    base: Tokens
    position: int
    source: Tokens
    source_position: int
    spliced: Tokens
    """The input that the model should then behave as if it had read."""


@dataclass(frozen=True)
class Junction:
    """A place in an input at which swaps are made."""

    label: str
    swaps: Sequence[Swap]
    holds: Callable[[Tokens, bool], bool]
    """Whether a prefix ends here, given also whether it is all that the model reads."""
    answer_in: Callable[[Tokens], str] = " ".join
    """The part of an output that is looked at."""


@dataclass(frozen=True)
class Clause:
    """A sentence with a subject, whose output has an object."""

    input: Tokens
    target: Tokens
    subject: str
    subject_position: int


@dataclass(frozen=True)
class Binding:
    """Sentences for asking where a decoder looks as it writes a reflexive's argument."""

    step: int
    """The step of the output at which the object is written."""
    clauses: Mapping[str, Sequence[Clause]]
    """By kind: `withheld`, `trained` and `distractor` reflexives, and `non-reflexive` ones. The
    first two kinds read: antecedent, verb, reflexive."""
    withheld_names: Sequence[str]
    minimal_pairs: Mapping[str, Sequence[InputPair]] = field(default_factory=dict)
    """By what they differ in. In each, a reflexive comes first, and the objects are not alike."""


@dataclass(frozen=True)
class Mistake:
    """What is wrong with an output."""

    kind: str
    """Such as `wrong name`."""
    detail: str = ""
    """A subdivision of the kind, such as whose name it is."""


@dataclass(frozen=True)
class Analogy:
    """In each frame, is a name's target its bases' mean plus what is added for other names?"""

    withheld: Sequence[bool]
    """For each name."""
    targets: Sequence[Sequence[Tokens]]  # [frames, names]
    bases: Sequence[Sequence[Sequence[Tokens]]]  # [frames, names, inputs]
