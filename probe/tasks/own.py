"""Users' own tasks: how one is told from a built-in one, and stored."""

import json
from dataclasses import dataclass, fields
from typing import Any, Self

from probe.errors import ProbeError
from probe.settings import default_of
from probe.tasks import TASKS, Language
from probe.tasks.base import INFERRED_GRAMMAR, Splits, Task
from probe.tasks.data import MAX_WORDS_IN_GRAMMAR
from probe.tasks.grammar import Grammar


def is_own(task: Task) -> bool:
    """A subclass of a built-in task is the user's own too, and so is a function's language."""
    return code_of(task) not in TASKS.values()


def code_of(task: Task) -> Any:
    """What a run of it needs in order to open: the task's class, or a language's function."""
    return task.function if type(task) is Language and task.function else type(task)


def full_label(task: Task) -> str:
    """A subclass inherits its parent's label, and must not pass for its parent."""
    if type(task) is Language or not is_own(task):
        return task.label
    built_in_labels = [kind.label for kind in TASKS.values() if kind.label is not Task.label]
    is_inherited = type(task).label in built_in_labels
    if is_inherited or task.name not in task.label:
        return f"{task.name} {task.label}"
    return task.label


def given_fields(task: Task) -> dict[str, Any]:
    """Those that are off their defaults, whether or not they have a flag."""
    return {
        each.name: getattr(task, each.name)
        for each in fields(task)
        if each.repr and each.init and getattr(task, each.name) != default_of(each)
    }


@dataclass(frozen=True)
class StoredTask:
    """What a run keeps of a user's task: enough to list and group it without the task's code."""

    name: str
    label: str
    condition: dict[str, Any]
    fields: dict[str, Any]

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(
            name=task.name,
            label=full_label(task),
            condition=_as_json(task.identity()),
            fields=_as_json(task.to_data()),
        )

    def identity(self) -> dict[str, Any]:
        return self.condition

    def to_data(self) -> dict[str, Any]:
        return {"label": self.label, "condition": self.condition, "fields": self.fields}

    def opened(self, kind: Any) -> Task:
        if self.name == Language.name and callable(kind) and not isinstance(kind, type):
            return Language.from_data(self.fields, function=kind)
        if not (isinstance(kind, type) and issubclass(kind, Task)):
            raise ProbeError(f"The code given for the task {self.name} is not a task's class.")
        try:
            return kind.from_data(self.fields)
        except Exception as error:  # pydantic's errors too, for an annotation that it cannot read
            cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
            raise ProbeError(
                f"{kind.__name__} cannot be made again from the fields that a run stores of it: "
                f"{cause}. Each field must hold what its annotation says, and a run needs the "
                "fields that the task had when it was made."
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


def _as_json(data: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(data))
