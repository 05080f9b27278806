"""Forward hooks that pass a submodule's values through a tap."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

from torch import nn

from probe.models.adapter.layout import Layout, tensors_in, with_tensor
from probe.models.adapter.replay import Replay
from probe.models.sites import Side, Site
from probe.models.tap import Tap


@dataclass(frozen=True)
class Outlet:
    """Where in a module some sites are to be had: one of what a submodule returns."""

    submodule: str
    call: int | None
    """Which call of it, or None for a loop with a call at each step."""
    index: int | None
    """Which of the tensors that it returns, or None for a stock recurrent module's every part."""
    layout: Layout
    side: Side
    offset: int
    """How many steps come before the words'."""
    backwards: bool = False
    """Whether the words' steps run from the last to the first."""
    sites: Sequence[Site] = ()
    source: "Outlet | None" = None
    """For attention, what its columns stand in line with."""


@contextmanager
def tapped(
    module: nn.Module, outlets: Sequence[Outlet], tap: Tap, lengths: Mapping[Side, int]
) -> Iterator[None]:
    """For one pass, whose rows all have these lengths."""
    with ExitStack() as hooks:
        for outlet in outlets:
            if any(tap.wants(site.name) for site in outlet.sites):
                submodule = module.get_submodule(outlet.submodule)
                hook = _Hook(outlet, tap, lengths)
                hooks.enter_context(submodule.register_forward_hook(hook, with_kwargs=True))
        yield


class _Hook:
    def __init__(self, outlet: Outlet, tap: Tap, lengths: Mapping[Side, int]) -> None:
        self._outlet, self._tap, self._lengths = outlet, tap, lengths
        self._calls = count()

    def __call__(self, submodule: Any, args: Any, keywords: Any, returned: Any) -> Any:
        outlet, call = self._outlet, next(self._calls)
        if outlet.call not in (None, call):
            return None
        steps_done = call if outlet.call is None else 0
        length = self._lengths[outlet.side]
        tap = self._tap.window(outlet.offset - steps_done, length, outlet.backwards)
        if outlet.index is None:
            replay = Replay(submodule, outlet.side, prefix_of(outlet.sites[0]))
            edited = replay.again(tap, *args, **keywords)
        else:
            edited = self._passed(tap, returned, outlet.index)
        # Unedited, the module's own result stands, so that tracing cannot change an answer.
        return edited if any(tap.edits(site.name) for site in outlet.sites) else None

    def _passed(self, tap: Tap, returned: Any, index: int) -> Any:
        outlet, (site,) = self._outlet, self._outlet.sites
        tensor = tensors_in(returned)[index]
        values = outlet.layout.arranged(tensor)
        if outlet.source:
            values = values[..., outlet.source.offset :][..., : self._lengths["encoder"]]
        turned = [-1] if outlet.source and outlet.source.backwards else []
        values = tap.along({site.name: values.flip(turned)})[site.name].flip(turned)
        if not tap.edits(site.name):
            return None
        return with_tensor(returned, index, outlet.layout.restored(values, tensor))


def prefix_of(site: Site) -> str:
    """What a replay must put before `layerN` to give this site its name."""
    return site.module.rpartition("/")[0] + "/"
