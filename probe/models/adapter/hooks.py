"""Forward hooks that pass a submodule's values through a tap."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from torch import Tensor, nn

from probe.errors import NotApplicable
from probe.models.adapter.layout import TensorLayout, tensors_in, with_tensor
from probe.models.adapter.replay import Replay
from probe.models.sites import Side, Site
from probe.models.tap import Tap


class Misaligned(NotApplicable):
    """In this pass, a site does not have one vector for each row and step."""


class AttentionColumns(NamedTuple):
    """Where the words lie among an attention's columns."""

    offset: int
    backwards: bool
    added: int
    """How many are no word's."""


@dataclass(frozen=True)
class Outlet:
    """Where in a module some sites are to be had: one of what a submodule returns."""

    submodule: str
    call: int | None
    """Which call of it, or None for a loop with a call at each step."""
    index: int | None
    """Which of the tensors that it returns, or None for a stock recurrent module's every part."""
    layout: TensorLayout
    side: Side
    offset: int = 0
    """How many steps come before the words'."""
    added_steps: int = 0
    """How many are no word's, before them or after."""
    backwards: bool = False
    """Whether the words' steps run from the last to the first."""
    sites: Sequence[Site] = ()
    columns: AttentionColumns | None = None


@contextmanager
def tapped(
    module: nn.Module, outlets: Sequence[Outlet], tap: Tap, rows: int, lengths: Mapping[Side, int]
) -> Iterator[None]:
    """For one pass, whose rows all have these lengths."""
    wanted = (each for each in outlets if any(tap.wants(site.name) for site in each.sites))
    hooks = [_Hook(outlet, tap, rows, lengths) for outlet in wanted]
    with ExitStack() as handles:
        for hook in hooks:
            submodule = module.get_submodule(hook.outlet.submodule)
            # A replay stands in for the module's forward, so the user's own hooks come after it.
            is_replay = hook.outlet.index is None
            handle = submodule.register_forward_hook(hook, prepend=is_replay, with_kwargs=True)
            handles.enter_context(handle)
        yield
    for hook in hooks:
        hook.check_it_saw_every_step()


class _Hook:
    """Outlets are found on short inputs, so each pass is checked against what was found."""

    def __init__(self, outlet: Outlet, tap: Tap, rows: int, lengths: Mapping[Side, int]) -> None:
        self.outlet, self._tap, self._rows, self._lengths = outlet, tap, rows, lengths
        self._calls, self._steps_seen = count(), 0
        self._steps = lengths[outlet.side] + outlet.added_steps

    def __call__(self, submodule: Any, args: Any, keywords: Any, returned: Any) -> Any:
        outlet, call = self.outlet, next(self._calls)
        if outlet.call not in (None, call):
            return None
        length = self._lengths[outlet.side]
        tap = self._tap.window(outlet.offset - self._steps_seen, length, outlet.backwards)
        values = self._checked(returned)
        self._steps_seen += values.shape[1]
        if outlet.index is None:
            replay = Replay(submodule, outlet.side, prefix_of(outlet.sites[0]))
            edited = replay.again(tap, *args, **keywords)
        else:
            edited = self._passed(tap, values, returned, outlet.index)
        # Unedited, the module's own result stands, so that tracing cannot change an answer.
        return edited if any(tap.edits(site.name) for site in outlet.sites) else None

    def check_it_saw_every_step(self) -> None:
        if self._steps_seen != self._steps:
            raise self._misaligned()

    def _checked(self, returned: Any) -> Tensor:
        try:
            values = self.outlet.layout.arranged(tensors_in(returned)[self.outlet.index or 0])
        except (IndexError, RuntimeError) as error:
            raise self._misaligned() from error
        if values.shape[:2] != (self._rows, 1 if self.outlet.call is None else self._steps):
            raise self._misaligned()
        return values

    def _misaligned(self) -> Misaligned:
        return Misaligned(
            f"on inputs of {self._lengths['encoder']:,} words, {self.outlet.submodule} does not "
            "give one vector for each, as when a model cuts an input short or reads it in pieces"
        )

    def _passed(self, tap: Tap, values: Tensor, returned: Any, index: int) -> Any:
        (site,), columns = self.outlet.sites, self.outlet.columns
        if columns:
            values = values[..., columns.offset :][..., : self._lengths["encoder"]]
        turned = [-1] if columns and columns.backwards else []
        values = tap.along({site.name: values.flip(turned)})[site.name].flip(turned)
        if not tap.edits(site.name):
            return None
        restored = self.outlet.layout.restored(values, like=tensors_in(returned)[index])
        return with_tensor(returned, index, restored)


def prefix_of(site: Site) -> str:
    """What a replay must put before `layerN` to give this site its name."""
    return site.module.rpartition("/")[0] + "/"
