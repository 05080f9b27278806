"""Pieces of sentences about several runs."""

from collections.abc import Callable

from probe.results.rounding import decimal
from probe.results.statistics import Estimate


def interval_of(estimate: Estimate, written: Callable[[float], str] = decimal) -> str:
    """What follows a mean in a sentence, where a table has brackets. One value has none."""
    if estimate.n < 2:
        return ""
    if estimate.low == estimate.high:
        return " (in every run)"
    return f" (95% interval: {written(estimate.low)} to {written(estimate.high)})"
