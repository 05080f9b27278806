"""Reachability on sets of states, begun again with finer regions wherever it failed."""

import numpy as np

from probe.automata.moore import Moore
from probe.errors import NotApplicable
from probe.proofs.prover.attempt import Attempt, Found, Unsafe
from probe.proofs.prover.budget import Budget, Spent
from probe.proofs.prover.regions import Grain, blamed
from probe.proofs.weights import Weights

COARSEST, FINEST = 1.0, 0.004
FINER_EVERYWHERE = 0.85
"""After each failure, since the blame may be misplaced."""
STEPS_FOR_A_TRANSITION = 50
"""No proof of a trained network is expected in fewer."""


def search(network: Weights, machine: Moore, seconds: float) -> Found:
    """Raises `NotApplicable`, with the reason, if no regions are found."""
    budget, grain = Budget(network, seconds), Grain(COARSEST)
    words = sum(len(move.split()) for row in machine.transitions for move in row)
    if not budget.affords(STEPS_FOR_A_TRANSITION * words, 2 * network.width):
        raise NotApplicable("the network is too large for the budget, which --proof-budget raises")
    while grain.reach > FINEST:
        attempt = Attempt(network, machine, grain, budget)
        try:
            with np.errstate(all="ignore"):  # a set that overflows has no margin
                is_first = grain.reach == COARSEST
                if is_first and network.kind == "relu" and not attempt.forgets():
                    raise NotApplicable("a small error in the network's state does not fade")
                return attempt.closed()
        except Unsafe as failure:
            zones = blamed(failure.origins, attempt.regions)
            grain.zones += zones
            grain.reach *= FINER_EVERYWHERE if zones else 0.5
        except Spent:
            raise NotApplicable("the budget ran out, which --proof-budget raises") from None
    raise NotApplicable("the bounds on the network's state grew too wide, even from small regions")
