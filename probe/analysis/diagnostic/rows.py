"""Which rows of a trace a variable is decoded from, and which of them belong together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.families import openings
from probe.analysis.diagnostic.folds import Folds
from probe.analysis.diagnostic.readers import are_numbers
from probe.analysis.tools.points import first_of_each, prefixes
from probe.errors import NotApplicable
from probe.models.sites import Side
from probe.recording.trace import Trace
from probe.results.wording import counted
from probe.tasks.base import Tokens

FEWEST_EXAMPLES = 20
FEWEST_INPUTS = 10
MOST_UNLEARNABLE = 0.25
"""The share of rows whose class no other input has, and which so cannot be got right."""
FEW_VALUES = 10
"""So many numbers are still classes."""
NO_NUMBER = ("", "nan", "NaN", "NA", "inf", "-inf")
USUAL_SPLITS = ("train", "dev", "test", "new")


@dataclass(frozen=True)
class Rows:
    """The rows of one side of a trace that a variable is fitted and tested on."""

    side: Side
    rows: np.ndarray
    labels: np.ndarray
    """Strings for classes, and floats for numbers."""
    folds: Folds


@dataclass(frozen=True)
class RowIndex:
    """For each row of one side: what identifies it, and what it belongs to."""

    keys: list[Tokens]
    """The prefix, or for a decoder the whole input."""
    inputs: np.ndarray
    families: np.ndarray
    """Numbers that are the same for the same input, and for inputs with the same opening."""
    distinct: np.ndarray
    positions: np.ndarray
    withheld: np.ndarray

    @classmethod
    def of(cls, trace: Trace, side: Side, *, withholds: bool = True) -> Self:
        lengths = np.diff(trace[f"{side}/offsets"])
        owners = np.repeat(np.arange(len(lengths)), lengths)
        texts = [tuple(trace["encoder/tokens"][rows].tolist()) for rows in trace.rows()]
        keys = prefixes(trace) if side == "encoder" else [texts[owner] for owner in owners]
        withheld = np.zeros(len(keys), dtype=bool)
        if withholds:
            is_usual = np.isin(trace["examples/split"], USUAL_SPLITS)[owners]
            # A prefix that an ordinary input has too is not withheld.
            ordinary = {key for key, usual in zip(keys, is_usual, strict=True) if usual}
            withheld = np.array([key not in ordinary for key in keys])
        repeats = side == "encoder" and trace.sites.causal
        return cls(
            keys=keys,
            inputs=pd.Series(texts).factorize()[0][owners],
            families=pd.Series(openings(texts)).factorize()[0][owners],
            distinct=first_of_each(keys) if repeats else np.arange(len(keys)),
            positions=np.concatenate([np.arange(1, length + 1) for length in lengths]),
            withheld=withheld,
        )


def top_hidden(trace: Trace, side: Side) -> np.ndarray:
    """The top layer's hidden state, in both directions if there are two."""
    return np.hstack([trace[site.name] for site in trace.sites.top(side)])


def numbers_in(values: np.ndarray) -> np.ndarray:
    """NaN where a value is no number."""
    return np.asarray(pd.to_numeric(values.astype(object), errors="coerce"), dtype=float)


def usable_rows(
    trace: Trace,
    side: Side,
    index: RowIndex,
    values: np.ndarray,
    most: int,
    rng: np.random.Generator,
) -> Rows:
    is_numeric, numbers = _is_numeric(values), numbers_in(values)
    has_value = np.isfinite(numbers) if is_numeric else values != ""
    known = np.flatnonzero(has_value & ~index.withheld)
    if side == "encoder":  # a prefix counts once, with the first input that gives it a value
        known = known[first_of_each([index.keys[row] for row in known])]
    rows = np.sort(rng.permutation(known)[: max(most, FEWEST_EXAMPLES)])
    labels, inputs = values[rows].astype(str), len(set(index.inputs[rows]))
    if len(set(labels)) == 1:
        raise NotApplicable(f"it has one class, {labels[0]}, so there is nothing to tell apart")
    if len(rows) < FEWEST_EXAMPLES or inputs < FEWEST_INPUTS:
        raise NotApplicable(
            f"too few examples: {len(rows)} with a value, in {counted(inputs, 'input')}, "
            f"where it takes {FEWEST_EXAMPLES} in {FEWEST_INPUTS}"
        )
    states = top_hidden(trace, side)[rows]
    if not np.isfinite(states).all():
        raise NotApplicable("the states at which it has a value hold NaN or infinity")
    units = index.families[rows]
    if len(set(units)) < FEWEST_INPUTS or not (is_numeric or _can_be_learned(labels, units)):
        units = index.inputs[rows]  # the variable may be the opening itself, such as its subject
    folds = Folds.by(units.tolist(), rng)
    if is_numeric and _is_a_quantity(states, labels, numbers[rows], folds):
        labels = numbers[rows]
    if not are_numbers(labels) and not _can_be_learned(labels, units):
        raise NotApplicable(
            f"too few examples: {len(rows)} with a value, in {len(set(labels))} classes, many of "
            "which only one input has"
        )
    return Rows(side, rows, labels, folds)


def _is_numeric(values: np.ndarray) -> bool:
    numbers = numbers_in(np.unique(values[~np.isin(values, NO_NUMBER)]))
    return len(numbers) > FEW_VALUES and bool(np.isfinite(numbers).all())


def _can_be_learned(labels: np.ndarray, groups: np.ndarray) -> bool:
    inputs_with_class = pd.Series(groups).groupby(labels).transform("nunique")
    return bool((inputs_with_class == 1).mean() <= MOST_UNLEARNABLE)


def _is_a_quantity(
    states: np.ndarray, labels: np.ndarray, numbers: np.ndarray, folds: Folds
) -> bool:
    """Whole numbers may count something, or only name classes, such as a machine's states."""
    if (numbers % 1).any() or not _can_be_learned(labels, folds.groups):
        return True
    accuracy = scoring.held_out_score(states, labels, folds)
    return accuracy < scoring.HIGH and scoring.held_out_score(states, numbers, folds) > accuracy
