"""Writing files that appear whole or not at all, and taking turns at it."""

import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from probe.errors import ProbeError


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
