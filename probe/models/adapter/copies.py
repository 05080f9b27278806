"""Copies of a user's module, so that the original is never changed: as it is, and untrained."""

import copy

import torch
from torch import Tensor, nn

from probe.errors import ProbeError
from probe.models.adapter.calling import BadForward
from probe.models.compute import seeded


def private_copy(module: nn.Module) -> nn.Module:
    """In eval mode."""
    if not isinstance(module, nn.Module):
        raise ProbeError(f"Expected a torch.nn.Module, not a {type(module).__name__}.")
    # Weight norm, pruning and cached states leave tensors that are part of a graph.
    computed = {
        id(value): value.detach().clone()
        for each in module.modules()
        for attribute in vars(each).values()
        for value in (attribute if isinstance(attribute, list | tuple) else [attribute])
        if isinstance(value, Tensor) and not value.is_leaf
    }
    try:
        return copy.deepcopy(module, computed).eval()
    except Exception as error:  # the user's own classes
        raise BadForward(
            f"probe works on a copy of the model, and copy.deepcopy failed: {error}"
        ) from error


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
