"""Read the tensors out of somebody else's checkpoint, without running any code in it."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from probe.errors import ProbeError, listing, log, unknown
from probe.files import check_size
from probe.importing.unpickling import (
    SAVE_WEIGHTS_ALONE,
    PassedOver,
    damaged,
    fails_its_checksums,
    needs_code,
    unpickle,
)

MAX_BYTES = 2_000_000_000
MAX_DEPTH = 9
PARAMETER = re.compile(r"(.*\.)?(weight|bias)(_[ih]h.*)?")
"""How PyTorch's own layers name theirs."""

Holders = Mapping[str, Mapping[str, Any]]


def read_weights(path: Path, key: str | None = None) -> dict[str, Tensor]:
    """The one state_dict in the file that has recurrent weights, or the one under `key`."""
    check_size(path, MAX_BYTES)
    content, passed_over = _load(path)
    found = dict(_holders_of_tensors(content))
    if key is None and _weights_are_out_of_reach(found, passed_over):
        raise needs_code(path, passed_over)
    entries = found[_chosen(found, key, path)]
    for name, value in entries.items():
        if isinstance(value, PassedOver) and PARAMETER.fullmatch(name):
            raise ProbeError(f"In {path}, {name} is not a tensor. {SAVE_WEIGHTS_ALONE}")
        if isinstance(value, Tensor) and value.is_meta:
            raise ProbeError(f"In {path}, {name} has no values: it was saved on the meta device.")
    return {
        name: value.to_dense() if PARAMETER.fullmatch(name) else value
        for name, value in entries.items()
        if isinstance(value, Tensor)
    }


def _weights_are_out_of_reach(found: Holders, passed_over: list[str]) -> bool:
    """A module that was saved whole may have other tensors beside it, such as an optimiser's."""
    if not found:
        return bool(passed_over)
    has_module = any(name.startswith("torch.nn.") for name in passed_over)
    has_parameters = any(PARAMETER.fullmatch(name) for each in found.values() for name in each)
    return has_module and not has_parameters


def _chosen(found: Holders, key: str | None, path: Path) -> str:
    if key is not None:
        if key not in found:
            raise unknown("key", key, found, f" in {path}")
        return key
    if not found:
        raise ProbeError(
            f"{path} holds no state_dict. Save one with torch.save(model.state_dict(), …)."
        )
    recurrent = [place for place, names in found.items() if any("weight_ih" in n for n in names)]
    if len(recurrent) > 1:
        raise ProbeError(
            f"{path} holds several networks ({listing(recurrent)}). Choose with --key."
        )
    place = next(iter(recurrent or found))
    if place:
        log.info(f"Using the weights under {place!r}.")
    return place


def _load(path: Path) -> tuple[Any, list[str]]:
    """The content, and the names of the pickled objects that were passed over."""
    with path.open("rb") as file:
        head = file.read(9)
    if path.suffix == ".safetensors" or head[8:] == b"{":
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            return load_file(path), []
        except SafetensorError as error:
            raise ProbeError(f"{path} is truncated or damaged ({error}). Copy it again.") from error
    if head and not head.startswith((b"PK", b"\x80")):
        raise ProbeError(f"{path} is neither a PyTorch nor a safetensors file.")
    if head.startswith(b"PK"):
        _check_archive(path)
    return unpickle(path)


def _check_archive(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            items = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise damaged(path) from error
    if sum(item.file_size for item in items) > MAX_BYTES:
        raise ProbeError(f"{path} unpacks to more than {MAX_BYTES / 1e6:,.0f} MB, the limit.")
    if any(item.filename.endswith("/constants.pkl") for item in items):
        raise ProbeError(f"{path} is TorchScript, which is code. Save the model's state_dict.")
    if fails_its_checksums(path):  # PyTorch does not look at them
        raise damaged(path)


def _holders_of_tensors(content: Any, place: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each dict or list that has a tensor in it, by its place in the file."""
    if isinstance(content, list | tuple):
        content = dict(enumerate(content))
    if not isinstance(content, Mapping) or place.count(".") >= MAX_DEPTH:
        return
    if any(isinstance(value, Tensor) for value in content.values()):
        yield place, {str(key): value for key, value in content.items()}
    for key, inner in content.items():
        yield from _holders_of_tensors(inner, f"{place}.{key}".lstrip("."))
