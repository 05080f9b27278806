"""The tests that one variable is put to at one junction, and what may be concluded from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from probe.analysis.intervention.shift.decoding import Decodability, RidgeReader, held_out_decoding
from probe.analysis.intervention.shift.layers import Layers
from probe.analysis.intervention.shift.pairs import Pairs
from probe.analysis.intervention.shift.points import Points
from probe.analysis.intervention.shift.shifts import Response, Shifts
from probe.analysis.intervention.task_state import TASK_STATE
from probe.analysis.intervention.thresholds import (
    CLEAR_EFFECT,
    FEWEST_FOR_NO_EFFECT,
    FEWEST_PAIRS,
    NO_EFFECT,
    is_clear,
)

Verdict = Literal["used", "part-of-used", "cannot-tell", "not-used", "not-decodable"]
"""In the order in which one junction's overrules another's."""
Doubt = Literal["few-pairs", "few-prefixes", "bypassed", "stuck", "entangled", "errs", "unclear"]
Relation = Literal["same", "finer", "coarser", "apart"]
"""To the variable that the task has to carry. A finer one fixes that, and a coarser is fixed."""

ARRIVED = 0.8
"""The share of shifted states in which a reader must find the new value."""
SLIGHT = 0.05
MOSTLY_KEPT = 0.9


@dataclass(frozen=True, kw_only=True)
class VariableCase:
    """What is known about one variable at one junction."""

    variable: str
    place: str
    layers: list[int]
    whole_state: bool
    """Whether the words so far reach the answer only through these layers."""
    state_variable: str | None
    by_own_answers: bool
    """Whether the answers to follow are the network's own, and not the task's."""
    verdict: Verdict = "cannot-tell"
    doubt: Doubt | None = None
    pairs: int = 0
    relation: Relation | None = None
    decoding: Decodability | None = None
    together: Response | None = None
    alone: Mapping[int, Response | None] = field(default_factory=dict)
    """By layer, if there are several. None where that layer does not decode the variable."""
    of_state: Response | None = None
    """Where the task's state fixes the variable: the response to a change of that state."""
    all_changed: float | None = None
    """The share of answers that change if the layers are swapped whole."""

    @property
    def target(self) -> str:
        return f"{self.variable} {self.place}".strip()


