"""One patch, made in both inputs of every pair, and what the answers do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional

from probe.analysis.intervention.minimal_pairs import MinimalPairs, partners
from probe.analysis.intervention.passes import (
    Dictation,
    choices_in,
    logits_for,
    numbered,
    values_for,
)
from probe.analysis.intervention.places import SiteGroup
from probe.models.interface import Model
from probe.models.sites import At, Edit

EXACT = 1e-3
"""What may be left of the distance between two inputs' logits, for a patch to count as exact."""
ROUNDING = 1e-6


@dataclass(frozen=True)
class Transfer:
    """Of the pairs that have the patched position. The numbers but `gap_closed` are shares."""

    follows: np.ndarray
    """Whether each input of a pair gives the other's answer, which damage seldom brings about."""
    exact: np.ndarray
    """Whether each pair's logits differed, and are all exchanged."""
    into_base: float
    into_source: float
    damaged: float
    """In which an answer becomes one that neither input had."""
    gap_closed: float
    """How far the difference of the two answers' logits moves towards the other input's."""

    @property
    def pairs(self) -> int:
        return len(self.follows)

    @property
    def followed(self) -> float:
        return float(self.follows.mean())


class Patching:
    """Of one model. Positions are given for each row, with -1 in the rows to leave out."""

    def __init__(self, model: Model, pairs: MinimalPairs) -> None:
        self._model, self._pairs = model, pairs
        self._length = int(pairs.steps.max()) + 1
        words = map(pairs.answer, range(len(pairs.inputs)))
        self._answers = np.array([numbered(model, word) for word in words])
        self._unpatched = logits_for(model, pairs.inputs, self._length)
        at_answers = self._unpatched[np.arange(len(pairs.inputs)), pairs.steps]
        self.distances = (at_answers[::2] - at_answers[1::2]).norm(dim=1).numpy().repeat(2)
        """For each row, from its logits to its partner's."""

    def values(self, group: SiteGroup) -> dict[str, Tensor]:
        return values_for(self._model, self._pairs.inputs, self._length, group.names)

    def of_values(self, values: Mapping[str, Tensor], positions: np.ndarray) -> Transfer:
        rows = np.flatnonzero(positions >= 0)
        at = positions[rows]
        edits = [
            Edit(name, _writing(each[partners(rows), at]), at.tolist())
            for name, each in values.items()
            if not each[rows, at].equal(each[partners(rows), at])
        ]
        if not edits:  # as before the first word that differs
            return self._transfer(rows, self._unpatched[rows])
        logits = logits_for(self._model, self._pairs.inputs_in(rows), self._length, edits)
        return self._transfer(rows, logits)

    def of_written_word(self, positions: np.ndarray) -> Transfer:
        """The decoder is told that it wrote the other input's word at one step."""
        rows, step = np.flatnonzero(positions >= 0), int(positions.max())
        dictation = Dictation(step, [self._pairs.outputs[row][step] for row in partners(rows)])
        inputs = self._pairs.inputs_in(rows)
        logits = logits_for(self._model, inputs, self._length, dictation=dictation)
        return self._transfer(rows, logits)

    def _transfer(self, rows: np.ndarray, logits: Tensor) -> Transfer:
        each, steps = np.arange(len(rows)), self._pairs.steps[rows]
        own, other = self._answers[rows], self._answers[partners(rows)]
        given = choices_in(self._model, logits)[each, steps]
        follows = (given == other).reshape(-1, 2)
        is_neither = ((given != own) & (given != other)).reshape(-1, 2)

        def lead_of_other(scores: Tensor) -> float:
            return float((scores[each, other] - scores[each, own]).mean())

        patched = logits[each, steps]
        before, aim = self._unpatched[rows, steps], self._unpatched[partners(rows), steps]
        gap = lead_of_other(aim) - lead_of_other(before)
        left, distance = (patched - aim).norm(dim=1).numpy(), self.distances[rows]
        is_exact = (left <= EXACT * distance + ROUNDING) & (distance > 10 * ROUNDING)
        return Transfer(
            follows=follows.all(axis=1),
            exact=is_exact.reshape(-1, 2).all(axis=1),
            into_base=float(follows[:, 0].mean()),
            into_source=float(follows[:, 1].mean()),
            damaged=float(is_neither.any(axis=1).mean()),
            gap_closed=(lead_of_other(patched) - lead_of_other(before)) / gap if gap else 0.0,
        )


def _writing(vectors: Tensor) -> Callable[[Tensor, At], Tensor]:
    """Attention is as wide as its batch's longest input, so the zeros at its end may vary."""
    return lambda own, at: functional.pad(vectors[at.inputs], (0, own.shape[1] - vectors.shape[1]))
