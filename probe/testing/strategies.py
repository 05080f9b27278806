"""What a network might do in place of its task, each as a machine."""

from collections.abc import Mapping

from probe.errors import ProbeError, unknown
from probe.results.machine import Machine
from probe.tasks.base import Tokens
from probe.testing.machines import machine


def constant(task: Machine, answer: str) -> Machine:
    """Always gives one answer."""
    return machine(0, lambda state, word: 0, lambda state: answer, task.words)


def last_words(task: Machine, count: int) -> Machine:
    """Gives the task's answer to the last `count` words alone."""
    _check_positive(count)
    none: Tokens = ()
    return machine(none, lambda kept, word: (*kept, word)[-count:], task.moore.answer, task.words)


def first_words(task: Machine, count: int) -> Machine:
    """Gives the task's answer to the first `count` words alone."""
    _check_positive(count)
    none: Tokens = ()
    return machine(none, lambda kept, word: (*kept, word)[:count], task.moore.answer, task.words)


def bag_of_words(task: Machine, modulus: int = 2) -> Machine:
    """Ignores order: gives the task's answer to the words once they are sorted.

    It keeps each word's count as 0, or as 1 to `modulus` round and round.
    """
    _check_positive(modulus)

    def step(counts: tuple[int, ...], read: str) -> tuple[int, ...]:
        pairs = zip(task.words, counts, strict=True)
        return tuple(count % modulus + 1 if word == read else count for word, count in pairs)

    def answer(counts: tuple[int, ...]) -> str | None:
        pairs = zip(task.words, counts, strict=True)
        return task.moore.answer([word for word, count in pairs for _ in range(count)])

    return machine((0,) * len(task.words), step, answer, task.words)


def merged_classes(task: Machine, said_for: Mapping[str, str]) -> Machine:
    """Follows the task, but where the answer is a key of `said_for`, gives its value."""
    if strange := set(said_for) - set(task.moore.answers):
        raise unknown("answer", min(strange), task.moore.answers)

    def answer(state: int) -> str | None:
        return said_for.get(task.outputs[state] or "", task.outputs[state])

    return machine(0, lambda state, word: task.transitions[state][word], answer, task.words)


def using(task: Machine, variable: Machine) -> Machine:
    """A machine whose answer needs `variable`, whose nth value moves the task's on n classes."""
    classes, values = task.moore.answers, variable.moore.answers
    if len(values) > len(classes) or set(variable.words) != set(task.words):
        raise ProbeError("The variable needs the task's words, and no more values than classes.")

    def step(states: tuple[int, int], word: str) -> tuple[int, int]:
        return task.transitions[states[0]][word], variable.transitions[states[1]][word]

    def answer(states: tuple[int, int]) -> str | None:
        own, value = task.outputs[states[0]], variable.outputs[states[1]]
        if own not in classes or value not in values:  # before the first word
            return None
        return classes[(classes.index(own) + values.index(value)) % len(classes)]

    return machine((0, 0), step, answer, task.words)


def _check_positive(count: int) -> None:
    if count < 1:
        raise ProbeError(f"A strategy needs a count from 1, not {count}.")