class VariableTests:
    """Of one variable, at `points` where it has a value and in `pairs` that differ in it."""

    def __init__(
        self, case: VariableCase, points: Points, pairs: Pairs, layers: Layers, seed: int
    ) -> None:
        self._case, self._points, self._layers, self._seed = case, points, layers, seed
        self._pairs = _with_fitted_values(pairs, points, case.variable)
        self._labels = points.values[case.variable]
        nothing = np.zeros(len(self._labels), int)
        state = points.values.get(TASK_STATE, nothing)
        self._relation = _relation(self._labels, state)
        # Otherwise a variable that only goes with the task's state would drag that along.
        kinds = np.unique(state, return_inverse=True)[1]
        self._held = kinds if self._relation == "apart" else nothing

    def concluded(self) -> VariableCase:
        found = replace(self._case, pairs=len(self._pairs), relation=self._relation)
        if found.pairs < FEWEST_PAIRS:
            return replace(found, doubt="few-pairs")
        found = replace(found, decoding=self._decoding(self._layers))
        if found.decoding is None and not self._is_the_first_word():
            return replace(found, doubt="few-prefixes")
        if found.decoding and not found.decoding.is_good:
            return replace(found, verdict="not-decodable")

        shifts = self._shifts(found.variable, self._pairs)
        together = shifts.response(self._layers)
        found = replace(found, together=together, alone=self._each_alone(shifts))
        if _follows(together):
            return replace(found, verdict="used")
        if self._relation == "coarser":
            found = replace(found, of_state=self._response_to_state())
            if found.of_state and _follows(found.of_state):
                return replace(found, verdict="part-of-used")

        bench = self._pairs.forth
        swapped_whole = bench.shifted(self._layers, bench.to_partner(self._layers))
        found = replace(found, all_changed=float(swapped_whole.changed.mean()))
        if doubt := self._doubt_of_disuse(found, together, shifts):
            return replace(found, doubt=doubt)
        return replace(found, verdict="not-used")

    def _doubt_of_disuse(
        self, found: VariableCase, together: Response, shifts: Shifts
    ) -> Doubt | None:
        if (found.all_changed or 0) < CLEAR_EFFECT:
            return "bypassed"
        # What is tied to the task's state must matter to a network that answers rightly.
        if self._relation != "apart":
            return "unclear"
        if any(each and each.changed > NO_EFFECT for each in (together, *found.alone.values())):
            return "unclear"
        if found.pairs < FEWEST_FOR_NO_EFFECT:
            return "few-pairs"
        read = RidgeReader(self._points.states, self._labels)(
            self._pairs.forth.own_states + shifts.real
        )
        if (read == self._pairs.values[found.variable][:, 1]).mean() < ARRIVED:
            return "stuck"
        # Where each unit stands for a state and a value together, a shift is too weak to tell.
        with_another_value = self._borrowing_changes(other_value=True)
        if with_another_value > self._borrowing_changes(other_value=False) + SLIGHT:
            return "entangled"
        # It errs on the pairs that were left out, and may use the variable just there.
        if self._pairs.share_kept < MOSTLY_KEPT:
            return "errs"
        return None

    def _borrowing_changes(self, other_value: bool) -> float:
        """The share of answers that change with the state of another prefix in that task state."""
        bench, rng = self._pairs.forth, np.random.default_rng(self._seed)
        values = self._pairs.values[self._case.variable][:, 0]
        states = self._points.values.get(TASK_STATE)
        borrowed = bench.own_states.copy()
        for row, value in enumerate(values):
            fitting = (self._labels != value) if other_value else (self._labels == value)
            if states is not None:
                fitting &= states == self._pairs.values[TASK_STATE][row, 0]
            if fitting.any():
                borrowed[row] = self._points.states[rng.choice(np.flatnonzero(fitting))]
        shifts = (borrowed - bench.own_states)[:, self._layers.columns]
        return float(bench.shifted(self._layers, shifts).changed.mean())

    def _each_alone(self, shifts: Shifts) -> dict[int, Response | None]:
        if len(layers := self._layers.each()) == 1:
            return {}
        responses = {}
        for layer in layers:
            decoding = self._decoding(layer)
            is_there = decoding is None or decoding.is_good
            responses[layer.numbers[0]] = shifts.response(layer) if is_there else None
        return responses

    def _decoding(self, layers: Layers) -> Decodability | None:
        states, sentences = self._points.states[:, layers.columns], self._points.sentences
        return held_out_decoding(states, self._labels, self._held, sentences, self._seed)

    def _is_the_first_word(self) -> bool:
        """Then each value has one prefix, none can be held out, and the state holds no more."""
        are_distinct = len(set(self._labels)) == len(self._labels)
        return are_distinct and bool((self._points.lengths == 1).all())

    def _shifts(self, name: str, pairs: Pairs) -> Shifts:
        states, labels = self._points.states, self._points.values[name]
        rng = np.random.default_rng(self._seed)
        return Shifts.fit(pairs, pairs.values[name], states, labels, self._held, rng)

    def _response_to_state(self) -> Response | None:
        if len(_with_fitted_values(self._pairs, self._points, TASK_STATE)) < len(self._pairs):
            return None
        return self._shifts(TASK_STATE, self._pairs).response(self._layers)


def _follows(response: Response) -> bool:
    return is_clear(response.followed, response.shuffled)


def _with_fitted_values(pairs: Pairs, points: Points, name: str) -> Pairs:
    fitted = np.isin(pairs.values[name], np.unique(points.values[name]))
    return pairs.only(np.flatnonzero(fitted.all(axis=1)))


def _relation(labels: np.ndarray, state: np.ndarray) -> Relation:
    combinations = len(set(zip(labels, state, strict=True)))
    if len(set(state)) < 2:
        return "apart"
    if combinations == len(set(state)):
        return "same" if combinations == len(set(labels)) else "coarser"
    return "finer" if combinations == len(set(labels)) else "apart"
