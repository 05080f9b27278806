"""Writing files that appear whole or not at all."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from probe.errors import ProbeError

StrPath = str | os.PathLike[str]
REPORTS = Path("reports")


def user_path(path: StrPath) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a name such as `~draft.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise ProbeError(
            f"{path} is a folder, not a file." if path.is_dir() else f"No file {path}."
        )
    if (size := path.stat().st_size) > limit:
        raise ProbeError(f"{path} has {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path beside `path` to write to, and move it into place if all goes well."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise ProbeError(
            f"Could not write {path}: {cause}. Earlier files are unharmed; "
            "make room or choose another place, and run the command again."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def write_whole(path: Path, content: str | bytes) -> None:
    write_together({path: content})


def write_together(contents: Mapping[Path, str | bytes]) -> None:
    """None is put in place until all are written, so a full disk leaves no mix of old and new.

    They then take their places in the order given.
    """
    with ExitStack() as stack:
        for path, content in reversed(list(contents.items())):
            draft = stack.enter_context(replacing(path))
            draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def locked(path: Path, busy: str | None = None) -> Iterator[None]:
    """Hold `path` against other processes. Wait for them, or refuse with the message `busy`.

    The lock lies beside `path`, as Windows cannot rename a folder that holds an open file.
    """
    lock = path.parent / f".{path.name.lstrip('.')}.probe-lock"
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=busy is None)
    except Timeout:
        raise ProbeError(busy) from None
    with held:
        try:
            yield
        finally:
            # A waiting filelock notices that its file was removed, and locks a new one.
            with suppress(PermissionError):  # on Windows, where filelock removes it itself
                lock.unlink(missing_ok=True)


def slug(text: str) -> str:
    """A part of a file name that is safe on every system."""
    safe = re.sub(r"[^\w.]+", "-", text).strip("-.") or "unnamed"
    return safe if len(safe) <= 60 else f"{safe[:30]}-{safe[-29:]}"


def numbered(path: Path) -> Iterator[Path]:
    """`path`, then `path-2`, `path-3` and so on."""
    yield path
    number = 2
    while True:
        yield path.with_name(f"{path.name}-{number}")
        number += 1


def new_folder(path: Path) -> Path:
    """Make a folder named like `path` that did not exist, even if others are doing the same."""
    candidates = numbered(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        try:
            (folder := next(candidates)).mkdir()
        except FileExistsError:
            continue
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


def digest(content: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
