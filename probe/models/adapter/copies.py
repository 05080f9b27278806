"""Copies of a user's module, so that the original is never changed: as it is, and untrained."""

import copy
from types import CellType, FunctionType
from typing import Any

import torch
from torch import Tensor, nn

from probe.errors import ProbeError
from probe.models.adapter.calling import BadForward
from probe.models.compute import seeded


def check_module(module: object) -> None:
    if not isinstance(module, nn.Module):
        raise ProbeError(f"Expected a torch.nn.Module, not a {type(module).__name__}.")
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise ProbeError("The model has lazy weights that are not made yet. Call it once first.")


def private_copy(module: nn.Module) -> nn.Module:
    """In eval mode."""
    check_module(module)
    # Weight norm, pruning and cached states leave tensors that are part of a graph.
    copies: dict[int, Any] = {
        id(value): value.detach().clone()
        for each in module.modules()
        for attribute in vars(each).values()
        for value in (attribute if isinstance(attribute, list | tuple) else [attribute])
        if isinstance(value, Tensor) and not value.is_leaf
    }
    try:
        own = copy.deepcopy(module, copies).eval()
    except Exception as error:  # the user's own classes
        raise BadForward(
            f"probe works on a copy of the model, and copy.deepcopy failed: {error}"
        ) from error
    for attributes in map(vars, own.modules()):
        for name, value in attributes.items():
            if isinstance(value, FunctionType) and value.__closure__:
                attributes[name] = _closed_over(copies, value)
    return own


def _closed_over(copies: dict[int, Any], function: FunctionType) -> FunctionType:
    """`deepcopy` leaves `self.encode = lambda ids: self.rnn(ids)` with the original `self`."""
    contents = [cell.cell_contents for cell in function.__closure__ or ()]
    cells = tuple(CellType(copies.get(id(each), each)) for each in contents)
    code, defaults = function.__code__, function.__defaults__
    rebound = FunctionType(code, function.__globals__, function.__name__, defaults, cells)
    rebound.__kwdefaults__ = function.__kwdefaults__
    return rebound


@torch.no_grad()
def untrained_copy(module: nn.Module, seed: int) -> nn.Module:
    """Each submodule resets itself. Any other weight is drawn with its own mean and spread."""
    twin = private_copy(module).cpu()
    weights = [weight for weight in twin.parameters() if weight.is_floating_point()]
    moments = [(weight.float().mean(), weight.float().std(correction=0)) for weight in weights]
    with seeded(seed):
        for weight in weights:
            weight.fill_(torch.nan)
        for each in reversed(list(twin.modules())):  # an outer module has the last word
            for name in ("reset_parameters", "_reset_parameters"):
                if callable(reset := getattr(each, name, None)):
                    reset()
        for weight, (mean, spread) in zip(weights, moments, strict=True):
            if weight.isnan().any():
                weight.copy_(mean + spread * torch.randn(weight.shape))
    return twin
