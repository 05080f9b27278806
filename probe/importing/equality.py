"""Whether a rebuilt network gives a module's own logits."""

import torch
from torch import Tensor

from probe.importing.row_order import Reading
from probe.importing.stock import Foreign
from probe.models.adapter.calling import BadForward
from probe.models.adapter.wrapped import Wrapped
from probe.tasks.base import Example

LENGTHS = (1, 2, 3, 5, 8, 13, 24, 50, 101, 200, 600)
ROWS = 32
TOLERANCE = 1e-3
LEAST_TOLD_APART = -12
"""Below this log probability, a model that returns probabilities has rounded them away."""


@torch.no_grad()
def same_function(model: Wrapped, foreign: Foreign, reading: Reading) -> bool:
    """On random inputs of every length that a search may reach, and on runs of each word.

    In a chaotic network, rounding alone parts two copies on a long input. An input is left out
    if the rebuilt network cannot agree on it with itself in double precision.
    """
    single, double = reading.network(foreign), reading.network(foreign).double()
    if list(single.vocabulary.outputs) != list(model.vocabulary.outputs):
        return False
    floor = LEAST_TOLD_APART if model.wrapping.probabilities else None
    for length in LENGTHS:
        words = model.some_words(ROWS, length, seed=length)
        runs = torch.arange(min(ROWS // 4, model.wrapping.task_words))
        words[runs] = runs[:, None]
        examples = [Example(model.spelt(row)) for row in words]
        ours, exact = (_normalised(each.logits(examples), floor) for each in (single, double))
        steady = (ours - exact).abs().amax(dim=1) < TOLERANCE / 100 * (1 + exact.abs().amax(dim=1))
        if not steady.any():
            return length > LENGTHS[2]
        try:
            theirs = _normalised(model.logits([examples[row] for row in steady.nonzero()]), floor)
        except BadForward:
            return False
        if not theirs.allclose(ours[steady], TOLERANCE, TOLERANCE):
            return False
    return True


def _normalised(logits: Tensor, floor: float | None) -> Tensor:
    log_probabilities = logits[:, 0].log_softmax(dim=-1).float().cpu()
    return log_probabilities if floor is None else log_probabilities.clamp(min=floor)
