"""The call that would make a report again, as the report gives it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from probe.runs.in_memory import MemoryRun
from probe.runs.run import Run
from probe.usercode import arguments_for


def shown_call(function: str, arguments: Sequence[str], keywords: Mapping[str, Any]) -> str:
    named = (f"{key}={shown(value)}" for key, value in keywords.items() if value is not None)
    return f"probe.{function}({', '.join([*arguments, *named])})"


def shown(value: Any) -> str:
    """A table that was given from Python is not spelt out."""
    text = repr(value)
    return "..." if "\n" in text or len(text) > 300 else text


def shared_epoch(runs: Sequence[Run]) -> int | None:
    """The call's `epoch`, which applies to every run."""
    epochs = {run.epoch for run in runs}
    return epochs.pop() if len(epochs) == 1 else None


def shown_runs(runs: Sequence[Run]) -> str:
    shared = shared_epoch(runs)
    return f"[{', '.join(_reopening(run, run.epoch != shared) for run in runs)}]"


def _reopening(run: Run, has_own_epoch: bool) -> str:
    if isinstance(run, MemoryRun):
        return f"<{run.name}, which was not saved>"
    path = repr(str(run.path))
    arguments = [f"epoch={run.epoch}"] if has_own_epoch else []
    if needed := {role: code for role, code in run.manifest.code.items() if not code.plugin}:
        arguments.append(arguments_for(needed))
    return f"probe.load({path}, {', '.join(arguments)})" if arguments else path
