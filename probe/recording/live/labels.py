"""The targets, predictions and splits that the user gives, each kept with its input."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from torch import Tensor

from probe.errors import ProbeError, log
from probe.recording import trace
from probe.recording.alone import ORDER_ASSUMED
from probe.recording.live.order import Order
from probe.recording.live.spool import Spool
from probe.recording.live.tokens import Token, last_word, sequences

LABELS = ("split", "target", "prediction")


class Labels:
    def __init__(self, spool: Spool, order: Order, spelt: Callable[[Token], str]) -> None:
        self._spool, self._order, self._spelt = spool, order, spelt
        self._by_last_word: dict[Token, dict[str, str]] = {}
        self._assumed: set[Token] = set()
        """The last words of the inputs whose labels may be another's."""
        self._latest_runs: list[Sequence[Token]] = []
        self._latest: dict[str, list[str]] = {}
        """What those runs have been labelled with."""

    def arrays(self, inputs: Sequence[Sequence[Token]]) -> dict[str, np.ndarray]:
        ends = [last_word(sequence[-1]) for sequence in inputs]
        found = [self._by_last_word.get(end, {}) for end in ends]
        arrays = {
            f"examples/{name}": trace.texts([labels.get(name, "") for labels in found])
            for name in LABELS
        }
        if self._assumed:
            arrays[ORDER_ASSUMED] = np.array([end in self._assumed for end in ends])
        return arrays

    def add(self, given: Mapping[str, Any]) -> None:
        if not (runs := self._spool.latest()):
            if any(_count(name, given.get(name)) for name in ("target", "prediction")):
                raise ProbeError("The model has read nothing yet. Call `label` after the model.")
            return
        inputs = sequences([token for run in runs for token in run])
        last_inputs = sequences(runs[-1])  # a call may read several batches
        sizes = len(inputs), len(last_inputs)
        each_own = {name: values for name, values in given.items() if _count(name, values)}
        if is_shared := _is_bare(each_own.get("split", ())):
            del each_own["split"]
        texts = {name: _texts(values, sizes) for name, values in each_own.items()}
        fit_the_last = all(len(values) == len(last_inputs) for values in texts.values())
        if texts and fit_the_last and len(last_inputs) != len(inputs):
            inputs = last_inputs
        for name, values in texts.items():
            if len(values) != len(inputs):
                raise ProbeError(f"Got {len(values)} {name}s for a batch of {len(inputs)}.")
        if texts:
            inputs = self._order.arranged(inputs, each_own, self._spelt)
            if self._order.is_assumed:
                self._assumed.update(last_word(sequence[-1]) for sequence in inputs)
        if is_shared:
            texts["split"] = [str(given["split"])] * len(inputs)
        self._warn_of_a_second_batch(runs, texts)
        for name, values in texts.items():
            for sequence, value in zip(inputs, values, strict=True):
                self._by_last_word.setdefault(last_word(sequence[-1]), {})[name] = value

    def _warn_of_a_second_batch(
        self, runs: list[Sequence[Token]], texts: Mapping[str, list[str]]
    ) -> None:
        if runs is not self._latest_runs:
            self._latest_runs, self._latest = runs, {}
        for name, values in texts.items():
            pairs = zip(self._latest.get(name, ()), values, strict=False)
            if any(old != new for old, new in pairs):
                log.warning(
                    f"The latest inputs that the model read had other {name}s, now replaced. "
                    "If these are for a call that failed, or for another model, they are wrong."
                )
        self._latest |= texts


def as_list(values: Any) -> Any:
    return values.tolist() if isinstance(values, Tensor | np.ndarray | np.generic) else values


def _is_bare(values: Any) -> bool:
    return isinstance(values, str) or not isinstance(as_list(values), Iterable)


def _count(name: str, values: Any) -> int:
    if isinstance(values, Mapping | Set):
        raise ProbeError(f"The {name}s must be in a list or tensor, not a {type(values).__name__}.")
    if values is None:
        return 0
    return len(values) if isinstance(values, str) or not _is_bare(values) else 1


def _texts(values: Any, sizes: Sequence[int]) -> list[str]:
    """A batch of one may have a bare label, and a string may have a letter for each input."""
    has_letters = isinstance(values, str) and len(values) in sizes
    values = [values] if _is_bare(values) and not has_letters else as_list(values)
    return ["" if _is_missing(each) else str(each) for each in map(as_list, values)]


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))
