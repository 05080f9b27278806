"""From a run's manifest and weights, and any code that it needs, to its model."""

import io
from pathlib import Path
from typing import Any

import torch
from torch import nn

from probe.errors import ProbeError, log
from probe.hashes import sha256_of
from probe.models.adapter.adapt import adapted, built
from probe.models.adapter.wrapped import Wrapped
from probe.models.adapter.wrapping import Functions, Wrapping
from probe.models.build import build_model
from probe.models.designs import as_design
from probe.models.interface import Model
from probe.runs.contents import LOAD_ERRORS
from probe.runs.fingerprint import computes_otherwise
from probe.runs.manifest import Manifest
from probe.usercode import Supplied


def newly_built(manifest: Manifest, supplied: Supplied, name: str) -> Model:
    """If probe trained the run, this has the weights that it began with."""
    if not isinstance(manifest.model, Wrapping):
        design = None
        if "cell" in manifest.code:
            design = as_design(supplied.resolve(manifest.code, "cell", name))
        return build_model(manifest.model, manifest.vocabulary, manifest.seed, design)
    roles = [role for role in ("model", *vars(Functions())) if role in manifest.code]
    code: dict[str, Any] = {role: supplied.resolve(manifest.code, role, name) for role in roles}
    module = built(code.pop("model"))
    return adapted(module, manifest.model, manifest.vocabulary, Functions(**code))


def untrained_twin(model: Model, manifest: Manifest, supplied: Supplied, name: str) -> Model:
    if isinstance(manifest.model, Wrapping):
        assert isinstance(model, Wrapped)
        return model.untrained(manifest.seed)
    twin = newly_built(manifest, supplied, name)
    twin.module.to(model.device)
    return twin


def load_weights(model: Model, path: Path, manifest: Manifest, is_final: bool) -> str:
    """Returns their SHA-256."""
    is_users = isinstance(model, Wrapped) or "cell" in manifest.code
    try:
        raw = path.read_bytes()
        weights = torch.load(io.BytesIO(raw), "cpu", weights_only=True)
        if not is_users:
            model.module.load_state_dict(weights)
    except (*LOAD_ERRORS, TypeError) as error:
        raise ProbeError(
            f"{path} is missing, damaged, or from another network. Restore it from a copy, "
            "or train the run again."
        ) from error
    if is_users:
        fit_weights(model.module, weights, path)
    sha256 = sha256_of(raw)
    if is_final and sha256 != manifest.weights_sha256:
        log.warning(f"{path} has changed since the run was made; its stored accuracy is stale.")
    else:
        check_wrapped(model, path.parent.name)
    return sha256


def check_wrapped(model: Model, name: str) -> None:
    if isinstance(model, Wrapped) and not model.has_its_fingerprint():
        raise ProbeError(computes_otherwise(name))


def fit_weights(module: nn.Module, weights: dict[str, Any], source: Path) -> None:
    """Every weight of a user's module must be given, under one of its names if it has several."""
    own = module.state_dict(keep_vars=True)
    for prefix in ("module.", "_orig_mod."):  # as DataParallel and torch.compile save them
        if weights.keys() != own.keys() and all(name.startswith(prefix) for name in weights):
            weights = {name.removeprefix(prefix): value for name, value in weights.items()}
    given = {id(own[name]): value for name, value in weights.items() if name in own}
    for name in weights.keys() & own.keys():
        first, second = weights[name], given[id(own[name])]
        if torch.is_tensor(first) and not _are_equal(first, second):
            raise ProbeError(
                f"{type(module).__name__} ties {name} to another weight, but in {source} the two "
                "differ. Build the module as it was when it was trained."
            )
    tied = {name: given[id(value)] for name, value in own.items() if id(value) in given}
    other_state = {name: value for name, value in own.items() if not torch.is_tensor(value)}
    try:
        module.load_state_dict(other_state | tied | weights)
    except RuntimeError as error:
        cause = " ".join(str(error).partition("\n")[2].split())[:400]
        raise ProbeError(
            f"The weights in {source} do not fit {type(module).__name__}: {cause}"
        ) from error


def _are_equal(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first is second or first.nan_to_num().equal(second.nan_to_num())
