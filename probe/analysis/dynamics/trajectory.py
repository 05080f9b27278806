"""The state's path along one input, in a plane."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from probe.analysis.dynamics.centres import Centres
from probe.analysis.dynamics.pairing import Pairing
from probe.analysis.dynamics.state_parts import StatePart
from probe.analysis.fsa.stepper import NONE
from probe.analysis.tools.points import Projection
from probe.automata.moore import Moves

LARGEST = 1e30


@dataclass(frozen=True)
class Plane:
    points: np.ndarray  # [moves, 2]
    places: np.ndarray  # [moves]
    centres: np.ndarray  # [machine states, 2]
    axis_labels: list[str]


@dataclass(frozen=True)
class Trajectory:
    margins: np.ndarray
    """After each move, by how much the machine's answer leads; NaN where it has none."""
    plane: Plane | None


def path_along(
    pairing: Pairing, moves: Moves, centres: Centres | None, culprit: StatePart | None
) -> Trajectory:
    stepper, encoded = pairing.stepper, pairing.stepper.encode([moves])
    stepper.expect(encoded)
    steps = list(stepper.prefixes(encoded))
    states = torch.cat([states for _, states, _ in steps])
    places = np.concatenate([places for _, _, places in steps])
    logits, wanted = stepper.logits(states), pairing.outputs[places]
    rows = np.arange(len(places))
    rivals = np.where(np.arange(logits.shape[1]) == wanted[:, None], -np.inf, logits)
    with np.errstate(invalid="ignore"):
        margins = np.where(wanted == NONE, np.nan, logits[rows, wanted] - rivals.max(axis=1))
    plane = _plane(pairing, states, places, centres, culprit) if centres else None
    return Trajectory(margins, plane)


def _plane(
    pairing: Pairing,
    states: Tensor,
    places: np.ndarray,
    centres: Centres,
    culprit: StatePart | None,
) -> Plane:
    """If a few units are the `culprit`, the second axis is theirs, as they may be tiny."""
    both = torch.cat([centres.by_state, states]).double().cpu().numpy()
    both = np.nan_to_num(both).clip(-LARGEST, LARGEST)
    count = len(centres.by_state)
    # The centres weigh as much as the path, however long it is.
    whole = both[:, pairing.columns]
    repeated_centres = np.tile(whole[:count], (len(states) // count, 1))
    projection = Projection.fit(np.vstack([whole, repeated_centres]))
    points, labels = projection(whole), projection.labels
    if culprit and culprit.units:
        own = both[:, culprit.columns]
        is_one = len(culprit.units) == 1
        points[:, 1] = own[:, 0] if is_one else Projection.fit(own)(own)[:, 0]
        which = f"unit {culprit.units[0]}" if is_one else f"{len(culprit.units)} units"
        labels = [labels[0], f"{which} of {culprit.name}"]
    return Plane(points[count:], places, points[:count], labels)
