"""Arguments that several functions take."""

from __future__ import annotations

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

from probe.errors import ProbeError
from probe.files import StrPath, user_path
from probe.runs.find import find_runs
from probe.runs.run import Run

Runs = Run | StrPath | Iterable[Run | StrPath]


def folder_or_none(out: StrPath | None) -> Path | None:
    return user_path(out) if out else None


def check_details(details: object) -> None:
    if not isinstance(details, Integral) or int(details) < 0:
        raise ProbeError(f"`details` is how many runs to show in full, from 0, not {details!r}.")


def listed_runs(runs: Runs) -> list[Run | StrPath]:
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else list(runs)
    if not given and runs != ():
        raise ProbeError("The list of runs is empty.")
    return given


def opened_runs(runs: Runs, epoch: int | None) -> list[Run]:
    given = listed_runs(runs)
    opened = [
        run for each in given for run in ([each] if isinstance(each, Run) else find_runs([each]))
    ]
    return [run if epoch is None else run.at(epoch) for run in opened or find_runs([])]
