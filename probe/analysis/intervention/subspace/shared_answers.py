"""Whether the answers tell all names apart. If not, a subspace can pass with a part of each."""

from collections import defaultdict

import numpy as np

from probe.analysis.intervention.minimal_pairs import MinimalPairs
from probe.models.interface import Model
from probe.tasks.offers import Tokens

CONTEXTS = 8


def names_share_answers(model: Model, pairs: MinimalPairs, rows: np.ndarray) -> bool:
    """There are more names than answers, or two get the same answer wherever they are tried."""
    if len(set(map(pairs.name, rows))) > len(set(map(pairs.answer, rows))):
        return True
    by_size = defaultdict(list)
    for row in rows:
        by_size[len(pairs.name(row))].append(row)
    for alike in by_size.values():
        names = list(dict.fromkeys(map(pairs.name, alike)))
        contexts = alike[::2][:CONTEXTS]  # a pair's two rows are one context
        answers = [_answers_with(names, model, pairs, row) for row in contexts]
        if len(set(zip(*answers, strict=True))) < len(names):
            return True
    return False


def _answers_with(names: list[Tokens], model: Model, pairs: MinimalPairs, row: int) -> list[Tokens]:
    """With each name in the place of the row's own."""
    positions, step = pairs.differing_positions(row), pairs.steps[row]
    inputs = []
    for name in names:
        replacing = dict(zip(positions, name, strict=True))
        inputs.append(tuple(replacing.get(at, word) for at, word in enumerate(pairs.inputs[row])))
    return [output[step : step + 1] for output in model.outputs(inputs)]
