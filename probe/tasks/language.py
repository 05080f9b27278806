"""Classify the strings of a formal language: built in, a grammar, an expression or a function."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np

from probe.automata.moore import Moore
from probe.errors import ProbeError, unknown
from probe.files import user_path
from probe.formats.cfg import Production
from probe.formats.limits import MAX_EXAMPLES, MAX_LENGTH
from probe.hashes import digest
from probe.settings import option
from probe.tasks.automaton import Automaton
from probe.tasks.base import Example, Splits, Task, Tokens, Variables, for_every_token
from probe.tasks.chance import split_generator
from probe.tasks.formal import sources
from probe.tasks.formal.alphabet import read_alphabet, write_alphabet
from probe.tasks.formal.balancing import balanced_splits
from probe.tasks.formal.catalogue import CATALOGUE, definition_named, spelling_of
from probe.tasks.formal.classic import classic_spelled
from probe.tasks.formal.context_free import ContextFree
from probe.tasks.formal.definition import Definition
from probe.tasks.formal.drawing import in_turn, pools_of
from probe.tasks.formal.function import FunctionLanguage
from probe.tasks.formal.regular import Regular
from probe.tasks.grammar import Grammar
from probe.tasks.offers import Junction
from probe.tasks.splicing import between_moves
from probe.tasks.splitting import evened, refuse_too_much
from probe.usercode import load_named, names_code

LENGTHS_TO_SPLICE = 7


@dataclass(frozen=True)
class Language(Task):
    """Classify a formal language: built in, or from a grammar, an expression or a function."""

    name: ClassVar = "language"
    defaults: ClassVar = {"hidden": 64}

    source: str = option(
        "", "A built-in language, FILE.cfg, or a function as FILE.py:NAME.", positional=True
    )
    regex: str | None = option(None, "A regular expression, as Python's re.fullmatch reads it.")
    alphabet: str | None = option(
        None, 'The tokens, as abc or "if then else". A function needs them.'
    )
    max_length: int | None = option(
        None, "Longest input, if not 20 (or more, where needed).", minimum=1, maximum=MAX_LENGTH
    )
    examples: int = option(4000, "About how many inputs to draw.", minimum=20, maximum=MAX_EXAMPLES)
    tokens: Sequence[str] = field(default=(), repr=False)
    """The alphabet of a grammar or a function."""
    rules: Sequence[Production] = field(default=(), repr=False)
    """A grammar's, beginning with one for its start symbol."""
    compiled: Moore | None = field(default=None, repr=False)
    """An expression's machine."""
    answers: Sequence[str] = field(default=(), repr=False)
    """A function's classes."""
    function: Any = field(default=None, repr=False)
    """Never stored: a run has its name and hash."""

    def __post_init__(self) -> None:
        if callable(function := self.source):
            object.__setattr__(self, "function", function)
            object.__setattr__(self, "source", getattr(function, "__name__", "function"))
        if isinstance(listed := self.alphabet, list | tuple):
            object.__setattr__(self, "alphabet", write_alphabet(list(map(str, listed))))
        super().__post_init__()

    def loaded(self) -> Self:
        if self._is_read:
            return self
        if bool(self.source) == (self.regex is not None):
            raise ProbeError(
                "Give one language: a name from `probe train language --list`, FILE.cfg, "
                "FILE.py:FUNCTION, or --regex PATTERN."
            )
        given = None if self.alphabet is None else read_alphabet(self.alphabet)
        if self.regex is not None:
            return replace(self, compiled=sources.expression_machine(self.regex, given))
        if self.function or names_code(self.source):
            function = self.function or load_named(self.source)
            answers = sources.classes_of(function, self.label, given, self.max_length)
            return replace(self, function=function, tokens=given or (), answers=answers)
        if user_path(self.source).is_file() or sources.names_a_grammar(self.source):
            rules, tokens = sources.rules_and_tokens(self.source, given)
            return replace(self, rules=rules, tokens=tokens)
        return self._built_in()

    def build(self, seed: int) -> tuple[Self, Splits]:
        task = self.loaded()
        if isinstance(task, Automaton):
            return task.build(seed)
        longest = self.max_length or task._definition.usual_length
        refuse_too_much(self.examples, longest)
        rng = split_generator(seed)
        return task, balanced_splits(task._definition, longest, self.examples, rng)

    @classmethod
    def from_data(cls, data: Mapping[str, Any], function: Any = None) -> Self:
        """No file that `source` names is read or run: all else must be in `data`, or be given."""
        task = replace(super().from_data(data), function=function)
        is_whole = function if task.answers else task._is_read or spelling_of(task.source)
        if not is_whole:
            raise unknown("language", task.source, CATALOGUE)
        return task

    def to_data(self) -> dict[str, Any]:
        data = asdict(replace(self, function=None))
        del data["function"]
        return data

    def identity(self) -> dict[str, Any]:
        """A file counts by its name and what it says, wherever it lies."""
        settings = super().identity()
        if self.rules:
            content = digest([asdict(rule) for rule in self.rules])
            return settings | {"source": Path(self.source).name, "digest": content}
        if self.function:
            return settings | {"source": self.label}
        return settings

    @property
    def label(self) -> str:
        if self.regex is not None:
            return " ".join(self.regex.split())
        return Path(self.source).stem if self.rules else self.source.rpartition(":")[2]

    @property
    def inputs(self) -> Sequence[str]:
        return self._definition.alphabet

    @property
    def classes(self) -> Sequence[str]:
        return self._definition.classes

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar.of(self.machine) if self.machine else Grammar.free(self.inputs)

    @property
    def machine(self) -> Moore | None:
        return self._definition.machine

    def answer(self, tokens: Tokens) -> Tokens:
        if not tokens or not self._known.issuperset(tokens):
            return ()
        answer = self._definition.classify(tuple(tokens))
        return () if answer is None else (answer,)

    def sample(self, complexity: int, count: int, rng: np.random.Generator) -> list[Example]:
        """Each class as often as the others, as far as it has inputs, and mostly near misses."""
        pools = pools_of(self._definition, complexity, count, rng) if complexity > 0 else {}
        answers = {tokens: answer for answer, pool in pools.items() for tokens in pool}
        return [Example(tokens, (answers[tokens],)) for tokens in in_turn(pools.values())[:count]]

    def variables(self, tokens: Tokens) -> Variables:
        readable = tuple(takewhile(lambda token: token in self._known, tokens))
        own = self._definition.variables(readable)
        return for_every_token(own, tokens) | super().variables(tokens)

    @property
    def state_variable(self) -> str | None:
        return self._definition.state_variable

    def alternatives(self, tokens: Tokens, position: int) -> Sequence[str]:
        return [other for other in self.inputs if other != tokens[position]]

    def junctions(self, complexity: int, count: int, rng: np.random.Generator) -> list[Junction]:
        """Of several lengths, with rare classes repeated: one length may have a single member."""
        longest = max(2, complexity)
        lengths = range(max(2, longest - LENGTHS_TO_SPLICE + 1), longest + 1)
        drawn = [each for length in lengths for each in self.sample(length, count // 2 + 1, rng)]
        inputs = [each.input for each in evened(drawn, lambda example: example.target)]
        return [between_moves(self.grammar, inputs, self.answer, count, rng)] if inputs else []

    @property
    def _is_read(self) -> bool:
        return bool(self.rules or self.compiled or self.answers)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.inputs)

    @cached_property
    def _definition(self) -> Definition:
        if self.compiled:
            return Regular(self.compiled)
        if self.rules:
            return ContextFree(self.rules, self.tokens)
        if self.answers:
            return FunctionLanguage(self.function, self.label, self.tokens, self.answers)
        task = self.loaded()
        if isinstance(task, Automaton):
            raise ProbeError(f"Ask probe.Language({task.file!r}).loaded(), which is an Automaton.")
        return task._definition if task._is_read else definition_named(task.source)

    def _built_in(self) -> Self:
        if (name := classic_spelled(self.source) or spelling_of(self.source)) is None:
            raise unknown("file or language", self.source, CATALOGUE)
        if self.alphabet is not None:
            raise ProbeError(f"{name} has its own tokens, so --alphabet has no effect.")
        if classic_spelled(
            name
        ):  # the same run as `probe train automaton` makes, with the same key
            automaton = Automaton(file=name, max_length=self.max_length, examples=self.examples)
            return cast(Self, automaton.loaded())
        definition_named(name)  # it refuses a size that is out of range
        return replace(self, source=name)
