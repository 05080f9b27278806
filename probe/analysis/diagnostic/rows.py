"""Which rows of a trace a variable is decoded from, and which of them belong together."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from probe.analysis.diagnostic import scoring
from probe.analysis.tools.points import first_of_each, prefixes
from probe.errors import NotApplicable
from probe.models.sites import Side
from probe.recording.trace import Trace

FEWEST_EXAMPLES = 20
USUAL_SPLITS = ("train", "dev", "test", "new")


@dataclass(frozen=True)
class Rows:
    """The rows of one side of a trace that a variable is fitted and tested on."""

    side: Side
    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray


@dataclass(frozen=True)
class Layout:
    """For each row of one side: what identifies it, and what it belongs to."""

    keys: list[Any]
    """The prefix, or for a decoder the whole input."""
    units: list[Any]
    """What no split may cut."""
    distinct: np.ndarray
    positions: np.ndarray
    withheld: np.ndarray

    @classmethod
    def of(cls, trace: Trace, side: Side) -> Self:
        lengths = np.diff(trace[f"{side}/offsets"])
        owners = np.repeat(np.arange(len(lengths)), lengths)
        keys: list[Any] = prefixes(trace) if side == "encoder" else owners.tolist()
        withheld = ~np.isin(trace["examples/split"], USUAL_SPLITS)[owners]
        # A prefix that an ordinary input has too is not withheld.
        ordinary = {key for key, out in zip(keys, withheld, strict=True) if not out}
        withheld = np.array([key not in ordinary for key in keys])
        repeats = side == "encoder" and trace.sites.causal
        distinct = first_of_each(keys) if repeats else np.arange(len(keys))
        return cls(keys, keys, distinct, _positions(lengths), withheld)

    @classmethod
    def by_input(cls, trace: Trace, side: Side) -> Self:
        """Where no input is withheld, and no split may cut one."""
        lengths = np.diff(trace[f"{side}/offsets"])
        owners = np.repeat(np.arange(len(lengths)), lengths).tolist()
        keys: list[Any] = prefixes(trace) if side == "encoder" else list(range(len(owners)))
        withheld = np.zeros(len(keys), dtype=bool)
        return cls(keys, owners, first_of_each(keys), _positions(lengths), withheld)


def _positions(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([np.arange(1, length + 1) for length in lengths])


def top_hidden(trace: Trace, side: Side) -> np.ndarray:
    """The top layer's hidden state, in both directions if there are two."""
    return np.hstack([trace[site.name] for site in trace.sites.top(side)])


def usable_rows(
    trace: Trace,
    side: Side,
    layout: Layout,
    values: np.ndarray,
    most: int,
    rng: np.random.Generator,
) -> Rows:
    known = np.flatnonzero((values != "") & ~layout.withheld)
    if len(layout.distinct) < len(layout.keys):  # the first row with a value, for each prefix
        known = known[first_of_each([layout.keys[row] for row in known])]
    rows = np.sort(rng.permutation(known)[: max(most, FEWEST_EXAMPLES)])
    groups = scoring.shuffled_groups([layout.units[row] for row in rows], rng)
    classes, size = set(values[rows]), len(set(groups))
    if len(classes) == 1:
        raise NotApplicable(f"it has one class, {classes.pop()}, so there is nothing to tell apart")
    if size < max(FEWEST_EXAMPLES, 2 * len(classes)):
        raise NotApplicable(f"too few examples: {size} with a value, in {len(classes)} classes")
    if not np.isfinite(top_hidden(trace, side)[rows]).all():
        raise NotApplicable("the states at which it has a value hold NaN or infinity")
    return Rows(side, rows, values[rows].astype(str), groups)
