"""A user's task is tried as it is built, so that its faults show before training."""

import json
import numbers
from collections.abc import Sequence
from dataclasses import MISSING, fields, replace

import numpy as np

from probe.blame import blamed_on
from probe.errors import ProbeError, log
from probe.files import slug
from probe.settings import default_of
from probe.tasks import TASKS
from probe.tasks.base import USUAL_SPLITS, Example, Splits, Task, Tokens, Variables
from probe.tasks.own import StoredTask, code_of, is_own

EXAMPLES_TO_TRY = 200


def checked_build(description: Task, seed: int) -> tuple[Task, Splits]:
    """As `build`. For a user's task, whatever would fail after training fails here."""
    if not is_own(description):
        return description.build(seed)
    name = type(description).__name__
    task, splits = _drawn(description, seed)
    with blamed_on(f"The task {name}"):
        _check_splits(task, splits)
        _check_it_can_be_stored(task)
        _check_the_seed_decides(description, seed, task, splits)
        _check_nothing_is_hidden(description, seed, task)
        _try_its_offers(task, splits)
    return task, splits


def disputed(task: Task, splits: Splits) -> list[Example]:
    """Those of a fixed sample whose target is not the task's answer."""
    return [e for e in _spread(splits) if task.answer(e.input) not in ((), e.target)]


def leak_warnings(task: Task, splits: Splits) -> list[str]:
    trained = {example.input for example in splits["train"]}
    if is_own(task) and (seen := sum(example.input in trained for example in splits["test"])):
        return [f"{seen:,} of the {len(splits['test']):,} test inputs are in the training set too."]
    return []


def _drawn(description: Task, seed: int) -> tuple[Task, Splits]:
    name = type(description).__name__
    with blamed_on(f"{name}.build"):
        returned = description.build(seed)
    match returned:
        case (Task() as task, dict() as splits) if type(task) is type(description):
            return task, splits
    raise ProbeError(f"{name}.build must return the task and its splits: `return self, splits`.")


def _spread(splits: Splits) -> list[Example]:
    examples = [example for split in splits.values() for example in split]
    return examples[:: 1 + len(examples) // EXAMPLES_TO_TRY]


def _check_splits(task: Task, splits: Splits) -> None:
    build = f"{type(task).__name__}.build"
    if missing := [name for name in USUAL_SPLITS if name not in splits]:
        raise ProbeError(f"{build} gave no {missing[0]!r} split. Give one, if only an empty list.")
    for name, examples in splits.items():
        if not isinstance(name, str) or slug(name) != name:
            raise ProbeError(f"{build} gave a split called {name!r}, which cannot name a file.")
        if not _are_examples(examples):
            raise ProbeError(f"The {name} split from {build} must be a list of probe.Example.")
        for example in examples:
            if fault := _fault_of(example, examples[0], task.writes_sequences):
                raise ProbeError(f"{build} gave {example} in its {name} split, but {fault}.")


def _are_examples(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, Example) for each in value)


def _are_tokens(value: object) -> bool:
    return isinstance(value, tuple) and all(isinstance(word, str) for word in value)


def _fault_of(example: Example, first: Example, writes_sequences: bool) -> str | None:
    for tokens in (example.input, example.target):
        if not _are_tokens(tokens):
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
    if StoredTask.of(stored.opened(code_of(task))) != stored:
        raise ProbeError(f"{type(task).__name__} is not the same once it is stored and read back.")


def _check_the_seed_decides(description: Task, seed: int, task: Task, splits: Splits) -> None:
    """Or else a run that is resumed would train on what it had held out."""
    again, splits_again = _drawn(description, seed)
    if splits_again != splits or StoredTask.of(again) != StoredTask.of(task):
        raise ProbeError(
            f"{type(task).__name__}.build gives other data each time for one seed. Draw everything "
            "from it, as with `np.random.default_rng(seed)`."
        )


