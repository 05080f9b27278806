"""Read the tensors out of somebody else's checkpoint, without running any code in it."""

import argparse
import pickle
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probe.errors import ProbeError, listing, log, unknown
from probe.files import check_size

MAX_BYTES = 2_000_000_000

# Training checkpoints often hold their settings and a NumPy score or two. These are plain data.
PLAIN_DATA: list[Any] = [
    argparse.Namespace,
    np.dtype,
    np.float64(0).__reduce__()[0],
    (np.float64(0).__reduce__()[0], "numpy.core.multiarray.scalar"),
    *(type(np.dtype(kind)) for kind in ("float32", "float64", "int32", "int64")),
]


def read_weights(path: Path, key: str | None = None) -> dict[str, Tensor]:
    """The one state_dict in the file that has recurrent weights, or the one under `key`."""
    check_size(path, MAX_BYTES)
    found = dict(_state_dicts(_load(path), ""))
    recurrent = {k: v for k, v in found.items() if any("weight_ih" in name for name in v)}
    if key is not None:
        if key not in found:
            raise unknown("key", key, found, f" in {path}")
        return found[key]
    if len(recurrent) > 1:
        raise ProbeError(
            f"{path} holds several networks ({listing(recurrent)}). Choose with --key."
        )
    if not found:
        raise ProbeError(
            f"{path} holds no state_dict. Save one with torch.save(model.state_dict(), …)."
        )
    place, weights = next(iter((recurrent or found).items()))
    if place:
        log.info(f"Using the weights under {place!r}.")
    return weights


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        head = file.read(9)
    if path.suffix == ".safetensors" or head[8:] == b"{":
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            return load_file(path)
        except SafetensorError as error:
            raise ProbeError(f"{path} is truncated or damaged ({error}). Copy it again.") from error
    if head and not head.startswith((b"PK", b"\x80")):
        raise ProbeError(f"{path} is neither a PyTorch nor a safetensors file.")
    try:
        if head.startswith(b"PK"):
            _check_archive(path)
        with torch.serialization.safe_globals(PLAIN_DATA):
            return torch.load(path, map_location="cpu", weights_only=True)
    except ProbeError:
        raise
    except Exception as error:  # an unpickler fed arbitrary bytes can raise anything
        named = re.search(r"GLOBAL (\S+)", str(error))
        if isinstance(error, pickle.UnpicklingError) and (named or "Unsupported" in str(error)):
            raise ProbeError(
                f"{path} holds a pickled object{f' ({named[1]})' if named else ''}, and loading it "
                "could run code. Save the weights alone: torch.save(model.state_dict(), …)."
            ) from error
        raise ProbeError(f"{path} is truncated or damaged. Copy or save it again.") from error


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(item.file_size for item in archive.infolist()) > MAX_BYTES:
            raise ProbeError(f"{path} unpacks to more than {MAX_BYTES / 1e6:,.0f} MB, the limit.")
        if any(name.endswith("/constants.pkl") for name in archive.namelist()):
            raise ProbeError(f"{path} is TorchScript, which is code. Save the model's state_dict.")


def _state_dicts(content: Any, place: str) -> Iterator[tuple[str, dict[str, Tensor]]]:
    if isinstance(content, list | tuple):
        content = dict(enumerate(content))
    if not isinstance(content, Mapping) or place.count(".") > 8:
        return
    if tensors := {str(k): v for k, v in content.items() if isinstance(v, Tensor)}:
        yield place, tensors
    for key, inner in content.items():
        yield from _state_dicts(inner, f"{place}.{key}".lstrip("."))
