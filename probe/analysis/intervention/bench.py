"""Run a model with part of one state replaced."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from probe.analysis.tools.points import side_by_side
from probe.models.sites import At, Edit
from probe.runs.run import Run
from probe.tasks.base import Example
from probe.tasks.offers import Junction, Swap


class Scores(NamedTuple):
    followed: float
    changed: float
    survived_erasing: float


class Bench:
    """Edits the sites `names`, which lie side by side as one vector, at one junction."""

    def __init__(
        self,
        run: Run,
        names: Sequence[str],
        junction: Junction,
        swaps: Sequence[Swap],
        mean: np.ndarray,
    ) -> None:
        self.model, self.names = run.network, names
        self.junction, self.swaps = junction, swaps
        trace = run.states([Example(swap.source) for swap in swaps], names.__contains__)
        rows = trace.rows_at([swap.source_position for swap in swaps])
        self._sources = side_by_side(trace, names)[rows]
        self._means = np.broadcast_to(mean, self._sources.shape).copy()
        self._original = np.array([junction.answer_in(run.task.answer(s.base)) for s in swaps])
        self._predicted = np.array([junction.answer_in(run.task.answer(s.spliced)) for s in swaps])
        closing = len(self.model.closing)
        self.positions = [swap.position % (len(swap.base) + closing) for swap in swaps]

    def scores(self, basis: np.ndarray) -> Scores:
        """What swapping the subspace does, and what setting it to its mean does."""
        swapped, erased = self._answers(basis, self._sources), self._answers(basis, self._means)
        return Scores(
            followed=float((swapped == self._predicted).mean()),
            changed=float((swapped != self._original).mean()),
            survived_erasing=float((erased == self._original).mean()),
        )

    def _answers(self, basis: np.ndarray, replacements: np.ndarray) -> np.ndarray:
        def replace(states: Tensor, at: At) -> Tensor:
            axes = torch.as_tensor(basis).to(states)
            wanted = torch.as_tensor(replacements)[at.inputs].to(states)
            return states + (wanted - states) @ axes @ axes.T

        edit = Edit(self.names, replace, self.positions)
        outputs = self.model.outputs([swap.base for swap in self.swaps], [edit])
        return np.array([self.junction.answer_in(output) for output in outputs])