def _check_nothing_is_hidden(description: Task, seed: int, task: Task) -> None:
    """A field with `repr=False` is no part of a condition, so only the seed may decide it."""
    if type(task).loaded is not Task.loaded:  # it fills such fields from its files
        return
    parents = (kind for kind in TASKS.values() if isinstance(task, kind))
    inherited = {each.name for kind in parents for each in fields(kind)}
    for each in fields(description):
        if each.repr or not each.init or each.name in inherited:
            continue
        default = default_of(each)
        if getattr(description, each.name) == default:
            continue
        if default is MISSING or not _draws(
            replace(description, **{each.name: default}), seed, task
        ):
            raise ProbeError(
                f"{type(task).__name__} was given {each.name}, but `repr=False` is for what the "
                "seed draws: runs that differ in it would be averaged as seeds. Take that off."
            )


def _draws(description: Task, seed: int, task: Task) -> bool:
    drawn, _ = _drawn(description, seed)
    return StoredTask.of(drawn) == StoredTask.of(task)


def _try_its_offers(task: Task, splits: Splits) -> None:
    """Those that saving a run calls, and those that analyses trust."""
    name, tried = type(task).__name__, _spread(splits)
    reopened = StoredTask.of(task).opened(code_of(task))
    for example in tried:
        offered = _answer(task, example), _variables(task, example)
        if (reopened.answer(example.input), _variables(reopened, example)) != offered:
            raise ProbeError(
                f"Once it is stored and read back, {name} says something else of "
                f"“{example.text}”. Keep all that `build` draws in the dataclass's fields."
            )
    if wrong := disputed(task, splits):
        log.warning(
            f"{name}.answer gives {task.answer(wrong[0].input)} for “{wrong[0].text}”, whose "
            f"target is {wrong[0].target}. Analyses trust `answer`."
        )
    _check_its_machine(task, tried)
    if splits["train"]:
        _try_sampling(task, task.complexity_of(splits["train"][0].input))
    targets = {example.input: example.target for split in splits.values() for example in split}
    scores = task.scores(splits, targets, ())
    if not all(isinstance(score, numbers.Real) for score in scores.values()):
        raise ProbeError(f"{name}.scores must give a number for each name, and not {scores!r:.60}.")
    json.dumps(scores)  # as saving the run will, which fails on some of NumPy's numbers


def _answer(task: Task, example: Example) -> Tokens:
    answer = task.answer(example.input)
    if not _are_tokens(answer):
        raise ProbeError(
            f"{type(task).__name__}.answer gives {answer!r:.60} for “{example.text}”. It must give "
            'a tuple of strings, such as ("yes",), or () outside the language.'
        )
    return answer


def _variables(task: Task, example: Example) -> Variables:
    variables = {name: list(values) for name, values in task.variables(example.input).items()}
    for name, values in variables.items():
        if len(values) != len(example.input):
            raise ProbeError(
                f"The variable {name} needs a value for each token, but has {len(values)} for "
                f"“{example.text}”."
            )
        if not all(isinstance(value, str) for value in values):
            raise ProbeError(
                f"The values of the variable {name} must be strings, but are {values!r:.60} for "
                f'“{example.text}”. Give `str(value)`, or "" where there is none yet.'
            )
    return variables


def _check_its_machine(task: Task, examples: Sequence[Example]) -> None:
    """A subclass with answers of its own would be held to its parent's machine by `fsa`."""
    if (machine := task.machine) is None or (grammar := task.grammar) is None:
        return
    for example in examples:
        moves, answer = grammar.parse(example.input), task.answer(example.input)
        if not moves or not answer:
            continue
        if (expected := machine.answer(moves)) not in (None, " ".join(answer)):
            raise ProbeError(
                f"{type(task).__name__}.answer gives {answer} for “{example.text}”, but its "
                f"`machine` says {expected}. If you have changed a built-in task's answers, set "
                "`machine = None` in your class; or give probe.Automaton another machine."
            )


def _try_sampling(task: Task, complexity: int) -> None:
    sample = f"{type(task).__name__}.sample"
    examples = task.sample(complexity, 2, np.random.default_rng(0))
    if not _are_examples(examples):
        raise ProbeError(f"{sample} must give a list of probe.Example, as `self.example` makes.")
    for example in examples:
        if fault := _fault_of(example, examples[0], task.writes_sequences):
            raise ProbeError(f"{sample} gave {example}, but {fault}.")
