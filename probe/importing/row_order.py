"""What weights leave unsaid, and a search for a better guess when the given one scores poorly."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, permutations
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from probe.importing.stock import Foreign
from probe.models.architecture import Vocabulary
from probe.models.recurrent.network import Network
from probe.tasks.base import Example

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


class Scored(NamedTuple):
    right: int
    guess: Guess


def best_guess(foreign: Foreign, given: Guess, examples: Sequence[Example], reorder: bool) -> Guess:
    """Unless `reorder`, the inputs are tried only as they are given, and sorted."""
    kinds = ("tanh", "relu") if foreign.architecture.cell == "srn" else ("tanh",)
    guesses = (replace(given, nonlinearity=kind) for kind in kinds)
    trials = (_best_orders(foreign, guess, examples[:TRIAL_EXAMPLES], reorder) for guess in guesses)
    return _best(trials).guess


@torch.no_grad()
def _best_orders(
    foreign: Foreign, given: Guess, examples: Sequence[Example], reorder: bool
) -> Scored:
    """Try orders of the inputs, each with the order of classes that then fits best."""
    network = given.network(foreign)
    batch = network.batch(examples)

    def trial(inputs: Sequence[str]) -> Scored:
        row = {word: index for index, word in enumerate(inputs)}
        renamed = torch.tensor([row[word] for word in given.inputs])[batch.inputs]
        answers = network(batch._replace(inputs=renamed))[:, 0].argmax(dim=-1)
        confusion = np.eye(len(given.classes)) / 1000  # a tie keeps the given order
        np.add.at(confusion, (answers.numpy(), batch.targets[:, 0].numpy()), 1)
        rows, columns = linear_sum_assignment(confusion, maximize=True)
        classes = [given.classes[column] for column in columns]
        right = int(confusion[rows, columns].sum())
        return Scored(right, replace(given, inputs=inputs, classes=classes))

    if reorder and len(given.inputs) <= MOST_INPUTS_TO_PERMUTE:
        return _best(map(trial, permutations(given.inputs)))
    best = _best([trial(given.inputs), trial(sorted(given.inputs))])
    if not reorder:
        return best
    # There are too many orders to try them all, so climb by swaps.
    pairs = list(islice(combinations(range(len(given.inputs)), 2), MOST_TRIALS // PASSES))
    for _ in range(PASSES):
        for first, second in pairs:
            swapped = list(best.guess.inputs)
            swapped[first], swapped[second] = swapped[second], swapped[first]
            best = _best([best, trial(swapped)])
    return best


def _best(trials: Iterable[Scored]) -> Scored:
    """The first, of any that tie."""
    return max(trials, key=lambda trial: trial.right)
