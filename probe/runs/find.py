"""From what a user types to runs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from probe.errors import ProbeError, log, unknown
from probe.files import StrPath, user_path
from probe.ownership.signatures import is_stamped
from probe.runs.belongings import is_unfinished
from probe.runs.contents import WEIGHTS
from probe.runs.manifest import MANIFEST
from probe.runs.run import Run
from probe.runs.staging import CHECKPOINTS, PARTIAL, REPLACED, partial_of, replaced_of
from probe.usercode import Supplied

if TYPE_CHECKING:
    from probe.recording.alone import Recording

SWEEPS = CHECKPOINTS / "sweeps"


def run_folders(folder: Path) -> Iterator[Path]:
    """`folder` if it is a finished run, and otherwise those below it."""
    if folder.name.endswith((PARTIAL, REPLACED)) or not folder.is_dir():
        return
    if (folder / MANIFEST).exists():
        yield folder
        return
    if (folder / WEIGHTS).exists() and (folder / "data").is_dir():
        log.warning(f"{folder} looks like a run, but its {MANIFEST} is missing.")
        return
    for child in sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name)):
        is_sweep = child.absolute() == SWEEPS.absolute()
        if not (child.name.startswith(".") or is_sweep or _leads_back(child)):
            yield from run_folders(child)


def readable_runs(folder: Path = CHECKPOINTS) -> list[Run]:
    """In the order in which they finished. A damaged run gets a warning."""
    runs = []
    for path in run_folders(folder):
        try:
            runs.append(Run(path))
        except ProbeError as error:
            log.warning(error)
    return sorted(runs, key=lambda run: run.manifest.finished)


def find_runs(
    names: Iterable[StrPath],
    epoch: int | None = None,
    device: str = "cpu",
    supplied: Supplied | None = None,
) -> list[Run]:
    """With no names, the run that finished last."""
    folders = [folder.resolve() for name in names for folder in _folders_named(Path(name))]
    if not folders:
        if not (runs := readable_runs()):
            raise ProbeError(f"There are no runs in {CHECKPOINTS}/. Make one with `probe train`.")
        log.info(f"Using the run that finished last: {runs[-1].path}")
        folders = [runs[-1].path]
    return [Run(folder, epoch, device, supplied) for folder in dict.fromkeys(folders)]


def find_run(
    name: StrPath | None,
    epoch: int | None = None,
    device: str = "cpu",
    supplied: Supplied | None = None,
) -> Run:
    runs = find_runs([] if name is None else [name], epoch, device, supplied)
    if len(runs) > 1:
        raise ProbeError(f"{name} holds {len(runs)} runs. Name one, such as {runs[0].path}.")
    return runs[0]


def find_recording(names: Sequence[object], epoch: int | None = None) -> Recording | None:
    """The recording, if that is what the user has named in place of runs."""
    paths = [user_path(name) for name in names if isinstance(name, str | os.PathLike)]
    if (path := next(filter(_is_recording, paths), None)) is None:
        return None
    if len(names) > 1:
        raise ProbeError(f"{path} is a recording, which is analysed by itself. Name it alone.")
    if epoch is not None:
        raise ProbeError(f"{path} is a recording, which has no epochs.")
    from probe.recording.alone import Recording

    return Recording(path)


def _is_recording(path: Path) -> bool:
    return path.is_file() and (path.suffix == ".h5" or is_stamped(path))


def _folders_named(name: Path) -> list[Path]:
    places = [user_path(name).absolute(), (CHECKPOINTS / name).absolute()]
    for place in places:
        if folders := list(run_folders(place)):
            return folders
    for place in places:
        if (replaced_of(place) / MANIFEST).exists():
            raise ProbeError(
                f"{place} was being replaced when its command stopped. The earlier run is whole "
                f"in {place.name}{REPLACED}: rename it back, or repeat the command with --resume."
            )
        if is_unfinished(partial_of(place)) or (place.exists() and place.name.endswith(PARTIAL)):
            raise ProbeError(
                f"{place} has not finished training. If it was stopped, repeat its `probe train` "
                "command with --resume."
            )
        if _is_recording(place):
            raise ProbeError(
                f"{place} is a recording, which holds states and no model. "
                "`probe.wrap(model, task)` makes a run."
            )
        if place.exists():
            raise ProbeError(f"{place} is not a run: there is no {MANIFEST} in or below it.")
    if name.suffix == ".h5":
        raise ProbeError(f"There is no recording {places[0]}.")
    known = [str(folder.relative_to(CHECKPOINTS)) for folder in run_folders(CHECKPOINTS)]
    if not known:
        raise ProbeError(f"There is no run {str(name)!r}. Make one with `probe train`.")
    raise unknown("run", str(name), known)


def _leads_back(path: Path) -> bool:
    return path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())
