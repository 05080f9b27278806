"""The paths that users give, and the names that probe gives to files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from probe.errors import ProbeError

StrPath = str | os.PathLike[str]
REPORTS = Path("reports")


def user_path(path: StrPath) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a name such as `~draft.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_size(path: Path, limit: int) -> None:
    if path.is_dir():
        raise ProbeError(f"{path} is a folder, not a file.")
    if not path.is_file():
        raise ProbeError(f"No file {path}.")
    if (size := path.stat().st_size) > limit:
        raise ProbeError(f"{path} has {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB.")


def slug(text: str) -> str:
    """A part of a file name that is safe on every system."""
    safe = re.sub(r"[^\w.]+", "-", text).strip("-.") or "unnamed"
    return safe if len(safe) <= 60 else f"{safe[:30]}-{safe[-29:]}"


def numbered(path: Path) -> Iterator[Path]:
    """`path`, then `path-2`, `path-3` and so on."""
    yield path
    for number in count(2):
        yield path.with_name(f"{path.name}-{number}")


def new_folder(path: Path) -> Path:
    """Make a folder named like `path` that did not exist, even if others are doing the same."""
    candidates = numbered(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        folder = next(candidates)
        with suppress(FileExistsError):
            folder.mkdir()
            return folder


def too_new(path: Path, found: int, known: int) -> ProbeError:
    return ProbeError(
        f"{path} has format version {found}, and this probe reads up to {known}. Upgrade probe."
    )


def spreadsheet_text(cell: str) -> str:
    """Keep a spreadsheet from running text as a formula, by a leading apostrophe."""
    is_number = re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", cell)
    return (
        f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number else cell
    )
