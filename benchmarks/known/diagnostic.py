"""`diagnostic` on a variable that a generated network is known to hold, or known to lack.

Where a verdict compares with a baseline, the judge measures that baseline by its own means.
"""

import random
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import probe
from known.drawing import Trial, one_of, seed_from, some_shape, some_task
from probe import Machine, testing
from probe.runs.run import Run
from probe.tasks.base import Example

Sentence = tuple[str, ...]
Labelling = Callable[[Sentence], list[Any]]
"""A value for each token."""
HELD = ("followed state", "present state", "held number")
LACKED = ("absent state", "hash of prefix", "coin per sentence", "absent number")
DULL = ("position", "current word")
SIZES = ((40, 20, 30), (120, 8, 16), (300, 4, 12), (600, 4, 10))
"""How many sentences, and their least and greatest length."""
JUDGES_SENTENCES = 400
NEARLY_PERFECT = 0.98
FAR_FROM_PERFECT = 0.7
UNPREDICTABLE = 0.03
"""As shares of the room between chance and a perfect score."""


@dataclass(frozen=True)
class Case:
    truth: str
    run: Run
    labelling: Labelling
    further: list[Sentence]
    """Sentences like those that were analysed, for the judge."""


def trial(rng: np.random.Generator) -> Trial:
    kinds = one_of([HELD, HELD, LACKED, LACKED, DULL], rng)  # held as often as lacked
    truth, task = one_of(kinds, rng), some_task(rng)
    count, *lengths = one_of(SIZES, rng)
    further = sentences(task.words, JUDGES_SENTENCES, lengths, rng)
    labelling, present = variable(truth, task, further, rng)
    run = testing.network(task, present=present, examples=50, **some_shape(rng))
    given = sentences(task.words, count, lengths, rng)
    table = pd.DataFrame(
        {"input": " ".join(each), "drawn": " ".join(map(str, labelling(each)))} for each in given
    )
    result = probe.analyze("diagnostic", run, input=table, variable="drawn", sample=5000)
    verdict = result.runs[0]["variables"]["drawn"]["verdict"]
    if verdict == "cannot-tell":
        return Trial(truth, verdict, "cannot tell", result.findings[0])
    is_right = is_true(verdict, Case(truth, run, labelling, further))
    return Trial(truth, verdict, "right" if is_right else "false", result.findings[0])


def sentences(
    words: Sequence[str], count: int, lengths: Sequence[int], rng: np.random.Generator
) -> list[Sentence]:
    sizes = rng.integers(lengths[0], lengths[1] + 1, size=count)
    return list(dict.fromkeys(tuple(rng.choice(words, size).tolist()) for size in sizes))


def variable(
    truth: str, task: Machine, further: list[Sentence], rng: np.random.Generator
) -> tuple[Labelling, list[Machine]]:
    """And the machines that the network must keep beside the task's."""
    salt, words, classes = seed_from(rng), task.words, int(rng.integers(2, 5))

    def noise(key: object) -> float:
        return random.Random(f"{salt} {key}").random()

    def of_prefix(function: Callable[[Sentence], Any]) -> Labelling:
        return lambda tokens: [function(tokens[: end + 1]) for end in range(len(tokens))]

    match truth:
        case "followed state":
            return states_of(task), []
        case "present state":
            kept = testing.random_machine(int(rng.integers(2, 9)), len(words), seed=salt)
            return states_of(kept), [kept]
        case "held number":
            kept = testing.random_machine(int(rng.integers(3, 9)), len(words), seed=salt)
            levels = rng.permutation(len(kept.states))
            return of_prefix(lambda read: levels[kept.path(read)[-1]] + noise(read) / 20), [kept]
        case "absent state":
            return states_of(unrelated_machine(task, further, rng)), []
        case "hash of prefix":
            return of_prefix(lambda read: int(classes * noise(read))), []
        case "coin per sentence":
            return lambda tokens: [noise(tokens) < 0.5] * len(tokens), []
        case "absent number":
            return of_prefix(noise), []
        case "position":
            limit = np.mean([len(each) for each in further]) / 2
            rule = one_of([lambda n: n % classes, lambda n: n > limit, lambda n: n**0.5], rng)
            return of_prefix(lambda read: rule(len(read))), []
        case _:
            return of_prefix(lambda read: words.index(read[-1]) % classes), []


