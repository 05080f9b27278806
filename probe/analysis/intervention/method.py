"""What each way of intervening provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from probe.analysis.intervention.options import InterventionOptions
from probe.results.parts import Part
from probe.runs.run import Run

Found = TypeVar("Found")


@dataclass(frozen=True, kw_only=True)
class Method(Generic[Found]):
    """Its parts are those of an `Analysis`, which joins those of the methods that are asked for."""

    measure: Callable[[Run, InterventionOptions], Found]
    summary: Callable[[Found], dict[str, Any]]
    finding: Callable[[Found], str]
    headline: Callable[[Sequence[Found]], str]
    parts: Callable[[Found], list[Part]]
    description: Callable[[InterventionOptions], str]
    references: Sequence[str] = ()
