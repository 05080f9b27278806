"""The functions that `probe` exports."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probe.errors import ProbeError
from probe.files import StrPath
from probe.runs.find import find_run, find_runs
from probe.runs.run import Run
from probe.settings import deal
from probe.tasks import Automaton, Data, Possessive, Task
from probe.tasks.automaton import names_a_machine
from probe.training.plan import Plan

if TYPE_CHECKING:
    from torch import nn

    from probe.recording.recorder import Recorder
    from probe.reporting.result import Result

Runs = Run | StrPath | Iterable[Run | StrPath]


def train(
    task: Task | None = None,
    *,
    out: StrPath | None = None,
    force: bool = False,
    resume: bool = False,
    **settings: Any,
) -> Run:
    """Train a network, by default on `Possessive()`, and save it as a run.

    `settings` are the flags of `probe train`, with underscores: `cell="gru"`, `weight_decay=0`.
    """
    from probe.training.train import train

    if not isinstance(task := Possessive() if task is None else task, Task):
        raise ProbeError(f"Expected a task such as probe.Possessive(), not {task!r}.")
    folder = Path(out).expanduser() if out else None
    return train(Plan.of(task, settings), folder, force=force, resume=resume)


def load(run: StrPath | None = None, *, epoch: int | None = None, device: str = "cpu") -> Run:
    """Open a run by its folder or its name under `checkpoints/`; by default, the latest."""
    return find_run(run, epoch, device)


def analyze(
    name: str,
    runs: Runs = (),
    *,
    epoch: int | None = None,
    details: int = 6,
    **options: Any,
) -> Result:
    """Put one analysis to some runs. `options` are the flags of `probe analyze NAME`."""
    from probe.analysis.driver.documents import one_analysis
    from probe.reporting.result import Result

    opened = _opened(runs, epoch)
    command = _call("analyze", [repr(name), _paths(opened)], {"epoch": opened[0].epoch} | options)
    return Result(one_analysis(name, opened, options, details, command))


def report(
    runs: Runs = (), *, compare: str | None = None, epoch: int | None = None, details: int = 6
) -> Result:
    """Put every analysis that applies to some runs, and compare conditions by a setting."""
    from probe.analysis.driver.documents import every_analysis
    from probe.reporting.result import Result

    opened = _opened(runs, epoch)
    command = _call("report", [_paths(opened)], {"compare": compare, "epoch": opened[0].epoch})
    return Result(every_analysis(opened, compare, details, command))


def wrap(
    model: nn.Module,
    task: Task | StrPath,
    *,
    inputs: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    out: StrPath | None = None,
    force: bool = False,
) -> Run:
    """Make a run of a live module: a stock RNN, GRU or LSTM with a linear read-out.

    `inputs` and `classes` give the order of its rows. Only its weights are taken, so anything
    else that its `forward` does is not reproduced.
    """
    from probe.importing.weights import import_weights
    from probe.recording.recorder import stock_module

    return import_weights(
        model.state_dict(),
        task if isinstance(task, Task) else task_in(task),
        name=type(model).__name__,
        inputs=inputs,
        classes=classes,
        nonlinearity=getattr(stock_module(model), "nonlinearity", "tanh"),
        out=Path(out).expanduser() if out else None,
        force=force,
    )


def record(
    model: nn.Module, path: StrPath, *, inputs: Sequence[str] | None = None
) -> AbstractContextManager[Recorder]:
    """Within `with`, write the states of every call of a stock recurrent module to `path`.

    `inputs` names the token ids. The file appears when the block ends without an error.
    """
    from probe.recording.recorder import recording

    return recording(model, path, inputs)


def task_in(file: StrPath, **settings: Any) -> Task:
    """The task that a machine's file, a data file or a built-in language's name stands for."""
    kind = Automaton if names_a_machine(file) else Data
    (known,) = deal({key: value for key, value in settings.items() if value is not None}, kind)
    return kind(file=str(file), **known)


def _opened(runs: Runs, epoch: int | None) -> list[Run]:
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else list(runs)
    if not given and runs != ():
        raise ProbeError("The list of runs is empty.")
    opened = [
        run for each in given for run in ([each] if isinstance(each, Run) else find_runs([each]))
    ]
    return [run if epoch is None else run.at(epoch) for run in opened or find_runs([])]


def _paths(runs: Sequence[Run]) -> str:
    return repr([str(run.path) for run in runs])


def _call(function: str, arguments: Sequence[str], keywords: Mapping[str, Any]) -> str:
    named = (f"{key}={value!r}" for key, value in keywords.items() if value is not None)
    return f"probe.{function}({', '.join([*arguments, *named])})"
