"""What weights leave unsaid, and a search for a better guess when the given one scores poorly."""

import csv
import io
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, permutations

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from probe.importing.stock import Foreign
from probe.models.architecture import Vocabulary
from probe.models.interface import count_right
from probe.models.recurrent.network import Network
from probe.tasks.base import Example

GOOD_ACCURACY = 0.9
TRIAL_EXAMPLES = 200
MOST_INPUTS_TO_PERMUTE = 6
MOST_TRIALS, PASSES = 1500, 3


@dataclass(frozen=True)
class Guess:
    inputs: Sequence[str]
    classes: Sequence[str]
    nonlinearity: str

    def network(self, foreign: Foreign, context: int | None = None) -> Network:
        vocabulary = Vocabulary(list(self.inputs), list(self.classes), longest_input=context)
        return foreign.network(vocabulary, self.nonlinearity)


def doubts(foreign: Foreign, guess: Guess, examples: Sequence[Example]) -> list[str]:
    chosen = np.random.default_rng(0).permutation(len(examples))[: 5 * TRIAL_EXAMPLES]
    checks = [examples[index] for index in chosen]

    def accuracy(each: Guess) -> float:
        return count_right(each.network(foreign), checks) / len(checks)

    if (given := accuracy(guess)) == 1:
        return []
    poor = given < GOOD_ACCURACY
    best = _best_guess(foreign, guess, checks[:TRIAL_EXAMPLES], reorder=poor)
    advice = "No other choice that was tried does clearly better."
    if 1 - (better := accuracy(best)) < (1 - given) / 2:
        advice = f"It scores {better:.2f} with {_flags(best, guess)}"
    elif not poor:
        return []
    return [
        f"The network scores {'a poor ' if poor else ''}{given:.2f} on its task. Weights do not "
        "record the order of inputs, the order of classes, or tanh against ReLU, and with a wrong "
        f"guess every analysis is nonsense. {advice}"
    ]


def _best_guess(
    foreign: Foreign, given: Guess, examples: Sequence[Example], reorder: bool
) -> Guess:
    kinds = ("tanh", "relu") if foreign.architecture.cell == "srn" else ("tanh",)
    trials = [
        _best_orders(foreign, replace(given, nonlinearity=k), examples, reorder) for k in kinds
    ]
    return max(trials, key=lambda trial: trial[0])[1]


@torch.no_grad()
def _best_orders(
    foreign: Foreign, given: Guess, examples: Sequence[Example], reorder: bool
) -> tuple[int, Guess]:
    """Try orders of the inputs, each with the order of classes that then fits best."""
    network = given.network(foreign)
    batch = network.batch(examples)

    def trial(inputs: Sequence[str]) -> tuple[int, Guess]:
        row = {word: index for index, word in enumerate(inputs)}
        renamed = torch.tensor([row[word] for word in given.inputs])[batch.inputs]
        answers = network(batch._replace(inputs=renamed))[:, 0].argmax(dim=-1)
        confusion = np.eye(len(given.classes)) / 1000  # a tie keeps the given order
        np.add.at(confusion, (answers.numpy(), batch.targets[:, 0].numpy()), 1)
        rows, columns = linear_sum_assignment(confusion, maximize=True)
        classes = [given.classes[column] for column in columns]
        return int(confusion[rows, columns].sum()), replace(given, inputs=inputs, classes=classes)

    orders: list[Sequence[str]] = [given.inputs, sorted(given.inputs)]
    if reorder and len(given.inputs) <= MOST_INPUTS_TO_PERMUTE:
        return max(map(trial, permutations(given.inputs)), key=lambda tried: tried[0])
    best = max(map(trial, orders), key=lambda tried: tried[0])
    if not reorder:
        return best
    pairs = list(islice(combinations(range(len(given.inputs)), 2), MOST_TRIALS // PASSES))
    for first, second in pairs * PASSES:  # too many orders to try them all: climb by swaps
        swapped = list(best[1].inputs)
        swapped[first], swapped[second] = swapped[second], swapped[first]
        best = max(best, trial(swapped), key=lambda tried: tried[0])
    return best


def _flags(better: Guess, given: Guess) -> str:
    flags = (
        [] if better.nonlinearity == given.nonlinearity else ["--nonlinearity", better.nonlinearity]
    )
    for kind in ("inputs", "classes"):
        if list(names := getattr(better, kind)) != list(getattr(given, kind)):
            line = io.StringIO()
            csv.writer(line, lineterminator="").writerow(names)
            flags += [f"--{kind}", line.getvalue()]
    return shlex.join(flags)
