"""A run is made in `NAME.partial` beside its folder, and takes the name only when it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from probe.errors import ProbeError
from probe.files import numbered
from probe.runs.contents import HISTORY, STATES, WEIGHTS
from probe.runs.manifest import MANIFEST

CHECKPOINTS = Path("checkpoints")
PARTIAL, REPLACED = ".partial", ".replaced"
PROGRESS, PLAN, LOCK = "progress.pt", "plan.json", ".lock"
RUN_FILES = (WEIGHTS, STATES, HISTORY, "data", "epochs", MANIFEST)


def partial_of(folder: Path) -> Path:
    return folder.with_name(folder.name + PARTIAL)


def reserve(name: str) -> Path:
    """A folder under `checkpoints/` that no other run has or is being made for."""
    CHECKPOINTS.mkdir(exist_ok=True)
    candidates = (each for each in numbered(CHECKPOINTS.absolute() / name) if not each.exists())
    while True:
        try:
            partial_of(folder := next(candidates)).mkdir()
        except FileExistsError:
            continue
        return folder


def check_destination(folder: Path, force: bool) -> None:
    if folder.name.endswith((PARTIAL, REPLACED)):
        raise ProbeError(f"Names ending in {PARTIAL} or {REPLACED} are kept for unfinished runs.")
    if (folder / MANIFEST).exists():
        if not force:
            raise ProbeError(
                f"{folder} already holds a run. Choose another --out, or replace it with --force."
            )
    elif folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise ProbeError(f"{folder} exists and is not a run. Give a new or empty folder as --out.")
    if folder == Path.cwd():
        raise ProbeError(
            f"A run cannot be made in the current folder. Try --out {CHECKPOINTS}/NAME."
        )


@contextmanager
def staging(folder: Path, force: bool) -> Iterator[Path]:
    """Yield the folder to write to, held against other processes, and put it in place after."""
    check_destination(folder, force)
    partial = partial_of(folder)
    partial.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(partial / LOCK).acquire(blocking=False)
    except Timeout:
        raise ProbeError(
            f"Another process is making {folder}. Wait for it, or choose another --out."
        ) from None
    with lock:
        try:
            yield partial
            check_destination(folder, force)
        except BaseException:
            if not (partial / PROGRESS).exists():
                shutil.rmtree(partial, ignore_errors=True)
            raise
        _put_in_place(partial, folder)
    (folder / LOCK).unlink(missing_ok=True)


def clear(partial: Path) -> None:
    for path in partial.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != LOCK:
            path.unlink()


def _put_in_place(partial: Path, folder: Path) -> None:
    replaced = folder.with_name(folder.name + REPLACED)
    if folder.exists():
        shutil.rmtree(replaced, ignore_errors=True)
        folder.rename(replaced)
    partial.rename(folder)
    for leftover in (folder / PROGRESS, folder / PLAN, *folder.rglob(".*.draft")):
        leftover.unlink(missing_ok=True)
    if replaced.exists():
        for path in replaced.iterdir():
            if path.name not in (*RUN_FILES, LOCK):  # the user's own files stay with the run
                path.rename(folder / path.name)
        shutil.rmtree(replaced)
