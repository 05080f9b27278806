"""Choose a module's sites, and name them after its submodules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn

from probe.errors import ProbeError, unknown
from probe.models.adapter.attention import attention_outlet
from probe.models.adapter.hooks import Outlet
from probe.models.adapter.layout import BY_STEP
from probe.models.adapter.replay import Replay, stock_cell
from probe.models.adapter.trials import Calls, Trials
from probe.models.sites import Role, Side, Site, unreserved


@dataclass(frozen=True)
class _Found:
    outlet: Outlet
    causal: bool
    role: Role | None = None
    """None where nothing says what it is."""
    is_named: bool = False


def discover(trials: Trials, named: Mapping[str, Role]) -> list[Outlet]:
    """`named` adds submodules to those that are taken by default, or gives them another role."""
    submodules = [name for name, _ in trials.module.named_modules() if name]
    for name in named:
        if name not in submodules:
            raise unknown("submodule", name, submodules)
    chosen = [f for f in _by_default(trials, trials.module, "") if f.outlet.submodule not in named]
    for name, role in named.items():
        if role != "attention":
            chosen += _as_named(trials, name, role)
    chosen.sort(key=lambda found: trials.order(found.outlet))
    outlets: list[Outlet] = []
    for side in BY_STEP:
        distinct = _distinct(trials, chosen, side)
        outlets += _with_sites(trials, _with_roles(trials, distinct))
    attending = [name for name, role in named.items() if role == "attention"]
    return outlets + [
        attention_outlet(trials, name, _site_name(name), outlets) for name in attending
    ]


def _aligned(trials: Trials, name: str, role: Role | None = None) -> list[_Found]:
    """A stock recurrent module has one for each call. Any other has one for each tensor."""
    outlets = [outlet for outlet in trials.outlets(name) if not trials.averages(outlet)]
    found = [_Found(*pair, role) for outlet in outlets if (pair := trials.aligned(outlet))]
    if stock_cell(trials.module.get_submodule(name)):
        firsts = [each for each in found if each.outlet.index == 0]
        whole = [replace(each, outlet=replace(each.outlet, index=None)) for each in firsts]
        return [replace(each, role=role or "hidden") for each in whole]
    for at, each in enumerate(found):
        if at and each.outlet.call == found[at - 1].outlet.call:
            found[at] = replace(each, role="activation")
    return found


def _by_default(trials: Trials, parent: nn.Module, path: str) -> Iterator[_Found]:
    """Recurrent modules, embeddings, the blocks of a list, and the outermost of the rest."""
    for short_name, child in parent.named_children():
        name = path + short_name
        if isinstance(child, torch.jit.ScriptModule):  # it takes no hooks
            continue
        inside = [each for each in child.modules() if each is not child]
        has_parts = any(stock_cell(m) or isinstance(m, nn.Embedding) for m in inside)
        is_block = isinstance(parent, nn.ModuleList)
        if not is_block:
            has_parts = has_parts or any(isinstance(each, nn.ModuleList) for each in inside)
        role: Role | None = "hidden" if is_block else None
        if isinstance(child, nn.Embedding):
            role = "embedding"
        found = [] if has_parts and not stock_cell(child) else _aligned(trials, name, role)
        yield from found or _by_default(trials, child, f"{name}.")


def _as_named(trials: Trials, name: str, role: Role) -> list[_Found]:
    if not (found := _aligned(trials, name, role)):
        raise ProbeError(
            f"The submodule {name!r} cannot be a site: it does not return a vector for each token, "
            "in the order of the input's rows, and not padded to a fixed length."
        )
    return [replace(each, is_named=True) for each in found]


def _distinct(trials: Trials, chosen: Sequence[_Found], side: Side) -> list[_Found]:
    """Without the logits, and without a value that is only handed on, as dropout's is."""
    seen, distinct = [trials.logits], []
    for found in (each for each in chosen if each.outlet.side == side):
        values = trials.values(found.outlet)
        assert values is not None
        repeats = any(_same_but_for_a_shift(values, other) for other in seen)
        if found.is_named or found.outlet.index is None or not repeats:
            seen.append(values)
            distinct.append(found)
    return distinct


def _same_but_for_a_shift(values: torch.Tensor, other: torch.Tensor) -> bool:
    """A shift is all that `log_softmax` does. Logits may be had for the last step alone."""
    values = values[:, -other.shape[1] :] if other.dim() == 3 else values[:, -1]
    if values.shape != other.shape or values.shape[-1] == 1:
        return values.equal(other)
    return values.log_softmax(dim=-1).allclose(other.log_softmax(dim=-1), atol=1e-6)


def _with_roles(trials: Trials, chosen: Sequence[_Found]) -> list[_Found]:
    """Unless the user says so, a layer must take in other words and bear on the answer."""
    unsaid: Role = "activation" if any(f.role == "hidden" for f in chosen) else "hidden"
    chosen = [replace(found, role=found.role or unsaid) for found in chosen]
    guessed = [found for found in chosen if found.role == "hidden" and not found.is_named]
    used = [f for f in guessed if not trials.disturbed(f.outlet)[1].equal(trials.logits)]
    # If none is used, the twin's head may just begin at zero.
    layers = [found for found in used or guessed if trials.has_context(found.outlet)]
    wrong = [found for found in guessed if found not in layers]
    return [replace(found, role="activation") if found in wrong else found for found in chosen]


def _with_sites(trials: Trials, chosen: Sequence[_Found]) -> Iterator[Outlet]:
    """A layer comes after those that it depends on, so parallel ones share a number."""
    calls = dict[str, list[int | None]]()
    layers: list[tuple[Calls, int]] = []  # each one disturbed, and how many lie at or below it
    for found in chosen:
        outlet = found.outlet
        own_calls = calls.setdefault(outlet.submodule, [])
        is_new_call = outlet.call not in own_calls
        if is_new_call:
            own_calls.append(outlet.call)
        name = _site_name(outlet.submodule, len(own_calls))
        below = max((n for disturbed, n in layers if trials.moves(outlet, disturbed)), default=0)
        if outlet.index is None:
            sites = _recurrent_sites(trials, found, name, below)
        else:
            name = name if is_new_call else f"{name}[{outlet.index}]"
            sites = [_plain_site(trials, found, name, below)]
        if found.role == "hidden":
            layers.append((trials.disturbed(outlet)[0], 1 + max(site.layer for site in sites)))
        yield replace(outlet, sites=sites)


def _plain_site(trials: Trials, found: _Found, name: str, below: int) -> Site:
    values = trials.values(found.outlet)
    assert values is not None and found.role is not None
    layer = below if found.role == "hidden" else max(0, below - 1)
    return Site(
        side=found.outlet.side,
        module=name,
        part="",
        role=found.role,
        width=values.shape[2],
        layer=layer,
        causal=found.causal,
    )


def _site_name(submodule: str, call_number: int = 1) -> str:
    name = unreserved(submodule)
    return name if call_number == 1 else f"{name}#{call_number}"


def _recurrent_sites(trials: Trials, found: _Found, name: str, below: int) -> list[Site]:
    outlet = found.outlet
    stock: Any = trials.module.get_submodule(outlet.submodule)
    sites = [
        replace(site, layer=below + site.layer, causal=site.causal and found.causal)
        for site in Replay(stock, outlet.side, f"{name}/").sites()
    ]
    if found.role == "hidden":
        return sites
    return [replace(s, role="activation", carried=False) if s.carried else s for s in sites]
