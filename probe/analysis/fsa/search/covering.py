"""Follow the inputs that take the network where it is least sure, or where it has not yet been.

Small margins alone miss a state that wanders off while the answer is still sure.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from probe.analysis.fsa.stepper import NONE, Stepper
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves

MOVES_AT_A_STEP = 1200
COSTLY_MOVES_AT_A_STEP = 640
"""For a state of `WIDE` numbers or more, and for a model that reads each input afresh."""
WIDE = 256
FEWEST_KEPT = 64
SHARE_BY_MARGIN = 0.25
REMEMBERED = 1500
"""States for each of the machine's."""
DIMENSIONS = 32


def width(stepper: Stepper) -> int:
    """How many inputs are kept at each step."""
    is_cheap = stepper.stepping.has_vectors and stepper.start().shape[1] < WIDE
    moves = MOVES_AT_A_STEP if is_cheap else COSTLY_MOVES_AT_A_STEP
    return max(FEWEST_KEPT, moves // int((stepper.allowed != NONE).sum(axis=1).max()))


def departures(stepper: Stepper, machine: Moore, length: int) -> Iterator[Moves]:
    transitions, outputs = stepper.tables(machine)
    can_go_on = (transitions != NONE).any(axis=1)
    explored = _Explored()
    # A row for each input that is kept: the network's state, the machine's, and the moves.
    states = stepper.start()
    at = np.zeros(1, dtype=int)
    paths = np.empty((1, 0), dtype=int)
    for step in range(length):
        doing(f"covering the states, move {step + 1} of {length}")
        parents, moves = np.nonzero(transitions[at] != NONE)
        if not len(parents):
            return
        states, at = stepper.advance(states[parents], moves), transitions[at[parents], moves]
        paths = np.column_stack([paths[parents], moves])
        logits = stepper.logits(states)
        margins = _margins(logits, outputs[at])
        yield from (stepper.decode(path) for path in paths[margins < 0][:3])
        # A prefix with no answer is judged by its siblings that have one.
        family = np.full(parents[-1] + 1, np.inf)
        np.minimum.at(family, parents, margins)
        margins = np.where(outputs[at] == NONE, family[parents], margins)
        points = explored.points(states if stepper.stepping.has_vectors else torch.tensor(logits))
        sizes = np.where(can_go_on, np.bincount(at, minlength=len(machine)), 0)
        kept = [np.empty(0, dtype=int)]
        for state, count in enumerate(_shared_out(width(stepper), sizes)):
            if count:
                (rows,) = np.nonzero(at == state)
                kept.append(rows[explored.choose(state, points[rows], margins[rows], count)])
        keep = np.concatenate(kept)
        states, at, paths = states[keep], at[keep], paths[keep]


class _Explored:
    """Where the network has been, in each state of the machine.

    Its random stream is fixed, so that whether a fault is found does not depend on --seed.
    """

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._seen: dict[int, list[np.ndarray]] = defaultdict(list)
        self._projection: Tensor | None = None

    def points(self, states: Tensor) -> np.ndarray:
        """In few dimensions, which nearly keeps their distances."""
        if states.shape[1] > DIMENSIONS:
            if self._projection is None:
                drawn = self._rng.normal(size=(states.shape[1], DIMENSIONS))
                self._projection = torch.tensor(drawn).to(states)
            states = states @ self._projection
        return states.float().nan_to_num().clamp(-1e15, 1e15).cpu().numpy()

    def choose(self, state: int, points: np.ndarray, margins: np.ndarray, count: int) -> list[int]:
        """Some by margin, and then one at a time the farthest from all that are kept or seen."""
        chosen = np.argsort(margins, kind="stable")[: max(1, int(SHARE_BY_MARGIN * count))].tolist()
        seen = np.vstack([*self._seen[state], points[chosen]])
        centre = points.mean(axis=0)  # far from 0, rounding would swamp small distances
        nearest = _squared_distances(points - centre, seen - centre).min(axis=1)
        between = _squared_distances(points - centre, points - centre)
        nearest[chosen] = -np.inf
        np.fill_diagonal(between, -np.inf)
        while len(chosen) < count:
            farthest = int(nearest.argmax())
            chosen.append(farthest)
            np.minimum(nearest, between[farthest], out=nearest)
        remembered = np.vstack([*self._seen[state], points[chosen]])
        self._seen[state] = [remembered[self._rng.permutation(len(remembered))[:REMEMBERED]]]
        return chosen


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = first @ (-2 * second.T)
    distances += (first**2).sum(axis=1)[:, None]
    distances += (second**2).sum(axis=1)
    return distances


def _shared_out(total: int, sizes: np.ndarray) -> np.ndarray:
    """As evenly as groups of these sizes allow, and at least one to each that is not empty."""
    counts, left = np.zeros_like(sizes), total
    for waiting, group in zip(range(len(sizes), 0, -1), np.argsort(sizes), strict=True):
        counts[group] = min(sizes[group], max(1, left // waiting))
        left -= counts[group]
    return counts


def _margins(logits: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    rows, rivals = np.arange(len(logits)), logits.copy()
    rivals[rows, wanted] = -np.inf
    return np.where(wanted == NONE, np.inf, logits[rows, wanted] - rivals.max(axis=1))
