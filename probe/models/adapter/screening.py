"""What a user's module must do before any finding about it can be believed."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

from probe.models.adapter.calling import BadForward, ForwardFailed
from probe.models.adapter.sequences import WrappedSequences
from probe.models.adapter.wrapped import Wrapped
from probe.tasks.base import Example

LONGEST_TRIED = 2000
"""Past any search: 600 moves of three words."""
SAME = 1e-5
"""For two passes of one shape, which are rounded alike."""


@torch.no_grad()
def screen(model: Wrapped) -> None:
    """The untrained twin is tried too, since saturated units can hide a fault."""
    words, twin = model.some_words(), model.untrained(seed=0)
    model.logits([Example(model.spelt(words[0]))])
    for each in (model, twin):
        _check_it_repeats(each, words)
        _check_rows_are_apart(each, words)
        _check_it_cannot_see_ahead(each, words)
    with _OnlyWeightsOf(model.module):
        model.trial(words)
    if model.functions.step:
        _check_steps(model, words)


@torch.no_grad()
def longest_input(model: Wrapped, known: int) -> int | None:
    """The most words on which `forward` does not fail, given that it takes `known`."""
    limit = _most(lambda n: model.trial(model.some_words(1, n)), known, LONGEST_TRIED, model)
    return None if limit == LONGEST_TRIED else limit


@torch.no_grad()
def longest_output(model: Wrapped, wanted: int) -> int:
    """As many steps as are wanted, or the most that its decoder has positions for."""
    return _most(lambda n: model.trial(model.some_words(1, 1), written=n), 1, wanted, model)


def _most(attempt: Callable[[int], object], known: int, wanted: int, model: Wrapped) -> int:
    """By bisection, the greatest length from `known` to `wanted` on which `attempt` runs."""

    def takes(length: int) -> bool:
        try:
            attempt(length)
        except BadForward as error:
            return not isinstance(error, ForwardFailed)
        return True

    # On a GPU an index that is out of range would spoil the whole process.
    if model.device.type != "cpu" or takes(wanted):
        return wanted
    too_many = wanted
    while too_many - known > 1:
        middle = (known + too_many) // 2
        if takes(middle):
            known = middle
        else:
            too_many = middle
    return known


class _OnlyWeightsOf(TorchFunctionMode):
    """Any other weights would not be saved, and would stay trained in the untrained twin."""

    def __init__(self, module: nn.Module) -> None:
        self._own = set(map(id, module.parameters()))

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for each in pytree.tree_leaves((args, kwargs)):
            if isinstance(each, nn.Parameter) and id(each) not in self._own:
                raise BadForward(
                    "forward uses weights that are not those of the copy that it is given, so no "
                    "control could be trusted. `forward=` must not name your own variable, and "
                    "layers must be in an nn.ModuleList, not in a plain list."
                )
        return func(*args, **kwargs or {})


def _check_it_repeats(model: Wrapped, words: Tensor) -> None:
    if not model.trial(words).allclose(model.trial(words), SAME, SAME):
        raise BadForward(
            "The model answers one input in two ways, even in eval mode. It may draw random "
            "numbers, as F.dropout does without `training=self.training`, or keep its state "
            "between calls."
        )


def _check_rows_are_apart(model: Wrapped, words: Tensor) -> None:
    together, others = model.trial(words), model.some_words(seed=1)
    for row in (0, len(words) - 1):
        among_others = others.index_copy(0, torch.tensor([row]), words[row, None])
        same_among_others = model.trial(among_others)[row].allclose(together[row], SAME, SAME)
        if not (same_among_others and model.close(model.trial(words[row, None])[0], together[row])):
            raise BadForward(
                "The model mixes the rows of a batch: its answer to one input depends on the "
                "others. It is given [batch, steps]; if it is time-first, give "
                "`forward=lambda model, ids: model(ids.T)` (--forward), with `.transpose(0, 1)` "
                "on logits that have a row for each step. Otherwise, give a forward "
                "that calls it a row at a time."
            )


def _check_it_cannot_see_ahead(model: Wrapped, words: Tensor) -> None:
    if isinstance(model, WrappedSequences):
        if not model.close(model.trial(words, written=4)[:, :2], model.trial(words, written=2)):
            raise BadForward(
                "The decoder's logits at a step depend on what is written later. Give it a causal "
                "mask."
            )
    elif model.output == "next-token" and not model.answers_every_prefix:
        raise BadForward(
            "A language model's logits at a step must not depend on later tokens, and these do. "
            'Give it a causal mask, or wrap it with output="tags".'
        )


def _check_steps(model: Wrapped, words: Tensor) -> None:
    if model.output == "sequence":
        raise BadForward("`step=` is for a model that gives a label, tags or the next token.")
    stepping = model.stepping()
    states = stepping.start(len(words))
    for length, column in enumerate(words.T.to(model.device), 1):
        states = stepping.step(states, column)
        whole = model.logits([Example(model.spelt(row)) for row in words[:, :length]])[:, -1]
        if not model.close(stepping.read(states).log_softmax(-1), whole.log_softmax(-1)):
            raise BadForward(f"step and forward give different logits after {length} tokens.")
