"""The labels of the eraser that serves as a control.

An eraser takes away whatever is correlated with its variable. So one for a variable that nothing
reads still does harm, if that variable goes with what the task needs. Labels that are shuffled
only among inputs that are alike in that respect go with it just as closely.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from probe.results.wording import joined


def shuffled(
    labels: np.ndarray, needed: Mapping[str, np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, str | None]:
    """With the names of what was kept. `needed` has what matters most first."""
    first = next(iter(needed.values()))
    if _one_determines_the_other(labels, first):  # then the correlation is no accident
        return rng.permutation(labels), None
    alike = defaultdict(list)
    for row, values in enumerate(zip(*needed.values(), strict=True)):
        alike[values].append(row)
    mixed = labels.copy()
    for rows in alike.values():
        mixed[rows] = rng.permutation(labels[rows])
    return mixed, joined(needed)


def _one_determines_the_other(first: np.ndarray, second: np.ndarray) -> bool:
    return len(set(zip(first, second, strict=True))) == max(len(set(first)), len(set(second)))
