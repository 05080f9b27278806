"""One run's measures over its recorded epochs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from probe.runs.run import Run


@dataclass(frozen=True)
class Plateau:
    """The last recorded epochs, over which a measure keeps one value."""

    value: Any
    since: int
    until: int
    before: int | None
    """The last measured epoch with another value, if there is one."""


@dataclass(frozen=True)
class Curve:
    run: Run
    values: Mapping[int, Mapping[str, Any]]
    """By epoch and key, for the epochs that were measured."""
    refusals: Mapping[int, str]

    @property
    def epochs(self) -> list[int]:
        return sorted({*self.values, *self.refusals})

    @property
    def curriculum_steps(self) -> dict[int, int]:
        """The first epoch of training on each greater complexity → that complexity."""
        history = self.run.history
        if "complexity" not in history:
            return {}
        steps = history[history["complexity"].diff() > 0]
        return {int(row.epoch): int(row.complexity) for row in steps.itertuples()}

    def of(self, key: str) -> dict[int, Any]:
        """NaN is no value, as in JSON."""
        found = {epoch: values.get(key) for epoch, values in self.values.items()}
        return {e: None if isinstance(v, float) and math.isnan(v) else v for e, v in found.items()}

    def numbers(self, key: str) -> dict[int, float]:
        return {e: v for e, v in self.of(key).items() if v is not None and math.isfinite(v)}


def has_values(curves: Sequence[Curve], key: str) -> bool:
    return any(value is not None for curve in curves for value in curve.of(key).values())


def is_numeric(curves: Sequence[Curve], key: str) -> bool:
    values = (value for curve in curves for value in curve.of(key).values() if value is not None)
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def last_plateau(values: Mapping[int, Any]) -> Plateau:
    epochs = sorted(values)
    last = values[epochs[-1]]
    before = max((epoch for epoch in epochs if values[epoch] != last), default=None)
    since = next(epoch for epoch in epochs if before is None or epoch > before)
    return Plateau(last, since, epochs[-1], before)
