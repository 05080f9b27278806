"""Within one report, an analysis may build on what another has just measured."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from probe.analysis.tools.base import Options
from probe.runs.run import Run

_kept: ContextVar[dict[tuple[str, Run], tuple[Options, Any]] | None] = ContextVar(
    "kept", default=None
)


@contextmanager
def sharing() -> Iterator[None]:
    """Nothing is kept outside it, since a network in memory may change between two reports."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def share(analysis: str, run: Run, options: Options, measures: Any) -> None:
    if (kept := _kept.get()) is not None:
        kept[analysis, run] = options, measures


def shared(analysis: str, run: Run, options: Options) -> Any:
    """That analysis's measures of the run, if it has taken them with these options; or None."""
    taken_with, measures = (_kept.get() or {}).get((analysis, run), (None, None))
    return measures if taken_with == options else None
