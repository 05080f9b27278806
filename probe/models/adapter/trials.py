"""Experiments that show which of a module's values belong to which row and token.

Shapes alone cannot: a batch may be sorted or reversed, and a model may add tokens of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from probe.models.adapter.alignment import first_to_change, in_a_band, most_changed, placed
from probe.models.adapter.hooks import Outlet
from probe.models.adapter.layout import (
    BY_STEP,
    FIXED,
    Growth,
    growth,
    layout_of,
    tensors_in,
    with_tensor,
)
from probe.models.adapter.replay import Replay, stock_cell

ROWS, WORDS, WRITTEN = 5, 6, 3
NOTICEABLE = 1e-5
"""As a share of the largest value."""

Pass = Callable[[Tensor, int], Tensor]
"""Runs the module on words, as numbers from 0 of [rows, steps], with so many steps written."""


class Call(NamedTuple):
    returned: list[Tensor]
    read: Tensor | None
    """A stock recurrent module's input, as [rows, steps, features]."""
    order: int
    """How many calls of any submodule finished before it."""


Calls = dict[str, list[Call]]
"""By submodule."""


class Trials:
    def __init__(self, module: nn.Module, run: Pass, words: int, context: int | None) -> None:
        self.module, self._run = module, run
        self.length = WORDS if context is None else max(1, min(WORDS, context - 1))
        generator = torch.Generator().manual_seed(0)
        ids = torch.randint(words, (ROWS + 1, self.length + 1), generator=generator)
        base = self._ids = ids[:ROWS, : self.length]
        self.base, self.logits = self._watched(base)
        self._larger = [
            self._watched(ids[:, : self.length])[0],
            self._watched(ids[:ROWS])[0],
            self._watched(base, WRITTEN + 1)[0],
        ]

        def with_other_words(*index: int | slice) -> Calls:
            changed = base.clone()
            changed[index] = (changed[index] + 1) % words
            return self._watched(changed)[0]

        self._by_position = [with_other_words(slice(None), at) for at in range(self.length)]
        self._by_row = [with_other_words(row) for row in range(ROWS)]

    def outlets(self, submodule: str, units: Growth = FIXED) -> Iterator[Outlet]:
        """Each tensor that it returns with a vector for each row and step. Offsets are not set."""
        calls = [each.get(submodule, []) for each in (self.base, *self._larger)]
        if not all(calls):
            return
        grown = growth([len(each) for each in calls])
        # A loop may follow a call for the whole input, as with an embedding that both sides share.
        choices: Sequence[int | None] = range(len(calls[0])) if grown == FIXED else (None, 0)
        for call in choices:
            tensors = [each[call or 0].returned for each in calls]
            for index, versions in enumerate(zip(*tensors, strict=False)):
                shapes = [tensor.shape for tensor in versions]
                for side in BY_STEP:
                    layout = layout_of(shapes, grown if call is None else FIXED, side, units)
                    if layout is not None:
                        yield Outlet(submodule, call, index, layout, side)

    def values(self, outlet: Outlet, calls: Calls | None = None) -> Tensor | None:
        """[rows, steps, units], or None if the calls of a loop do not fit together."""
        try:
            pieces = [call.returned[outlet.index or 0] for call in self._calls(outlet, calls)]
            return torch.cat([outlet.layout.arranged(piece) for piece in pieces], dim=1).float()
        except (RuntimeError, IndexError):
            return None

    def order(self, outlet: Outlet) -> int:
        return self._calls(outlet)[0].order

    def averages(self, outlet: Outlet) -> bool:
        return outlet.layout.averages(self._calls(outlet)[0].returned[outlet.index or 0])

    def aligned(self, outlet: Outlet) -> tuple[Outlet, bool] | None:
        """With its offset, and whether it is causal; None if its steps are not the tokens' own."""
        if (values := self.values(outlet)) is None or not self._keeps_rows(outlet):
            return None
        if outlet.side == "decoder":
            return (outlet, True) if values.shape[1] == WRITTEN else None
        changes = self._changes(partial(self.values, outlet))
        # A recurrent state may change most anywhere, but it stands where its input does.
        is_recurrent = self._calls(outlet)[0].read is not None
        placing = self._changes(partial(self._read_by, outlet)) if is_recurrent else changes
        one_way = placed(first_to_change, changes)
        signs = (first_to_change, most_changed, in_a_band)
        place = one_way or next(filter(None, (placed(sign, placing) for sign in signs)), None)
        if place is None:
            return None
        offset, backwards = place
        added = values.shape[1] - self.length
        causal = one_way is not None and not backwards
        return replace(outlet, offset=offset, added_steps=added, backwards=backwards), causal

    def has_context(self, outlet: Outlet) -> bool:
        """Whether any word moves a step but its own."""
        moved = self._changes(partial(self.values, outlet)) > 0
        return outlet.side == "decoder" or bool((moved.sum(dim=1) > 1).any())

    def disturbed(self, outlet: Outlet, word: int | None = None) -> tuple[Calls, Tensor]:
        """With noise on all that the outlet's call returns, or only on its vector at one word."""
        calls, generator = count(), torch.Generator().manual_seed(0)

        def noisy(tensor: Tensor) -> Tensor:
            return tensor + torch.randn(tensor.shape, generator=generator).to(tensor)

        def disturb(submodule: Any, args: Any, returned: Any) -> Any:
            if outlet.call not in (None, call := next(calls)):
                return None
            if word is None:
                for index, tensor in enumerate(tensors_in(returned)):
                    returned = with_tensor(returned, index, noisy(tensor))
                return returned
            step = outlet.offset + (self.length - 1 - word if outlet.backwards else word)
            tensor = tensors_in(returned)[outlet.index or 0]
            values = outlet.layout.arranged(tensor)
            steps = torch.arange(values.shape[1]) + (call if outlet.call is None else 0)
            values = noisy(values).where((steps == step).to(values.device)[:, None], values)
            return with_tensor(returned, outlet.index or 0, outlet.layout.restored(values, tensor))

        with self.module.get_submodule(outlet.submodule).register_forward_hook(disturb):
            return self._watched(self._ids)

    def moves(self, outlet: Outlet, calls: Calls) -> bool:
        return bool(_moved(self.values(outlet), self.values(outlet, calls)).any())

    def _calls(self, outlet: Outlet, calls: Calls | None = None) -> list[Call]:
        own = (calls or self.base)[outlet.submodule]
        return own if outlet.call is None else [own[outlet.call]]

    def _read_by(self, outlet: Outlet, calls: Calls | None = None) -> Tensor:
        return torch.cat([c.read for c in self._calls(outlet, calls) if c.read is not None], dim=1)

    def _changes(self, values: Callable[[Calls], Tensor | None]) -> Tensor:
        """[position of the changed word, step]: how far each step moves."""
        before = values(self.base)
        return torch.stack([_moved(before, values(calls)).sum(0) for calls in self._by_position])

    def _keeps_rows(self, outlet: Outlet) -> bool:
        before = self.values(outlet)
        moved = [_moved(before, self.values(outlet, calls)).sum(1) for calls in self._by_row]
        return not torch.stack(moved).fill_diagonal_(0).any()

    @torch.no_grad()
    def _watched(self, ids: Tensor, written: int = WRITTEN) -> tuple[Calls, Tensor]:
        calls: Calls = defaultdict(list)
        finished = count()

        def keep(name: str, submodule: Any, args: Any, keywords: Any, returned: Any) -> None:
            read = Replay(submodule).read(*args, **keywords)[0] if stock_cell(submodule) else None
            tensors = [each.clone() for each in tensors_in(returned)]
            calls[name].append(Call(tensors, read, next(finished)))

        with ExitStack() as hooks:
            for name, submodule in self.module.named_modules():
                if name and not isinstance(submodule, torch.jit.ScriptModule):
                    hook = partial(keep, name)
                    hooks.enter_context(submodule.register_forward_hook(hook, with_kwargs=True))
            logits = self._run(ids, written)
        return dict(calls), logits


def _moved(before: Tensor | None, after: Tensor | None) -> Tensor:
    """[rows, steps]. A value whose shape depends on the words counts as having moved everywhere."""
    assert before is not None
    if after is None or after.shape != before.shape:
        return before.new_ones(before.shape[:2])
    difference = (after - before).abs().nan_to_num(0)
    noise = NOTICEABLE * before.abs().nan_to_num(0, 0).max()
    return difference.where(difference > noise, 0).sum(dim=-1)
