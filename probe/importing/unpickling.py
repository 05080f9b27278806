"""Load a PyTorch file without running code, passing over the objects that would need some.

Checkpoints hold scores, paths, versions and settings beside their weights. PyTorch's weights-only
loader stops at the first class that it does not know, so each is given an inert stand-in.
"""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from probe.errors import ProbeError, listing

MOST_STAND_INS = 100
SAVE_WEIGHTS_ALONE = "Save the weights alone: torch.save(model.state_dict(), …)."


class PassedOver:
    """Takes the place of any class or function that a file names, and does nothing."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


CONTAINERS: dict[str, Callable[..., Any]] = {
    "collections.defaultdict": lambda *arguments: {},
    "collections.deque": lambda *arguments: [],
}
"""The loader goes on to fill these, which it does only for a plain dict or list."""


def unpickle(path: Path) -> tuple[Any, list[str]]:
    """The file's content, and the names of the classes and functions that were passed over."""
    names: list[str] = []
    while True:
        stand_ins: list[Any] = [(CONTAINERS.get(name, PassedOver), name) for name in names]
        try:
            with torch.serialization.safe_globals(stand_ins):
                return torch.load(path, map_location="cpu", weights_only=True), names
        except Exception as error:  # an unpickler fed arbitrary bytes can raise anything
            name = _unknown_name(error)
            if name is None or name in names or len(names) == MOST_STAND_INS:
                raise _refusal(path, error, names[::-1]) from error  # the likeliest cause first
            names.append(name)


def needs_code(path: Path, names: list[str]) -> ProbeError:
    return ProbeError(
        f"{path} holds a pickled object ({listing(names, 3)}), and loading it could run code. "
        + SAVE_WEIGHTS_ALONE
    )


def damaged(path: Path) -> ProbeError:
    return ProbeError(f"{path} is truncated or damaged. Copy or save it again.")


def fails_its_checksums(path: Path) -> bool:
    """Of a zip archive. PyTorch can be told to compute none, and then writes zeros."""
    try:
        with zipfile.ZipFile(path) as archive:
            has_checksums = any(item.CRC for item in archive.infolist())
            return has_checksums and archive.testzip() is not None
    except Exception:  # each way of compressing has its own errors
        return True


def _unknown_name(error: Exception) -> str | None:
    if not (found := re.search(r"GLOBAL (\S+)", str(error))):
        return None
    return found[1] if "." in found[1] else f"builtins.{found[1]}"


def _refusal(path: Path, error: Exception, names: list[str]) -> ProbeError:
    if _is_damaged(path, error):
        return damaged(path)
    if "Unsupported operand" in str(error):
        return ProbeError(
            f"{path} uses a part of pickle that PyTorch cannot read safely, as happens when "
            f"pickle_protocol is set. {SAVE_WEIGHTS_ALONE}"
        )
    if names:
        return needs_code(path, names)
    return ProbeError(f"{path} was not written by torch.save. {SAVE_WEIGHTS_ALONE}")


def _is_damaged(path: Path, error: Exception) -> bool:
    if not zipfile.is_zipfile(path):  # cut short, or in the older format, which has no checksums
        return not isinstance(error, UnpicklingError) and "magic number" not in str(error)
    return fails_its_checksums(path)
