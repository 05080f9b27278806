"""Whether a rebuilt network gives a module's own logits."""

from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import Tensor

from probe.importing.row_order import Guess
from probe.importing.stock import Foreign
from probe.models.adapter.calling import BadForward
from probe.models.adapter.replay import Replay, stock_cell
from probe.models.adapter.screening import LONGEST_TRIED
from probe.models.adapter.wrapped import Wrapped
from probe.tasks.base import Example

LENGTHS = (1, 2, 3, 5, 8, 13, 24, 50, 101, 200, 600)
SHORTEST_EVIDENCE = 3
"""Two networks that could not be compared on so many words are not taken to be the same."""
ROWS = 32
TOLERANCE = 1e-3
LEAST_TOLD_APART = -12
"""Below this log probability, a model that returns probabilities has rounded them away."""


@torch.no_grad()
def same_function(model: Wrapped, foreign: Foreign, guess: Guess) -> bool:
    """On random inputs of every length that a search may reach, and on runs of each word.

    In a chaotic network, rounding alone parts two copies on a long input. An input is left out
    if the rebuilt network cannot agree on it with itself in double precision.
    """
    single, double = guess.network(foreign), guess.network(foreign).double()
    if list(single.vocabulary.outputs) != list(model.vocabulary.outputs):
        return False
    if not _reads_every_word(model):
        return False
    floor = LEAST_TOLD_APART if model.wrapping.probabilities else None
    for length in LENGTHS:
        words = model.some_words(ROWS, length, seed=length)
        runs = torch.arange(min(ROWS // 4, model.wrapping.task_words))
        words[runs] = runs[:, None]
        examples = [Example(model.spelt(row)) for row in words]
        ours, exact = (_normalised(each.logits(examples), floor) for each in (single, double))
        rounding = (ours - exact).abs().amax(dim=1)
        steady = rounding < TOLERANCE / 100 * (1 + exact.abs().amax(dim=1))
        if not steady.any():
            return length > SHORTEST_EVIDENCE
        try:
            theirs = _normalised(model.logits([examples[row] for row in steady.nonzero()]), floor)
        except BadForward:
            return False
        if not theirs.allclose(ours[steady], TOLERANCE, TOLERANCE):
            return False
    return True


def _reads_every_word(model: Wrapped) -> bool:
    """Logits need not show that a long input was cut short, as a network forgets or settles."""
    words, lengths = model.some_words(rows=1, length=LONGEST_TRIED), []

    def note(stock: Any, args: Any, keywords: Any) -> None:
        lengths.append(int(Replay(stock).read(*args, **keywords)[1].sum()))

    with ExitStack() as hooks:
        for stock in filter(stock_cell, model.module.modules()):
            hooks.enter_context(stock.register_forward_pre_hook(note, with_kwargs=True))
        with suppress(BadForward):  # a long input may overflow, after every word is read
            model.trial(words)
    return not lengths or sum(lengths) == words.shape[1]


def _normalised(logits: Tensor, floor: float | None) -> Tensor:
    log_probabilities = logits[:, 0].log_softmax(dim=-1).float().cpu()
    return log_probabilities if floor is None else log_probabilities.clamp(min=floor)
