"""A user's own data set."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from probe.errors import ProbeError, listing, log
from probe.files import slug, user_path
from probe.formats.characters import (
    targets_are_strings,
    warn_if_spaces_are_lost,
    warn_if_unspaced,
    with_targets_cut,
)
from probe.formats.limits import MAX_VOCABULARY
from probe.formats.parallel import targets_beside
from probe.formats.table import Columns, UserTable, read_table
from probe.formats.tokens import TOKENS
from probe.hashes import digest
from probe.settings import option, options_of
from probe.tasks.base import Example, Splits, Task, Tokens
from probe.tasks.chance import shuffled, split_generator
from probe.tasks.given import set_aside, source_named
from probe.tasks.grammar import Grammar
from probe.tasks.splitting import HELD_OUT_SHARE, empty_splits

MOST_HELD_OUT = 1000
MAX_WORDS_IN_GRAMMAR = 200


@dataclass(frozen=True)
class Data(Task):
    """Learn the examples in a table, a workbook, or a pair of parallel files."""

    name: ClassVar = "data"

    file: str = option("", "The training examples.", positional=True)
    dev: str | None = option(None, "Examples to stop by, if not a tenth of the training file.")
    test: tuple[str, ...] = option(
        (), "Examples to test on, as FILE or NAME=FILE. Repeat it for generalisation sets."
    )
    input_column: str | None = option(None, "The input's column, by name or by number from 1.")
    target_column: str | None = option(None, "The target's column, by name or by number from 1.")
    model: str | None = option(
        None,
        "The kind of network, if not a classifier just when every target is one token.",
        choices=("classifier", "encoder-decoder"),
    )
    digest: str = field(default="", repr=False)
    word_order: Grammar | None = field(default=None, repr=False)
    tables: Splits = field(default_factory=dict, repr=False, compare=False)
    targets: str | None = option(None, "The targets, line for line, if FILE holds only inputs.")
    tokens: str | None = option(
        None, "What a token is, if not a word between spaces.", choices=TOKENS
    )
    in_memory: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)
    """The lists and DataFrames that were given in place of files, until they are loaded."""
    needs_targets: bool = field(default=True, repr=False, compare=False)
    """False for a language model's sentences."""

    def __post_init__(self) -> None:
        names, sheets = set_aside(self.settings())
        for setting, value in (names | {"in_memory": self.in_memory | sheets}).items():
            object.__setattr__(self, setting, value)
        super().__post_init__()

    def loaded(self) -> Self:
        if self.tables:
            return self
        tables = self._read()
        examples = [example for table in tables.values() for example in table]
        words = {word for example in examples for word in example.input}
        outputs = {word for example in examples for word in example.target}
        if (size := max(len(words), len(outputs))) > MAX_VOCABULARY:
            raise ProbeError(
                f"{self.file} has {size:,} different words; the limit is {MAX_VOCABULARY:,}."
            )
        model = self.model or _model_for(examples)
        word_order = None
        if model == "classifier":
            tables = {
                name: [replace(each, target=("_".join(each.target),)) for each in table]
                for name, table in tables.items()
            }
            if len(words) <= MAX_WORDS_IN_GRAMMAR:
                word_order = Grammar.inferred(example.input for example in examples)
        content = {name: [(e.input, e.target) for e in table] for name, table in tables.items()}
        return replace(
            self,
            model=model,
            digest=digest(content),
            word_order=word_order,
            tables=tables,
            in_memory={},
        )

    def build(self, seed: int) -> tuple[Self, Splits]:
        task, rng = self.loaded(), split_generator(seed)
        splits = empty_splits() | task.tables
        size = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len({e.input for e in splits["train"]})))
        for name in ("dev", "test"):
            if not splits[name]:
                splits["train"], splits[name] = _held_out(splits["train"], size, rng)
        _warn_of_overlap(splits)
        return task, splits

    def to_data(self) -> dict[str, Any]:
        word_order = self.word_order and asdict(self.word_order)
        return super().identity() | {"digest": self.digest, "word_order": word_order}

    def identity(self) -> dict[str, Any]:
        # The digest stands for the settings that say how to read, but not for a subclass's own.
        added = {k: v for k, v in super().identity().items() if k not in options_of(Data)}
        return {"file": Path(self.file).name, "model": self.model, "digest": self.digest} | added

    @property
    def label(self) -> str:
        return Path(self.file).stem.strip("<>")

    @property
    def writes_sequences(self) -> bool:
        return self.model == "encoder-decoder"

    @property
    def grammar(self) -> Grammar | None:
        return self.word_order

    def _read(self) -> Splits:
        train = self._table(self.file, self.targets)
        if self.tokens is None:
            warn_if_unspaced(train)
        elif self.tokens == "characters":
            warn_if_spaces_are_lost(train)
        entries = {"train": train.entries}
        for name, file in self._other_sets().items():
            entries[name] = self._table(file, self._targets_of(file), like=train).entries
        if self._cuts_targets(train):
            entries = {name: with_targets_cut(each) for name, each in entries.items()}
        return {
            name: [Example(each.input, each.target, columns=each.columns) for each in table]
            for name, table in entries.items()
        }

    def _table(self, file: str, targets: str | None, like: UserTable | None = None) -> UserTable:
        table = read_table(
            source_named(file, self.in_memory),
            Columns(self.input_column, self.target_column),
            targets_needed=self.needs_targets,
            like=like,
            tokens=self.tokens,
            targets=source_named(targets, self.in_memory) if targets else None,
        )
        log.info(table.summary())
        return table

    def _other_sets(self) -> dict[str, str]:
        files = {"dev": self.dev} if self.dev else {}
        for given in self.test:
            name, _, file = given.partition("=")
            if not file or user_path(given).exists():
                name = Path(given).stem if "test" in files else "test"
                file = given
            if slug(name).casefold() in map(str.casefold, ("train", "dev", *files)):
                raise ProbeError(
                    f"Two sets would be called {name!r}. Name one: --test NAME={file}."
                )
            files[slug(name)] = file
        return files

    def _targets_of(self, file: str) -> str | None:
        """Where training has parallel files, so has any other set that is of the same kind."""
        if not self.targets or self.in_memory.keys() & {file, self.file, self.targets}:
            return None
        if found := targets_beside(Path(file), Path(self.file), Path(self.targets)):
            return str(found)
        if Path(file).suffix == Path(self.file).suffix and user_path(file).is_file():
            raise ProbeError(
                f"No targets were found for {file}. Put them in a file whose name is to {file} "
                f"as {self.targets} is to {self.file}."
            )
        return None

    def _cuts_targets(self, train: UserTable) -> bool:
        if self.tokens != "characters" or any(len(each.target) > 1 for each in train.entries):
            return False
        return self.writes_sequences if self.model else targets_are_strings(train.entries)


