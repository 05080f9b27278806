"""Whether the answers tell all names apart. If not, a subspace can pass with a part of each."""

import math
from collections import defaultdict

import numpy as np

from probe.analysis.intervention.minimal_pairs import MinimalPairs
from probe.models.interface import Model
from probe.tasks.offers import Tokens

CONTEXTS = 8


def names_share_answers(model: Model, pairs: MinimalPairs, rows: np.ndarray) -> bool:
    """True unless every two names are shown to get different answers in some one input."""
    names = list(dict.fromkeys(map(pairs.name, rows)))
    if len(names) > len(set(map(pairs.answer, rows))):
        return True
    by_place = defaultdict(list)
    for row in rows:
        by_place[tuple(pairs.differing_positions(row))].append(row)
    # Where a name never stands, two that mean the same may get different answers.
    for there in by_place.values():
        if len(set(map(pairs.name, there))) == len(names):
            contexts = there[:: math.ceil(len(there) / CONTEXTS)]
            answers = [_answers_with(names, model, pairs, row) for row in contexts]
            return len(set(zip(*answers, strict=True))) < len(names)
    return True


def _answers_with(names: list[Tokens], model: Model, pairs: MinimalPairs, row: int) -> list[Tokens]:
    """With each name in the place of the row's own."""
    positions, step = pairs.differing_positions(row), pairs.steps[row]
    inputs = []
    for name in names:
        replacing = dict(zip(positions, name, strict=True))
        inputs.append(tuple(replacing.get(at, word) for at, word in enumerate(pairs.inputs[row])))
    return [output[step : step + 1] for output in model.outputs(inputs)]
