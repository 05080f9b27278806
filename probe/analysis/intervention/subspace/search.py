"""Fit and score one subspace, in one model.

With an orthonormal basis B, a swap turns the state x into x + B Bᵀ (donor − x). B is the Q of a
free matrix's QR decomposition, and that matrix descends the cross-entropy of the wanted output.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from probe.analysis.intervention.minimal_pairs import MinimalPairs, partners
from probe.analysis.intervention.passes import choices_in, logits_for, numbered, vectors_for
from probe.analysis.intervention.thresholds import ROUNDING
from probe.errors import NotApplicable
from probe.models.interface import IGNORED, Model, padded
from probe.models.sites import At, Edit

UPDATES = 120
BATCH = 32
LEARNING_RATE = 0.2


class Search:
    """`positions` has one for each row of the pairs, with -1 in the rows that are left out.

    The answer must become the partner's, and the steps that the two outputs share must stay.
    With `answer_only`, nothing else of the output is trained for or scored.
    """

    def __init__(
        self,
        model: Model,
        pairs: MinimalPairs,
        sites: Sequence[str],
        positions: np.ndarray,
        answer_only: bool = False,
    ) -> None:
        self._model, self._pairs = model, pairs
        self._sites, self._positions = sites, positions
        self._vectors = vectors_for(model, pairs.inputs, sites, positions.clip(0))
        own = padded([[numbered(model, word) for word in each] for each in pairs.outputs], IGNORED)
        wanted = own[partners(np.arange(len(own)))]
        is_answer = np.arange(own.shape[1]) == pairs.steps[:, None]
        self._wanted = np.where(is_answer, wanted, IGNORED) if answer_only else wanted
        self._is_scored = (is_answer | (own == wanted)) & (self._wanted != IGNORED)

    @torch.enable_grad()
    def fitted(
        self, start: Tensor, rows: np.ndarray, donors: np.ndarray, rng: np.random.Generator
    ) -> Tensor:
        free = start.clone().requires_grad_()
        optimiser = torch.optim.Adam([free], LEARNING_RATE)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, UPDATES)
        for _ in range(UPDATES):
            batch = rng.choice(rows, BATCH)
            logits = self._swapped(free, batch, donors)
            loss = functional.cross_entropy(logits.mT, torch.from_numpy(self._wanted[batch]))
            free.grad = self._gradient(loss, free)
            optimiser.step()
            schedule.step()
        return free.detach()

    @torch.no_grad()
    def share_following(self, free: Tensor, rows: np.ndarray, donors: np.ndarray) -> float:
        """Of the pairs, in both directions."""
        choices = choices_in(self._model, self._swapped(free, rows, donors))
        is_wrong = (choices != self._wanted[rows]) & self._is_scored[rows]
        return float((~is_wrong.reshape(len(rows) // 2, -1).any(axis=1)).mean())

    def share_following_whole(self, rows: np.ndarray) -> float:
        """With all of the site from the partner itself, which is a patch of the map."""
        everything = torch.eye(self._vectors.shape[1])
        return self.share_following(everything, rows, partners(np.arange(len(self._vectors))))

    def span(self, rows: np.ndarray) -> int:
        """In how many dimensions those inputs' states differ."""
        vectors = self._vectors[rows]
        return int(torch.linalg.matrix_rank(vectors - vectors[0], rtol=ROUNDING))

    def _swapped(self, free: Tensor, rows: np.ndarray, donors: np.ndarray) -> Tensor:
        basis, given = torch.linalg.qr(free).Q, self._vectors[donors[rows]]

        def swap(own: Tensor, at: At) -> Tensor:
            change = (given[at.inputs] - own.float().cpu()) @ basis @ basis.T
            return own + change.to(own)

        edit = Edit(self._sites, swap, self._positions[rows].tolist())
        return logits_for(self._model, self._pairs.inputs_in(rows), self._wanted.shape[1], [edit])

    def _gradient(self, loss: Tensor, free: Tensor) -> Tensor:
        """Of that matrix alone, so that nothing is left in the model's own weights."""
        if loss.requires_grad:
            (gradient,) = torch.autograd.grad(loss, free, allow_unused=True)
            if gradient is not None and gradient.isfinite().all():
                return gradient
        raise NotApplicable(
            f"its logits have no finite gradient from {' and '.join(self._sites)}, so no subspace "
            "can be trained there; look for a `detach`, or try --method map"
        )
