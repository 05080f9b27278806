"""Warnings for a model that does so badly at its task that it may have been described wrongly."""

import csv
import io
import shlex
from collections import Counter
from collections.abc import Sequence

import numpy as np

from probe.importing.row_order import Guess, best_guess
from probe.importing.stock import Foreign
from probe.models.adapter.wrapped import Wrapped
from probe.models.interface import Model, count_right
from probe.models.surprisal import mean_surprisal
from probe.results.rounding import decimal
from probe.tasks.base import Example

GOOD_ACCURACY = 0.9
EXAMPLES_TO_JUDGE_BY = 1000
NEGLIGIBLE_BITS = 0.005


def doubts_of_weights(foreign: Foreign, guess: Guess, examples: Sequence[Example]) -> list[str]:
    examples = _some_of(examples)
    accuracy = _accuracy(guess.network(foreign), examples)
    if accuracy == 1:
        return []
    is_poor = accuracy < GOOD_ACCURACY
    best = best_guess(foreign, guess, examples, reorder=is_poor)
    best_accuracy = _accuracy(best.network(foreign), examples)
    halves_the_errors = 1 - best_accuracy < (1 - accuracy) / 2
    if halves_the_errors:
        advice = f"It scores {decimal(best_accuracy)} with {_flags(best, guess)}"
    elif is_poor:
        advice = "No other choice that was tried does clearly better."
    else:
        return []
    return [
        f"The network scores {'a poor ' if is_poor else ''}{decimal(accuracy)} on its task. "
        "Weights do not record the order of inputs, the order of classes, or tanh against ReLU, "
        f"and with a wrong guess every analysis is nonsense. {advice}"
    ]


def doubts_of_module(model: Wrapped, examples: Sequence[Example]) -> list[str]:
    examples = _some_of(examples)
    if model.output == "next-token":
        return _doubts_of_language_model(model, examples)
    if (accuracy := _accuracy(model, examples)) >= GOOD_ACCURACY:
        return []
    constant = max(Counter(each.target for each in examples).values()) / len(examples)
    return [
        f"The model scores a poor {decimal(accuracy)} on its task, where one answer for all gets "
        f"{decimal(constant)}. It is called by its own forward, so if it should do better, check "
        "the order of its inputs and classes, its start and end tokens, and how long its inputs "
        "were."
    ]


def _doubts_of_language_model(model: Wrapped, examples: Sequence[Example]) -> list[str]:
    bits = mean_surprisal(model, [example.input for example in examples])
    choices = model.wrapping.task_words + (0 if model.end_token is None else 1)
    uniform = float(np.log2(choices))
    if not bits > uniform + NEGLIGIBLE_BITS:  # NaN, where nothing was predicted, is no doubt
        return []
    return [
        f"The model takes {decimal(bits)} bits a token on its task's strings, where a uniform "
        f"guess takes {decimal(uniform)}. If it should do better, check the order of its inputs, "
        "its start and end tokens, and how long its strings were."
    ]


def _some_of(examples: Sequence[Example]) -> list[Example]:
    chosen = np.random.default_rng(0).permutation(len(examples))[:EXAMPLES_TO_JUDGE_BY]
    return [examples[index] for index in chosen]


def _accuracy(model: Model, examples: Sequence[Example]) -> float:
    return count_right(model, examples) / len(examples)


def _flags(better: Guess, given: Guess) -> str:
    words = []
    if better.nonlinearity != given.nonlinearity:
        words += ["--nonlinearity", better.nonlinearity]
    if list(better.inputs) != list(given.inputs):
        words += ["--inputs", _with_commas(better.inputs)]
    if list(better.classes) != list(given.classes):
        words += ["--classes", _with_commas(better.classes)]
    return shlex.join(words)


def _with_commas(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()
