"""How an analysis is presented where it only measures: as its figures, by their names."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from probe.errors import ProbeError
from probe.results.document import flattened
from probe.results.rounding import on_any_scale
from probe.results.statistics import Estimate, words
from probe.results.wording import counted


def figures_of(measures: Any) -> dict[str, Any]:
    if not isinstance(measures, Mapping):
        raise ProbeError(
            f"`measure` returned a {type(measures).__name__}. Return a dict of figures by name, or "
            "give the analysis a `summary` that makes one."
        )
    return {str(name): _plain(value) for name, value in measures.items()}


def in_words(summaries: Sequence[Mapping[str, Any]]) -> str:
    """For one run, or for the seeds of one condition."""
    rows = [flattened(summary) for summary in summaries]
    names = dict.fromkeys(name for row in rows for name in row)
    figures = "; ".join(f"{name}: {_shown([row.get(name) for row in rows])}" for name in names)
    return f"{figures}." if len(rows) == 1 else f"Over {counted(len(rows), 'seed')}, {figures}."


def _plain(value: Any) -> Any:
    """NumPy's and torch's numbers as Python's, which groups can average and JSON can hold."""
    if isinstance(value, Mapping):
        return figures_of(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _shown(values: Sequence[Any]) -> str:
    if not all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values):
        return ", ".join(map(str, values))
    if len(values) == 1:
        return words(values[0], on_any_scale)
    estimate = Estimate.of(values)
    if estimate.n < len(values):
        return f"{estimate.text(on_any_scale)}, from the {estimate.n} with a finite value"
    return estimate.text(on_any_scale)
