"""Which files in a run's folder are probe's, and which the user has put there."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from probe.errors import ProbeError
from probe.ownership.rule import NotOurs
from probe.ownership.signatures import is_plan, is_stamped, json_object
from probe.runs.contents import HISTORY, STATES, WEIGHTS, split_file
from probe.runs.manifest import MANIFEST, Manifest
from probe.tasks.base import USUAL_SPLITS

PROGRESS, PLAN = "progress.pt", "plan.json"
MARK = ".probe-at-work.json"
"""In a folder that probe has set aside to work in. It names the splits that will be written."""

RUN_FILES = (MANIFEST, WEIGHTS, STATES, HISTORY)
OUR_FOLDERS = re.compile(r"data|epochs(/\d+)?")
SNAPSHOT = re.compile(rf"epochs/(\d+)/({re.escape(WEIGHTS)}|{re.escape(STATES)})")
DRAFT = re.compile(r"(.*/)?\..+\.[0-9a-f]{8}\.draft")


def entries(folder: Path, below: str = "") -> Iterator[str]:
    """All that is in `folder`, as paths from it. Only the folders that a run has are entered."""
    for path in sorted((folder / below).iterdir()):
        name = below + path.name
        if OUR_FOLDERS.fullmatch(name) and path.is_dir() and not path.is_symlink():
            yield from entries(folder, f"{name}/")
        else:
            yield name


def run_files(splits: Iterable[str]) -> list[str]:
    return [*RUN_FILES, *map(split_file, splits)]


def mark(folder: Path, splits: Iterable[str] = ()) -> None:
    # Written in place: a kill must not leave the folder with a draft and no mark.
    (folder / MARK).write_text(json.dumps({"splits": list(splits)}), encoding="utf-8")


def is_unfinished(partial: Path) -> bool:
    """Whether probe made this folder for a run. Earlier releases left only their plan in it."""
    if partial.is_symlink() or not partial.is_dir():
        return False
    return (partial / MARK).is_file() or is_plan(partial / PLAN) or not any(partial.iterdir())


def strays_in_run(folder: Path) -> list[str]:
    """The user's files and folders in a finished run."""
    try:
        manifest = Manifest.read(folder)
    except ProbeError:  # it cannot say what it has, so only what is usual counts as its own
        return _strays(folder, run_files(USUAL_SPLITS), epochs=None)
    every = manifest.training.get("record_every")
    last = manifest.training.get("epochs", 0)
    epochs = range(every, last + 1, every) if every else ()
    return _strays(folder, run_files(manifest.splits), epochs)


def strays_in_unfinished(partial: Path) -> list[str]:
    """The user's files and folders in a run that is being made."""
    splits = json_object(partial / MARK).get("splits", USUAL_SPLITS)
    lock_of_earlier_releases = [".lock"] if _is_empty_file(partial / ".lock") else []
    own = [*run_files(splits), PROGRESS, PLAN, *lock_of_earlier_releases]
    return _strays(partial, own, epochs=None)


def check_room(folder: Path, strays: Iterable[str], names: Iterable[str]) -> None:
    """Refuse if a stray stands where a run will have a file, or would be read as a snapshot."""
    paths = [PurePosixPath(name.casefold()) for name in names]
    needed = {str(each) for path in paths for each in (path, *path.parents)}
    for stray in strays:
        if stray.casefold() in needed or SNAPSHOT.fullmatch(stray):
            raise NotOurs(folder / stray)


def _strays(folder: Path, own: Sequence[str], epochs: Sequence[int] | None) -> list[str]:
    """With `epochs` as None, a snapshot of any epoch is probe's."""

    def is_ours(name: str) -> bool:
        if not (folder / name).is_file():
            return False
        if snapshot := SNAPSHOT.fullmatch(name):
            is_due = epochs is None or int(snapshot[1]) in epochs
            return is_due or is_stamped((folder / name).with_name(STATES))
        return name in own or name == MARK or bool(DRAFT.fullmatch(name))

    return [name for name in entries(folder) if not is_ours(name)]


def _is_empty_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size == 0
