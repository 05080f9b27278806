"""Which of a model's submodules may be sites, and what their sites are called."""

from collections.abc import Iterator, Mapping
from typing import get_args

from torch import nn

from probe.errors import unknown
from probe.models.sites import Role, check_roles, unreserved

STOCK = (nn.RNNBase, nn.RNNCellBase)


class Submodules:
    """`named` adds submodules to those that are taken by default, or gives them another role."""

    def __init__(self, model: nn.Module, named: Mapping[str, Role]) -> None:
        modules = dict(model.named_modules())
        for name in named:
            if name not in modules:
                raise unknown("submodule", name, modules)
        check_roles(named, allowed=[role for role in get_args(Role) if role != "attention"])
        self.named = named
        self.names = {id(module): name for name, module in modules.items()}
        self._stock = {name: each for name, each in modules.items() if isinstance(each, STOCK)}
        self.candidates: dict[str, Role] = dict(_candidates(model, "")) | dict(named)
        """With `hidden` for the blocks of a stack, and `activation` where nothing is known."""
        if len(modules) == 1:
            self.candidates.setdefault("", "activation")
        for name in self._stock:
            self.candidates.pop(name, None)

    def prefix(self, owner: str, repeat: int, is_recurrent: bool) -> str:
        """A model's only recurrent module goes unnamed, as in a run: `layer0/hidden`."""
        is_only = is_recurrent and (not owner or list(self._stock) == [owner])
        name = "" if is_only else unreserved(owner) or "output"
        return name if repeat == 1 else f"{name}#{repeat}"


def _candidates(parent: nn.Module, path: str) -> Iterator[tuple[str, Role]]:
    for short_name, child in parent.named_children():
        name = path + short_name
        is_recurrent = any(isinstance(each, STOCK) for each in child.modules())
        embeds = any(isinstance(each, nn.Embedding) for each in child.modules())
        if _is_stack(parent) and not is_recurrent and not _is_stack(child):
            yield name, "hidden"
            continue
        if not (is_recurrent or embeds or any(map(_is_stack, child.modules()))):
            yield name, "activation"
        yield from _candidates(child, f"{name}.")


def _is_stack(module: nn.Module) -> bool:
    is_repeated = isinstance(module, nn.Sequential) and len({type(each) for each in module}) == 1
    return is_repeated or isinstance(module, nn.ModuleList)
