"""Users' own tasks: how one is told from a built-in one, tried before use, and stored."""

import json
from dataclasses import dataclass
from typing import Any, Self

from probe.blame import blamed_on
from probe.errors import ProbeError, log
from probe.files import slug
from probe.tasks import TASKS
from probe.tasks.base import INFERRED_GRAMMAR, Example, Splits, Task
from probe.tasks.data import MAX_WORDS_IN_GRAMMAR
from probe.tasks.grammar import Grammar

NEEDED_SPLITS = ("train", "dev", "test")
EXAMPLES_TO_TRY = 200


def is_own(task: Task) -> bool:
    """A subclass of a built-in task is the user's own too."""
    return type(task) not in TASKS.values()


def full_label(task: Task) -> str:
    """A subclass inherits its parent's label, and must not pass for its parent."""
    says_which = not is_own(task) or task.name in task.label
    return task.label if says_which else f"{task.name} {task.label}"


@dataclass(frozen=True)
class StoredTask:
    """What a run keeps of a user's task: enough to list and group it without the task's code."""

    name: str
    label: str
    condition: dict[str, Any]
    fields: dict[str, Any]

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(task.name, full_label(task), _as_json(task.identity()), _as_json(task.to_data()))

    def identity(self) -> dict[str, Any]:
        return self.condition

    def to_data(self) -> dict[str, Any]:
        return {"label": self.label, "condition": self.condition, "fields": self.fields}

    def opened(self, kind: Any) -> Task:
        if not (isinstance(kind, type) and issubclass(kind, Task)):
            raise ProbeError(f"The code given for the task {self.name} is not a task's class.")
        try:
            return kind.from_data(self.fields)
        except Exception as error:  # pydantic's errors too, for an annotation that it cannot read
            raise ProbeError(
                f"{kind.__name__} cannot be made again from the fields that a run stores of it: "
                f"{str(error).splitlines()[0].rstrip('.')}. Each field must hold what its "
                "annotation says, and a run needs the fields that the task had when it was made."
            ) from error


def with_grammar(task: Task, splits: Splits) -> Task:
    """A task that states none takes the word order of its data, as a file of examples does."""
    inputs = {example.input for split in splits.values() for example in split}
    is_small = len({word for tokens in inputs for word in tokens}) <= MAX_WORDS_IN_GRAMMAR
    # Analyses take a complexity for a number of moves, and an inferred move is one token.
    counts_tokens = type(task).complexity_of is Task.complexity_of
    if is_small and counts_tokens and not task.writes_sequences:
        vars(task)[INFERRED_GRAMMAR] = Grammar.inferred(sorted(inputs))
    return task


def built(description: Task, seed: int) -> tuple[Task, Splits]:
    """As `build`. For a user's task, whatever would fail after training fails here."""
    if not is_own(description):
        return description.build(seed)
    name = type(description).__name__
    with blamed_on(f"{name}.build"):
        returned = description.build(seed)
    match returned:
        case (Task() as task, dict() as splits) if type(task) is type(description):
            with blamed_on(f"The task {name}"):
                _check_splits(task, splits)
                _check_it_can_be_stored(task)
                _try_its_offers(task, splits)
            return task, splits
    raise ProbeError(f"{name}.build must return the task and its splits: `return self, splits`.")


def _check_splits(task: Task, splits: Splits) -> None:
    build = f"{type(task).__name__}.build"
    if missing := [name for name in NEEDED_SPLITS if name not in splits]:
        raise ProbeError(f"{build} gave no {missing[0]!r} split. Give one, if only an empty list.")
    for name, examples in splits.items():
        if not isinstance(name, str) or slug(name) != name:
            raise ProbeError(f"{build} gave a split called {name!r}, which cannot name a file.")
        if not isinstance(examples, list) or not all(isinstance(e, Example) for e in examples):
            raise ProbeError(f"The {name} split from {build} must be a list of probe.Example.")
        for example in examples:
            if fault := _fault_of(example, examples[0], task.writes_sequences):
                raise ProbeError(f"{build} gave {example} in its {name} split, but {fault}.")


def _fault_of(example: Example, first: Example, writes_sequences: bool) -> str | None:
    for tokens in (example.input, example.target):
        if not isinstance(tokens, tuple) or not all(isinstance(word, str) for word in tokens):
            return 'an input or a target must be a tuple of strings, such as ("yes",)'
        if any(word.split() != [word] for word in tokens):
            return "a token cannot be empty or hold white space"
    if not example.input:
        return "an input cannot be empty"
    if len(example.target) != 1 and not writes_sequences:
        return "a target must be one token, unless the task sets `writes_sequences = True`"
    if example.columns.keys() != first.columns.keys():
        return "the examples of a split must have the same columns"
    if not all(isinstance(text, str) and text.isprintable() for text in example.columns.values()):
        return "a column must be one line of text"
    return None


def _check_it_can_be_stored(task: Task) -> None:
    try:
        stored = StoredTask.of(task)
    except TypeError as error:
        raise ProbeError(
            f"A run cannot store {type(task).__name__}: {error}. Its fields may hold numbers, "
            "text, and lists, dicts and dataclasses of them."
        ) from error
    if StoredTask.of(stored.opened(type(task))) != stored:
        raise ProbeError(f"{type(task).__name__} is not the same once it is stored and read back.")


def _try_its_offers(task: Task, splits: Splits) -> None:
    """Those that saving a run calls."""
    examples = [example for split in splits.values() for example in split]
    tried = examples[:: 1 + len(examples) // EXAMPLES_TO_TRY]
    for example in tried:
        for name, values in task.variables(example.input).items():
            if len(values) != len(example.input):
                raise ProbeError(
                    f"The variable {name} needs a value for each token, but has {len(values)} for "
                    f"“{example.text}”."
                )
    if disputed := [e for e in tried if task.answer(e.input) not in ((), e.target)]:
        log.warning(
            f"{type(task).__name__}.answer gives {task.answer(disputed[0].input)} for "
            f"“{disputed[0].text}”, whose target is {disputed[0].target}. Analyses trust `answer`."
        )
    json.dumps(task.scores(splits, {example.input: example.target for example in examples}, ()))


def _as_json(data: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(data))
