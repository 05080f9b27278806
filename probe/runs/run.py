"""One folder that holds everything about one network."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from probe.errors import ProbeError, listing
from probe.files import StrPath
from probe.formats.rows.memory import without_false_pairs
from probe.formats.sheet import Source
from probe.formats.table import Columns, read_table
from probe.models.adapter.wrapping import Wrapping
from probe.models.architecture import END
from probe.runs.contents import STATES, WEIGHTS, read_history, read_split, split_file
from probe.runs.manifest import Manifest
from probe.tasks.base import Example, Splits, Task, Tokens
from probe.tasks.own import StoredTask, with_grammar
from probe.tasks.strict_sampling import with_strict_sampling
from probe.tasks.typed import Tokenizer
from probe.usercode import Supplied

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from probe.models.interface import Model
    from probe.models.sites import Edit, Site
    from probe.recording.trace import Trace

GivenInputs = str | Source
"""One phrase; or phrases, lists of tokens, a DataFrame, or a file as a `Path`."""


class Loaded(NamedTuple):
    model: Model
    weights_sha256: str


class Run:
    """A trained or imported network, with its task and data. Get one from `probe.load`."""

    def __init__(
        self,
        path: StrPath,
        epoch: int | None = None,
        device: str = "cpu",
        supplied: Supplied | None = None,
    ) -> None:
        self.path = Path(path).absolute()
        self.manifest = Manifest.read(self.path)
        self.epoch, self.device, self.supplied = epoch, device, supplied or Supplied()
        if epoch is not None and epoch not in self.epochs:
            kept = (
                f"It has {listing(self.epochs)}" if self.epochs else "Train with --record-every N"
            )
            raise ProbeError(f"{self.name} has no weights for epoch {epoch}. {kept}.")

    def __repr__(self) -> str:
        shown = self.accuracy or self.scores  # a language model has only surprisals
        scores = ", ".join(f"{name} {score:.2f}" for name, score in shown.items())
        return f"<Run {self.name}: {self.label}, seed {self.seed}; {scores}>"

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def task(self) -> Task:
        """A user's own is made from its code, which the run must have been given."""
        return self._opened_task

    @property
    def seed(self) -> int:
        return self.manifest.seed

    @property
    def accuracy(self) -> dict[str, float]:
        """The share of right answers, by split."""
        return {split: right / size for split, (right, size) in self.counts.items()}

    @property
    def label(self) -> str:
        """The task, cell and recipe, with every departure from the recipe."""
        manifest = self.manifest
        changes = [f"{name}={value}" for name, value in manifest.overrides.items()]
        return " ".join(
            [manifest.task.label, manifest.model.label, manifest.recipe["name"], *changes]
        )

    @property
    def epochs(self) -> list[int]:
        """The epochs whose weights were kept."""
        folders = (path.parent.name for path in self.path.glob(f"epochs/*/{WEIGHTS}"))
        return sorted(int(name) for name in folders if name.isdecimal())

    @cached_property
    def history(self) -> pd.DataFrame:
        """One row for each epoch."""
        manifest = self.manifest
        return read_history(self.path, manifest.history_sha256, manifest.training.get("epochs"))

    def at(self, epoch: int) -> Run:
        """The run as it was after `epoch`."""
        return Run(self.path, epoch, self.device, self.supplied)

    @property
    def sites(self) -> dict[str, Site]:
        """What can be traced and edited, by name."""
        return dict(self.network.sites)

    def predict(self, inputs: GivenInputs, edits: Sequence[Edit] = ()) -> list[str]:
        """The model's answer to each input, with any `probe.Edit`s made as it runs.

        An input is a phrase as a person would type it, or a list of tokens. A file or a DataFrame
        of them will do too.
        """
        return [" ".join(output) for output in self.network.outputs(self.read(inputs), edits)]

    def logits(
        self, inputs: GivenInputs, edits: Sequence[Edit] = ()
    ) -> np.ndarray | list[np.ndarray]:
        """[inputs, classes] for labels; otherwise a list with [steps, classes] for each input.

        Columns are in the order of `run.classes`. An encoder-decoder is fed its own output.
        """
        return self.network.own_logits(self.read(inputs), edits)

    @property
    def classes(self) -> list[str]:
        """What the model can answer. An encoder-decoder's end of output comes last."""
        vocabulary = self.manifest.vocabulary
        if vocabulary.longest_output is None:
            return list(vocabulary.outputs)
        return [*vocabulary.outputs, END]

    def trace(self, inputs: GivenInputs, untrained: bool = False) -> Trace:
        """Hidden and cell states, every gate, and any attention weights, by name.

        `untrained` gives those of the same network before training, as a control.
        """
        examples = [self.task.example(tokens) for tokens in self.read(inputs)]
        return self.states(examples, untrained=untrained)

    @cached_property
    def splits(self) -> Splits:
        """The run's data: a list of `probe.Example` for each split."""
        splits = {name: read_split(self.path, name) for name in self.manifest.splits}
        for name, (_, size) in self.manifest.counts.items():
            if len(splits[name]) != size:
                raise ProbeError(
                    f"{split_file(name)} in {self.path} has {len(splits[name])} examples, but the "
                    f"run was made with {size}. Restore it, or train the run again."
                )
        self._check_words([example for split in splits.values() for example in split])
        return splits

    # The rest is internal.

    def _check_words(self, examples: Sequence[Example]) -> None:
        vocabulary = self.manifest.vocabulary
        strange = {word for each in examples for word in each.input} - {*vocabulary.inputs}
        strange |= {word for each in examples for word in each.target} - {*vocabulary.outputs}
        if strange:
            raise ProbeError(
                f"The data in {self.path} has {listing(sorted(strange))}, which the vocabulary in "
                "its run.json lacks. Restore them, or train the run again."
            )

    @cached_property
    def counts(self) -> dict[str, list[int]]:
        """Right answers and examples, by split."""
        if self.epoch is None or self.manifest.output == "next-token":  # which has none
            return self.manifest.counts
        from probe.models.interface import count_right

        return {
            name: [count_right(self.network, split), len(split)]
            for name, split in self.splits.items()
            if split
        }

    @cached_property
    def scores(self) -> dict[str, float]:
        """Other than accuracy. At an earlier epoch, only a language model has any."""
        if self.epoch is None:
            return self.manifest.scores
        if self.manifest.output != "next-token":
            return {}
        from probe.runs.scoring import surprisal_by_split

        return surprisal_by_split(self.network, self.splits)

    @cached_property
    def tokenize(self) -> Tokenizer:
        return Tokenizer(self.manifest.vocabulary.inputs)

    @cached_property
    def tokenize_output(self) -> Tokenizer:
        return Tokenizer(self.manifest.vocabulary.outputs)

    @property
    def trained_complexities(self) -> list[int]:
        return sorted({self.task.complexity_of(each.input) for each in self.splits["train"]})

    @cached_property
    def words(self) -> list[str]:
        """Those of the model's inputs that its task has, and so not such as padding."""
        if self.manifest.output == "next-token":  # it may have seen only some
            model = self.manifest.model
            task_words = model.task_words if isinstance(model, Wrapping) else None
            return list(self.manifest.vocabulary.inputs[:task_words])
        used = {word for split in self.splits.values() for each in split for word in each.input}
        return [word for word in self.manifest.vocabulary.inputs if word in used]

    def read(self, inputs: GivenInputs) -> list[Tokens]:
        if isinstance(inputs, str):
            return [self.tokenize(inputs)]
        if isinstance(inputs, Sequence) and all(isinstance(text, str) for text in inputs):
            return [self.tokenize(text) for text in inputs]
        vocabulary = self.manifest.vocabulary
        inputs = without_false_pairs(inputs, vocabulary.inputs, vocabulary.outputs)
        table = read_table(inputs, Columns(), targets_needed=False)
        return [self.tokenize(" ".join(entry.input)) for entry in table.entries]

    @property
    def states_path(self) -> Path:
        return self._folder / STATES

    @property
    def network(self) -> Model:
        return self._loaded.model

    @property
    def weights_sha256(self) -> str:
        return self._loaded.weights_sha256

    @cached_property
    def twin(self) -> Model:
        """The same network untrained: for a run trained here, the weights that it began with."""
        from probe.runs.opening import untrained_twin

        return untrained_twin(self.network, self.manifest, self.supplied, self.name)

    def states(
        self,
        examples: Sequence[Example],
        keep: Callable[[str], bool] = lambda part: True,
        untrained: bool = False,
        like: Trace | None = None,
    ) -> Trace:
        """Read what `states.h5` has for these inputs, and record the rest.

        `keep` chooses among the states and gates by their full names, to save memory. A
        decoder is fed what the one in `like` wrote, so that their rows line up.
        """
        from probe.recording.cache import cached_states, traced

        if not examples:
            raise ProbeError("There are no inputs to record.")
        self.network.check_lengths([example.input for example in examples])
        model = self.twin if untrained else self.network
        if like is not None and "decoder" in like.sides:
            written = [tuple(text.split()) for text in like["examples/prediction"]]
            fed = [replace(e, target=words) for e, words in zip(examples, written, strict=True)]
            return traced(model, self.task, fed, keep, forced=True)
        if untrained or self.states_path is None:
            return traced(model, self.task, examples, keep)
        return cached_states(
            self.states_path, self.weights_sha256, model, self.task, examples, keep
        )

    def code_for(self, role: str) -> object:
        return self.supplied.resolve(self.manifest.code, role, self.name)

    def release(self) -> None:
        """Let go of the weights and data, which are read again when needed."""
        for name in ("_loaded", "twin", "splits"):
            self.__dict__.pop(name, None)

    def recheck_code(self) -> None:
        """Have it checked again on its next use: in a notebook, what it reads may have changed."""
        if self.manifest.code:
            for name in ("_loaded", "_opened_task"):
                self.__dict__.pop(name, None)

    @cached_property
    def _opened_task(self) -> Task:
        if isinstance(stored := self.manifest.task, StoredTask):
            task = stored.opened(self.code_for("task"))
            self.manifest.fingerprint.check_task(task, self.splits, self.name)
            task = with_grammar(task, self.splits)
            return with_strict_sampling(task, self.manifest.vocabulary.inputs)
        return stored

    @property
    def _folder(self) -> Path:
        return self.path if self.epoch is None else self.path / "epochs" / str(self.epoch)

    @cached_property
    def _loaded(self) -> Loaded:
        from probe.models.compute import find_device
        from probe.runs.opening import load_weights, newly_built

        model = newly_built(self.manifest, self.supplied, self.name)
        model.module.to(find_device(self.device))
        manifest = self.manifest
        if manifest.fingerprint.logits:  # they are the final weights', whichever epoch is wanted
            sha256 = load_weights(model, self.path / WEIGHTS, manifest, is_final=False)
            if sha256 == manifest.weights_sha256:
                manifest.fingerprint.check_model(model, self.splits, self.name)
        sha256 = load_weights(model, self._folder / WEIGHTS, manifest, is_final=self.epoch is None)
        return Loaded(model, sha256)
