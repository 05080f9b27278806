"""Boxes of states, which are founded and widened until they take in all that they lead to."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from probe.proofs.prover.stepping import CELL_LIMIT
from probe.proofs.weights import Weights

THINNEST = 1e-4
OVERSHOOT, ROOM = 0.1, 0.02
"""A side moves further than it must, by these shares of its step and of the box, so as to stop."""
RUNAWAY = 4.0
"""A cell beyond this is in tanh's tail, and its outer bound may leap."""
MOSTLY_JOINED = 1.3
"""A region that is so many times as large as its largest member owes its size to joining."""
CULPRITS = 2
"""How many regions are made finer for each that failed."""


class Space:
    """Where distances are taken: an LSTM's cell counts for ever less as it grows."""

    def __init__(self, network: Weights) -> None:
        self.is_cell = network.is_cell
        hidden_limit = np.inf if network.kind == "relu" else 1
        self._limit = np.where(self.is_cell, CELL_LIMIT, hidden_limit)

    def place(self, states: np.ndarray) -> np.ndarray:
        if not self.is_cell.any():
            return states
        tail = 0.1 * np.arcsinh(states.clip(-300, 300) / RUNAWAY)
        return np.where(self.is_cell, np.tanh(states / 2) + tail, states)

    def size(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.place(high) - self.place(low), axis=-1)

    def raised(self, low: np.ndarray, high: np.ndarray, needed: np.ndarray) -> np.ndarray:
        """A box's upper side, moved past what is `needed`. Cells move on a logarithmic scale."""
        sides = [low, high, needed]
        bottom, top, goal = np.where(self.is_cell, np.arcsinh(sides), sides)
        further = OVERSHOOT * np.minimum(goal - top, 0.3) + ROOM * np.minimum(top - bottom, 1)
        runs_away = self.is_cell & (needed > RUNAWAY)
        leap = np.where(runs_away, np.minimum(goal / 6, 1) ** 2 / 2, 0)
        further += THINNEST + leap
        moved = goal + further
        moved[self.is_cell] = np.sinh(moved[self.is_cell])
        return np.where(needed > high, np.minimum(moved, self._limit), high)


class Zone(NamedTuple):
    """A neighbourhood in which regions must be finer than elsewhere."""

    state: int
    middle: np.ndarray
    radius: float
    reach: float


@dataclass
class Grain:
    """How far from its first member a region takes in others. It outlives each attempt."""

    reach: float
    zones: list[Zone] = field(default_factory=list)

    def of_state(self, state: int, middles: np.ndarray) -> np.ndarray:
        reaches = np.full(len(middles), self.reach)
        for zone in (each for each in self.zones if each.state == state):
            is_near = np.linalg.norm(middles - zone.middle, axis=1) < zone.radius
            reaches[is_near] = np.minimum(reaches[is_near], zone.reach)
        return reaches


@dataclass(eq=False)
class Box:
    state: int
    row: int
    """In the arrays of its state's `Boxes`."""
    reach: float
    source: "Box | None"
    """Whence came its largest member; None for the start."""
    largest_member: float


class Boxes:
    """The regions of one machine state."""

    def __init__(self, state: int, space: Space, grain: Grain) -> None:
        self.state, self._space, self._grain = state, space, grain
        self.low = self.high = self.anchors = np.zeros((0, len(space.is_cell)), np.float32)
        """An anchor is the middle of a region's first member, as `Space` places it."""
        self.members: list[Box] = []

    def hold(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Whether each of these boxes lies in one region."""
        fits: np.ndarray = (low[:, None] >= self.low) & (high[:, None] <= self.high)
        return np.asarray(np.any(fits.all(axis=2), axis=1))

    def take_in(self, lows: np.ndarray, highs: np.ndarray, sources: list[Box | None]) -> list[Box]:
        """Returns the regions that were founded or widened."""
        space, changed = self._space, []
        middles = (space.place(lows) + space.place(highs)) / 2
        sizes = space.size(lows, highs)
        reaches = self._grain.of_state(self.state, middles)
        for at, (low, high, source) in enumerate(zip(lows, highs, sources, strict=True)):
            if self.hold(low[None], high[None])[0]:
                continue
            distances = np.linalg.norm(self.anchors - middles[at], axis=1)
            if distances.min(initial=np.inf) < reaches[at]:
                box = self.members[distances.argmin()]
                self._widen(box.row, low, high)
                if sizes[at] > box.largest_member and source is not box:
                    box.source, box.largest_member = source, sizes[at]
            else:
                box = Box(
                    state=self.state,
                    row=len(self.members),
                    reach=reaches[at],
                    source=source,
                    largest_member=sizes[at],
                )
                self.members.append(box)
                self.low = np.vstack([self.low, low - THINNEST])
                self.high = np.vstack([self.high, high + THINNEST])
                self.anchors = np.vstack([self.anchors, middles[at]])
            changed.append(box)
        return changed

    def finer_zone(self, box: Box) -> Zone | None:
        """If the region owes its size to joining, and not to one member, that can be undone."""
        size = float(self._space.size(self.low[box.row], self.high[box.row]))
        if size < MOSTLY_JOINED * box.largest_member + 50 * THINNEST:
            return None
        reach = min(box.reach, size)
        return Zone(self.state, middle=self.anchors[box.row], radius=1.5 * reach, reach=reach / 2)

    def _widen(self, row: int, low: np.ndarray, high: np.ndarray) -> None:
        lowered = -self._space.raised(-self.high[row], -self.low[row], -low)
        self.high[row] = self._space.raised(self.low[row], self.high[row], high)
        self.low[row] = lowered


def blamed(failed: list[Box | None], regions: list[Boxes]) -> list[Zone]:
    """Going back from each region that failed, the first few that joining made large."""
    zones, seen = list[Zone](), set[Box]()
    for box in failed:
        wanted = len(zones) + CULPRITS
        while box is not None and box not in seen and len(zones) < wanted:
            seen.add(box)
            if zone := regions[box.state].finer_zone(box):
                zones.append(zone)
            box = box.source
    return zones
