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


def shown_runs(runs: Sequence[Run]) -> str:
    return f"[{', '.join(map(_reopening, runs))}]"


def _reopening(run: Run) -> str:
    if isinstance(run, MemoryRun):
        return f"<{run.name}, which was not saved>"
    path = repr(str(run.path))
    needed = {role: code for role, code in run.manifest.code.items() if not code.plugin}
    return f"probe.load({path}, {arguments_for(needed)})" if needed else path