def _model_for(examples: list[Example]) -> str:
    if any(len(example.target) > 1 for example in examples):
        log.info(
            "Chose an encoder-decoder, as some targets have several tokens; --model overrides."
        )
        return "encoder-decoder"
    log.info("Chose a classifier, as each target is one token; --model overrides.")
    return "classifier"


def _held_out(
    examples: list[Example], size: int, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Set aside `size` distinct inputs, with their repeats, but never a word's last use."""
    inputs = list(dict.fromkeys(example.input for example in examples))
    uses = Counter(word for tokens in inputs for word in set(tokens))
    held: set[Tokens] = set()
    for tokens in shuffled(inputs, rng):
        if len(held) < size and all(uses[word] > 1 for word in tokens):
            uses.subtract(set(tokens))
            held.add(tokens)
    return [e for e in examples if e.input not in held], [e for e in examples if e.input in held]


def _warn_of_overlap(splits: Splits) -> None:
    trained = {example.input for example in splits["train"]}
    words = {word for tokens in trained for word in tokens}
    for name, examples in splits.items():
        if name != "train" and (seen := sum(example.input in trained for example in examples)):
            log.warning(f"{seen} of the {len(examples)} {name} inputs are also in training.")
        if new := sorted({word for example in examples for word in example.input} - words):
            log.warning(f"Words of the {name} set never occur in training: {listing(new, 8)}.")
