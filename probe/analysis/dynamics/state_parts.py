"""Which columns of a stepped state are which of the model's sites, found by experiment."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from probe.analysis.dynamics.pairing import Pairing
from probe.tasks.base import Tokens

EXAMPLES = 8
TOLERANCE = 1e-4
UNNAMED, ALL_UNNAMED = "the rest of the state", "the state"


@dataclass(frozen=True)
class StatePart:
    name: str
    """A site's full name, unless no site shows these columns."""
    columns: np.ndarray
    units: tuple[int, ...] | None = None
    """Their numbers within that site, if it is not the whole site."""

    def only(self, units: np.ndarray) -> "StatePart":
        units = np.sort(units)
        return StatePart(self.name, self.columns[units], tuple(units.tolist()))


def state_parts(pairing: Pairing, samples: Tensor) -> list[StatePart]:
    """Those on which the next step depends, going by these `samples` of states."""
    parts = _sites_in_state(pairing)
    claimed = [column for part in parts for column in part.columns]
    if len(rest := np.setdiff1d(np.r_[pairing.columns], claimed)):
        parts.append(StatePart(UNNAMED if parts else ALL_UNNAMED, rest))
    return [part for part in parts if _is_carried(pairing, part, samples)]


def _sites_in_state(pairing: Pairing) -> list[StatePart]:
    run = pairing.run
    sites = [site for site in run.network.sites.states() if site.role != "gate" and site.causal]
    if not (names := [site.name for site in sorted(sites, key=lambda site: not site.carried)]):
        return []
    examples = sorted(run.splits["train"], key=lambda each: len(each.input))[-EXAMPLES:]
    trace = run.states(examples, names.__contains__)
    last = [rows.start + len(e.input) - 1 for rows, e in zip(trace.rows(), examples, strict=True)]
    states = np.vstack([_state_after(pairing, each.input) for each in examples])
    parts, is_free = [], np.ones(states.shape[1], dtype=bool)
    for name in names:
        values = trace[name][last]
        for first in range(pairing.columns.start, pairing.columns.stop - values.shape[1] + 1):
            span = slice(first, first + values.shape[1])
            if is_free[span].all() and np.allclose(states[:, span], values, TOLERANCE, TOLERANCE):
                parts.append(StatePart(name, np.arange(span.start, span.stop)))
                is_free[span] = False
                break
    return parts


def _state_after(pairing: Pairing, tokens: Tokens) -> np.ndarray:
    stepping, ids = pairing.stepper.stepping, pairing.run.network.input_ids
    state = stepping.start()
    for word in tokens:
        state = stepping.step(state, torch.tensor([ids[word]], device=state.device))
    return state.cpu().numpy()


def _is_carried(pairing: Pairing, part: StatePart, samples: Tensor) -> bool:
    """Whether giving each state another's values there changes where a move takes it."""
    swapped = samples.clone()
    swapped[:, part.columns] = samples.roll(1, dims=0)[:, part.columns]
    moves = np.arange(len(samples)) % len(pairing.stepper.moves)
    usual, changed = (pairing.stepper.advance(each, moves) for each in (samples, swapped))
    return not torch.allclose(usual, changed, rtol=1e-5, atol=1e-7)
