"""A run is made in `NAME.partial` beside its folder, and takes the name only when it is whole.

An earlier run steps aside as `NAME.replaced` until the user's own files have been moved out of it.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from probe.errors import ProbeError
from probe.files import numbered
from probe.ownership.rule import NotOurs
from probe.ownership.signatures import is_manifest
from probe.runs.belongings import (
    DRAFT,
    MARK,
    PLAN,
    PROGRESS,
    check_room,
    entries,
    is_unfinished,
    mark,
    run_files,
    strays_in_run,
    strays_in_unfinished,
)
from probe.runs.manifest import MANIFEST
from probe.tasks.base import USUAL_SPLITS
from probe.writing import locked

CHECKPOINTS = Path("checkpoints")
PARTIAL, REPLACED = ".partial", ".replaced"


def partial_of(folder: Path) -> Path:
    return folder.with_name(folder.name + PARTIAL)


def replaced_of(folder: Path) -> Path:
    return folder.with_name(folder.name + REPLACED)


def reserve(name: str) -> Path:
    """A folder under `checkpoints/` that no other run has or is being made for."""
    CHECKPOINTS.mkdir(exist_ok=True)
    candidates = (each for each in numbered(CHECKPOINTS.absolute() / name) if not each.exists())
    while True:
        folder = next(candidates)
        with suppress(FileExistsError):
            partial_of(folder).mkdir()
            return folder


def check_destination(folder: Path, force: bool, files: Collection[str]) -> None:
    """Refuse unless a run with these files can be put at `folder` with no loss to the user."""
    if folder.name.endswith((PARTIAL, REPLACED)):
        raise ProbeError(f"Names ending in {PARTIAL} or {REPLACED} are kept for unfinished runs.")
    partial, replaced = partial_of(folder), replaced_of(folder)
    if is_unfinished(partial):
        strays = strays_in_unfinished(partial)
        check_room(partial, strays, files)
        files = [*files, *strays]  # they move with the new run
    elif os.path.lexists(partial):
        raise NotOurs(partial, "has a name that probe needs while it makes a run")
    if is_manifest(folder / MANIFEST):
        if not force:
            raise ProbeError(
                f"{folder} already holds a run. Choose another --out, or replace it with --force."
            )
        check_room(folder, strays_in_run(folder), files)
        if os.path.lexists(replaced) and not _has_stepped_aside(folder):
            raise NotOurs(replaced, "has a name that probe needs while it replaces a run")
    elif folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise ProbeError(f"{folder} exists and is not a run. Give a new or empty folder as --out.")
    if folder == Path.cwd():
        raise ProbeError(
            f"A run cannot be made in the current folder. Try --out {CHECKPOINTS}/NAME."
        )
    if _has_stepped_aside(folder):
        check_room(replaced, strays_in_run(replaced), files)


@contextmanager
def staging(folder: Path, force: bool, splits: Collection[str] = USUAL_SPLITS) -> Iterator[Path]:
    """Yield the folder to write to, held against other processes, and put it in place after."""
    partial = partial_of(folder)
    busy = f"Another process is making {folder}. Wait for it, or choose another --out."
    with locked(folder, busy):
        check_destination(folder, force, run_files(splits))
        if _has_stepped_aside(folder):
            mark(replaced_of(folder))
        partial.mkdir(exist_ok=True)
        try:
            mark(partial, splits)
            yield partial
            check_destination(folder, force, run_files(splits))
        except BaseException:
            if not (partial / PROGRESS).exists():
                _abandon(partial)
            raise
        _put_in_place(partial, folder)


def clear(partial: Path) -> None:
    """Remove what an earlier attempt wrote, and nothing else."""
    strays = strays_in_unfinished(partial)
    for name in set(entries(partial)) - {*strays, MARK}:
        (partial / name).unlink()
    for folder in (*partial.glob("epochs/[0-9]*"), partial / "epochs", partial / "data"):
        if folder.relative_to(partial).as_posix() not in strays:
            with suppress(OSError):  # it holds something of the user's
                folder.rmdir()


def _abandon(partial: Path) -> None:
    clear(partial)
    if not strays_in_unfinished(partial):
        shutil.rmtree(partial)


def _has_stepped_aside(folder: Path) -> bool:
    """Whether `NAME.replaced` is a run that probe moved there, and not the user's copy of one."""
    replaced = replaced_of(folder)
    if replaced.is_symlink() or not is_manifest(replaced / MANIFEST):
        return False
    # Earlier releases marked neither folder. They were stopped here if a whole new run waits.
    partial = partial_of(folder)
    is_waiting = is_manifest(partial / MANIFEST) and not (partial / MARK).exists()
    return (replaced / MARK).is_file() or (is_waiting and not folder.exists())


def _put_in_place(partial: Path, folder: Path) -> None:
    replaced = replaced_of(folder)
    if is_manifest(folder / MANIFEST):
        if _has_stepped_aside(folder):  # an earlier command was stopped before it had tidied up
            _retire(replaced, folder)
        mark(folder)
        folder.rename(replaced)
    elif folder.exists():
        folder.rmdir()
    has_earlier_run = _has_stepped_aside(folder)
    partial.rename(folder)
    for name in entries(folder):
        if name in (PROGRESS, PLAN, MARK) or DRAFT.fullmatch(name):
            (folder / name).unlink()
    if has_earlier_run:
        _retire(replaced, folder)


def _retire(earlier: Path, folder: Path) -> None:
    """Move the user's files from the earlier run to the new one, and remove the rest."""
    strays = strays_in_run(earlier)
    check_room(earlier, strays, entries(folder))
    for name in strays:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (earlier / name).rename(folder / name)
    shutil.rmtree(earlier)
