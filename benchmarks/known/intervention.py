"""`intervention`, on a variable that is known to be used, only present, absent, or noise.

A variable is drawn again where the machines leave the truth open, which is decided before any
network is made: see `_is_apart` and `_needs`.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np

import probe
from known.drawing import Trial, one_of, seed_from, some_shape, some_task
from probe import Machine, testing

Variable = Callable[[Sequence[str]], object]
LONGEST = 10
RECENT_WORDS = 4
GUESSABLE = 0.8


@dataclass(frozen=True)
class Case:
    truth: str
    task: Machine
    variable: Variable | None
    """None for the task's own state."""
    right: tuple[str, ...]
    present: tuple[Machine, ...] = ()


def trial(rng: np.random.Generator) -> Trial:
    case = one_of([_state, _used, _present, _present, _absent, _noise], rng)(rng)
    run = testing.network(
        case.task, present=case.present, max_length=LONGEST, examples=400, **some_shape(rng)
    )
    variables = {"variable": {"variable": case.variable}} if case.variable else {}
    try:
        result = probe.analyze("intervention", run, **variables)
    except probe.ProbeError as refusal:
        return Trial(case.truth, "refused", "cannot tell", str(refusal))
    verdict, sentence = result.runs[0]["verdict"], result.findings[0]
    if verdict == "cannot-tell":
        return Trial(case.truth, verdict, "cannot tell", sentence)
    return Trial(case.truth, verdict, "right" if verdict in case.right else "false", sentence)


def _state(rng: np.random.Generator) -> Case:
    return Case("the state", _task_with_memory(rng), None, right=("used",))


def _used(rng: np.random.Generator) -> Case:
    while True:
        base = _task_with_memory(rng, most_states=4)
        variable = _other_machine(base, rng, most_states=len(base.moore.answers))
        task = testing.using(base, variable)
        if _has_memory(task) and _needs(task, variable):
            return Case("used", task, variable, right=("used", "part-of-used"))


def _present(rng: np.random.Generator) -> Case:
    task, variable = _two_apart(rng)
    return Case("only present", task, variable, right=("not-used",), present=(variable,))


def _absent(rng: np.random.Generator) -> Case:
    """If the last few words give it away, the network's echo of them may hold it after all."""
    task, variable = _two_apart(rng)
    if _share_guessed(task, variable) >= GUESSABLE:
        return Case("absent, but guessable", task, variable, right=("not-decodable", "not-used"))
    return Case("absent", task, variable, right=("not-decodable",))


def _noise(rng: np.random.Generator) -> Case:
    salt, values = seed_from(rng), int(rng.integers(2, 6))

    def noise(prefix: Sequence[str]) -> int:
        seed = [salt, zlib.crc32(" ".join(prefix).encode())]  # a CRC alone is linear in its input
        return int(np.random.SeedSequence(seed).generate_state(1)[0] % values)

    return Case("noise", _task_with_memory(rng), noise, right=("not-decodable",))


def _task_with_memory(rng: np.random.Generator, most_states: int = 8) -> Machine:
    while not _has_memory(task := some_task(rng, most_states)):
        pass
    return task


def _has_memory(task: Machine) -> bool:
    """If the last word alone decides the answer, no later step needs any state."""
    return any(row != task.transitions[0] for row in task.transitions)


def _other_machine(task: Machine, rng: np.random.Generator, most_states: int = 4) -> Machine:
    """Its answer is its state."""
    states = int(rng.integers(2, most_states + 1))
    return testing.random_machine(states, len(task.words), classes=states, seed=seed_from(rng))


def _two_apart(rng: np.random.Generator) -> tuple[Machine, Machine]:
    while True:
        task = _task_with_memory(rng)
        if _is_apart(task, variable := _other_machine(task, rng)):
            return task, variable


def _states_together(task: Machine, variable: Machine) -> set[tuple[int, int]]:
    """The pairs of states that some input leads to."""
    found: set[tuple[int, int]] = set()
    newest = {(0, 0)}
    while newest:
        steps = ((task.transitions[own], variable.transitions[other]) for own, other in newest)
        newest = {(own[word], other[word]) for own, other in steps for word in task.words} - found
        found |= newest
    return found


def _needs(task: Machine, variable: Machine) -> bool:
    """Whether the network has to tell the values apart, which `using` may minimise away."""
    pairs = _states_together(task, variable)
    return len(pairs) == len({own for own, _ in pairs})


def _is_apart(task: Machine, variable: Machine) -> bool:
    """If one machine's state fixed the other's, what the variable says would be used after all."""
    pairs = _states_together(task, variable)
    return all(len(pairs) > len(set(states)) for states in zip(*pairs, strict=True))


def _share_guessed(task: Machine, variable: Machine) -> float:
    """How often its value is guessed from the last few words and the task's state before them."""
    chances = {(0, 0): 1.0}
    for _ in range(LONGEST - RECENT_WORDS):
        earlier, chances = chances, defaultdict(float)
        for ((own, other), chance), word in product(earlier.items(), task.words):
            after = task.transitions[own][word], variable.transitions[other][word]
            chances[after] += chance / len(task.words)
    guesses: dict[object, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for recent in product(task.words, repeat=RECENT_WORDS):
        for (own, other), chance in chances.items():
            value = reduce(lambda state, word: variable.transitions[state][word], recent, other)
            guesses[own, recent][value] += chance
    return sum(max(each.values()) for each in guesses.values()) / len(task.words) ** RECENT_WORDS
