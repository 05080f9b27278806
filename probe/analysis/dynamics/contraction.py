"""How fast a small push to a settled state dies away."""

import numpy as np
import torch
from torch import Tensor

from probe.analysis.dynamics.pairing import Pairing
from probe.analysis.fsa.stepper import Whereabouts

WARMING_UP, MEASURED = 2, 4
"""Passes of the power iteration. A push can grow at first even where it dies in the end."""
NUDGE = 0.01


def spectral_radii(
    pairing: Pairing, origins: Whereabouts, moves: np.ndarray, rounds: int
) -> list[float | None]:
    """The spectral radius of one round's Jacobian, for each row; None where gradients cannot tell.

    It is the root of that of so many `rounds`, after which each state is back where it began. That
    one comes from power iteration, which takes a few backward passes and not one for each unit.
    """
    with torch.enable_grad():
        before = origins.states.clone().requires_grad_()
        if not _has_gradient(pairing.stepper.advance(before, moves[:, 0]), before):
            return [None] * len(moves)
        after = _circled(pairing, Whereabouts(before, origins.places), moves, rounds)
        push = torch.randn(before.shape, generator=torch.Generator().manual_seed(0)).to(before)
        push[:, pairing.columns.stop :] = 0
        growths = []
        for _ in range(WARMING_UP + MEASURED):
            push = push / push.norm(dim=1, keepdim=True).clamp(min=1e-30)
            (push,) = torch.autograd.grad(after, before, push, retain_graph=True)
            growths.append(push.norm(dim=1).double())
    radii = torch.stack(growths[WARMING_UP:]).log().mean(dim=0).div(rounds).exp()
    radii[_keeps_unseen_nudge(pairing, origins, moves, rounds, unseen=push == 0)] = torch.nan
    return [radius if np.isfinite(radius) else None for radius in radii.tolist()]


def _circled(pairing: Pairing, origins: Whereabouts, moves: np.ndarray, rounds: int) -> Tensor:
    after = origins.states
    for _ in range(rounds):
        for rows, states, _ in pairing.stepper.prefixes(moves, Whereabouts(after, origins.places)):
            after = after.index_copy(0, torch.as_tensor(rows, device=after.device), states)
    return after


def _keeps_unseen_nudge(
    pairing: Pairing, origins: Whereabouts, moves: np.ndarray, rounds: int, unseen: Tensor
) -> Tensor:
    """A unit has no gradient if it is forgotten, or if it is detached. A nudge tells which."""
    nudge = torch.zeros_like(origins.states)
    nudge[:, pairing.columns] = NUDGE * unseen[:, pairing.columns]
    nudged = _circled(pairing, Whereabouts(origins.states + nudge, origins.places), moves, rounds)
    return (unseen & ((nudged - origins.states).abs() > NUDGE / 2)).any(dim=1)


def _has_gradient(after: Tensor, before: Tensor) -> bool:
    """A user's step may detach its state, which must not pass for contraction."""
    if not after.requires_grad:
        return False
    return torch.autograd.grad(after.sum(), before, allow_unused=True)[0] is not None
