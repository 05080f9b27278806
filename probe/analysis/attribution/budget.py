"""How much of the work fits in a budget, which counts the tokens put through the network.

Each method reads an input once for each of its words or outputs, so work grows with the square of
the length. What is given up first is what matters least to where the weight lies.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from probe.errors import NotApplicable

FEW_OUTPUT_TOKENS = 4
READINGS_TO_CHECK = 5
"""That the words reach the answer through the embeddings alone."""


@dataclass(frozen=True)
class Size:
    """Of one input."""

    words: int
    closing: int
    """Tokens that the model adds, which are occluded too."""
    outputs: int
    tokens: int
    """In one reading, which for a decoder takes in its output too."""
    rows_in_a_pass: int


@dataclass(frozen=True)
class Workload:
    """What is to be explained, and how finely."""

    inputs: Sequence[int]
    """Which to explain."""
    points: int
    """On the path of integrated gradients."""
    substitutes: int
    output_tokens: int | None = None
    """How many of each input's get integrated gradients, if not all."""
    positions: int | None = None
    """How many of each input's are occluded and replaced, if not all."""

    def cost(self, sizes: Sequence[Size]) -> int:
        chosen = [sizes[index] for index in self.inputs]
        checks = READINGS_TO_CHECK * max(size.tokens for size in sizes)
        return checks + sum(self._readings(size) * size.tokens for size in chosen)

    def _readings(self, size: Size) -> int:
        outputs = min(size.outputs, self.output_tokens or size.outputs)
        positions = min(size.words, self.positions or size.words)
        along_paths = outputs * (self.points + 2)  # and both ends, for the convergence error
        altered = [positions + size.closing, positions * self.substitutes]
        unaltered = 1 + sum(math.ceil(rows / size.rows_in_a_pass) for rows in altered)
        return along_paths + sum(altered) + unaltered


def cut_to(
    budget: int, whole: Workload, sizes: Sequence[Size], rng: np.random.Generator
) -> Workload:
    """Fewer substitutes, then output tokens, then inputs, and last of all fewer positions."""
    workload = whole
    while workload.cost(sizes) > budget and workload.substitutes > 1:
        workload = replace(workload, substitutes=workload.substitutes - 1)
    if workload.cost(sizes) <= budget:
        return workload
    if max(size.outputs for size in sizes) > FEW_OUTPUT_TOKENS:
        workload = replace(workload, output_tokens=FEW_OUTPUT_TOKENS)

    order = rng.permutation(workload.inputs).tolist()

    def cost_of(count: int) -> int:
        return replace(workload, inputs=order[:count]).cost(sizes)

    if count := bisect_right(range(1, len(order) + 1), budget, key=cost_of):
        return replace(workload, inputs=sorted(order[:count]))

    def cost_with(positions: int) -> int:
        return replace(workload, inputs=order[:1], positions=positions).cost(sizes)

    words = sizes[order[0]].words
    if positions := bisect_right(range(1, words), budget, key=cost_with):
        return replace(workload, inputs=order[:1], positions=positions)
    raise NotApplicable(f"an input of {words:,} tokens needs a --budget of at least {cost_with(1)}")


def some_of(total: int, count: int | None, rng: np.random.Generator) -> list[int]:
    """So many numbers below `total`, in order; all of them for None."""
    if count is None or count >= total:
        return list(range(total))
    return sorted(rng.choice(total, count, replace=False).tolist())