def states_of(machine: Machine) -> Labelling:
    return lambda tokens: [f"s{state}" for state in machine.path(tokens)[1:]]


def unrelated_machine(task: Machine, further: list[Sentence], rng: np.random.Generator) -> Machine:
    """Each word permutes its states, so it never forgets, and no recent words give it away."""
    while True:
        size = int(rng.integers(2, 8))
        moves = {word: rng.permutation(size).tolist() for word in task.words}
        drawn = testing.machine(0, lambda state, word, by=moves: by[word][state], str, task.words)
        if len(drawn.states) == 1:
            continue
        read, labels = rows_of(further, states_of(drawn))
        held = [str((task.path(each)[-2], each[-1])) for each in read]
        if max(table_skill(held, labels), surface_skill(read, labels)) < UNPREDICTABLE:
            return drawn


def is_true(verdict: str, case: Case) -> bool:
    if case.truth in LACKED:
        return verdict == "not-decodable"
    if case.truth in DULL:  # the top layer may or may not hold it, but nothing can beat its table
        if verdict == "as-surface":
            return reader_skill(case) > FAR_FROM_PERFECT
        return verdict == "not-decodable" and reader_skill(case) < NEARLY_PERFECT
    surface = surface_skill(*rows_of(case.further, case.labelling))
    if verdict == "as-surface":
        return surface > FAR_FROM_PERFECT
    if verdict == "as-untrained":
        return reader_skill(case, untrained=True) > FAR_FROM_PERFECT
    if verdict == "decodable":
        return max(surface, reader_skill(case, untrained=True)) < NEARLY_PERFECT
    return False  # it is held exactly, so "partly" is as wrong as "not"


def rows_of(inputs: list[Sentence], labelling: Labelling) -> tuple[list[Sentence], np.ndarray]:
    """Each distinct prefix and its value, shuffled, as the short ones would all come first."""
    values = {
        tokens[: end + 1]: value for tokens in inputs for end, value in enumerate(labelling(tokens))
    }
    read = random.Random(0).sample(list(values), len(values))
    return read, np.array([values[each] for each in read])


def surface_skill(read: list[Sentence], labels: np.ndarray) -> float:
    by_words = [str(each[-3:]) for each in read]
    by_position = [str((len(each), each[-1])) for each in read]
    return max(table_skill(by_words, labels), table_skill(by_position, labels))


def table_skill(keys: list[str], labels: np.ndarray) -> float:
    table = DecisionTreeRegressor() if labels.dtype == float else DecisionTreeClassifier()
    return skill(table, OneHotEncoder().fit_transform(np.array(keys)[:, None]), labels)


def reader_skill(case: Case, untrained: bool = False) -> float:
    examples = [Example(tokens, (), "new") for tokens in case.further]
    trace = case.run.states(examples, untrained=untrained)
    prefixes = [tokens[: end + 1] for tokens in case.further for end in range(len(tokens))]
    state_of = dict(zip(prefixes, trace[trace.sites.top()[0].name].astype(float), strict=True))
    read, labels = rows_of(case.further, case.labelling)
    read, labels = read[:2000], labels[:2000]
    model = (
        RidgeCV([1e-4, 1e-2, 1])
        if labels.dtype == float
        else LogisticRegression(C=1e3, max_iter=200)
    )
    states = np.array([state_of[each] for each in read])
    with warnings.catch_warnings(action="ignore"):  # it need not converge to predict
        return skill(make_pipeline(StandardScaler(), model), states, labels)


def skill(model: Any, features: Any, labels: np.ndarray) -> float:
    """On the last quarter of the rows: 0 for a constant's score, and 1 for a perfect one."""
    cut = 3 * len(labels) // 4
    constant = DummyRegressor() if labels.dtype == float else DummyClassifier()
    chance = constant.fit(features[cut:], labels[cut:]).score(features[cut:], labels[cut:])
    reached = model.fit(features[:cut], labels[:cut]).score(features[cut:], labels[cut:])
    return (reached - chance) / (1 - chance)
