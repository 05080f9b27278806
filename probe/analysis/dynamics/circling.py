"""Take the network round each loop until it leaves the machine, repeats itself, or time is up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from probe.analysis.dynamics.contraction import spectral_radii
from probe.analysis.dynamics.fates import Circled, are_at_rest
from probe.analysis.dynamics.loops import Loop, exits
from probe.analysis.dynamics.pairing import Pairing
from probe.analysis.fsa.stepper import Whereabouts
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moves

STINT = 12
"""Rounds taken at a time. A state with a period of 2, 3, 4 or 6 is back by then too."""
MOST_TO_CONFIRM = 5

Suspect = tuple[int, Moves]
"""So many whole rounds, and then an ending."""


def circle(pairing: Pairing, loops: Sequence[Loop]) -> list[Circled]:
    """Leaves out a loop that there is no room to go round twice."""
    ways_out = {state: exits(pairing.machine, state) for state in {loop.state for loop in loops}}
    loops = [loop for loop in loops if _most_rounds(pairing, loop, ways_out[loop.state]) >= 2]
    return _Circling(pairing, loops, ways_out).outcomes() if loops else []


def _most_rounds(pairing: Pairing, loop: Loop, ways_out: Sequence[Moves]) -> int:
    room = pairing.longest - len(loop.opening) - max(map(len, ways_out), default=0)
    rounds = room // len(loop.moves)
    # Whole stints, so that coming to rest is always judged over one.
    return rounds - rounds % STINT if pairing.has_vectors and rounds > STINT else rounds


class _Circling:
    """All the loops in one batch, a stint at a time. `rows` number those still going."""

    def __init__(
        self, pairing: Pairing, loops: Sequence[Loop], ways_out: dict[int, list[Moves]]
    ) -> None:
        self.pairing, self.stepper, self.loops = pairing, pairing.stepper, loops
        self.moves = self.stepper.encode([loop.moves for loop in loops])
        self.places = np.array([loop.state for loop in loops])
        self.exits = [ways_out[loop.state] for loop in loops]
        self.limits = np.array(
            [_most_rounds(pairing, each, ways_out[each.state]) for each in loops]
        )

    def outcomes(self) -> list[Circled]:
        rows, done = np.arange(len(self.loops)), 0
        states = self._entered()
        found: dict[int, Circled] = {}
        resting: dict[int, Tensor] = {}
        while len(rows):
            doing(f"going round {len(rows)} loops, round {done + 1}")
            ends, suspects = self._stint(rows, states, done)
            if not done:
                self._drop_exits_that_fail_anyway(ends)
            repeats = (ends[-1] == states).all(dim=1).cpu().numpy()
            is_last = repeats | (self.limits[rows] <= done + STINT)
            self._try_exits(rows, ends, done, suspects)
            at_rest = are_at_rest(ends, np.minimum(STINT, self.limits[rows] - done))
            at_rest &= self.pairing.has_vectors
            for index, row in enumerate(rows.tolist()):
                if left := self._confirmed(self.loops[row], suspects[index]):
                    found[row] = left
                elif is_last[index]:
                    rounds = min(int(self.limits[row]), done + STINT)
                    found[row] = Circled(self.loops[row], rounds, is_at_rest=bool(at_rest[index]))
                    if at_rest[index]:
                        resting[row] = ends[-1, index].clone()
            going = [index for index, row in enumerate(rows.tolist()) if row not in found]
            rows, states = rows[going], ends[-1][going]
            done += STINT
        for row, radius in self._radii(resting).items():
            found[row] = replace(found[row], radius=radius)
        return [found[row] for row in range(len(self.loops))]

    def _radii(self, resting: dict[int, Tensor]) -> dict[int, float | None]:
        """By row, from the state in which each of those loops came to rest."""
        if not resting:
            return {}
        rows = np.array(list(resting))
        origins = Whereabouts(torch.stack(list(resting.values())), self.places[rows])
        radii = spectral_radii(self.pairing, origins, self.moves[rows], STINT)
        return dict(zip(resting, radii, strict=True))

    def _entered(self) -> Tensor:
        if not self.pairing.has_vectors:
            whole = [loop.input(n) for loop, n in zip(self.loops, self.limits, strict=True)]
            self.stepper.expect(self.stepper.encode(whole))
        entered = self.stepper.start(len(self.loops))
        openings = self.stepper.encode([loop.opening for loop in self.loops])
        for rows, states, _ in self.stepper.prefixes(openings):
            entered[rows] = states
        return entered

    def _stint(
        self, rows: np.ndarray, states: Tensor, done: int
    ) -> tuple[Tensor, list[list[Suspect]]]:
        """The states after 0 to `STINT` more rounds, and each loop's wrong answers on the way."""
        ends = states.expand(STINT + 1, *states.shape).clone()
        suspects: list[list[Suspect]] = [[] for _ in rows]
        for turn in range(STINT):
            ends[turn + 1] = ends[turn]
            (going,) = np.nonzero(self.limits[rows] > done + turn)
            origins = Whereabouts(ends[turn][going], self.places[rows[going]])
            walked = self.stepper.prefixes(self.moves[rows[going]], origins)
            for read, (within, reached, places) in enumerate(walked, 1):
                ends[turn + 1, going[within]] = reached
                for index in going[within[self.pairing.disagrees(reached, places)]]:
                    suspects[index].append((done + turn, self.loops[rows[index]].moves[:read]))
        return ends, suspects

    def _drop_exits_that_fail_anyway(self, ends: Tensor) -> None:
        """One that is wrong before the loop has been repeated says nothing about the loop."""
        rows = np.arange(len(self.loops))
        tried = [(turn, row) for turn in (0, 1) for row in rows.tolist()]
        for _, row, ending in list(self._wrong_exits(rows, ends, tried)):
            self.exits[row] = [each for each in self.exits[row] if each != ending]

    def _try_exits(
        self, rows: np.ndarray, ends: Tensor, done: int, suspects: list[list[Suspect]]
    ) -> None:
        """After every round, since a fault may pass, or show only in every other one."""
        tried = [
            (turn, index)
            for index, row in enumerate(rows)
            for turn in range(1, min(STINT, self.limits[row] - done) + 1)
        ]
        for turn, index, ending in self._wrong_exits(rows, ends, tried):
            suspects[index].append((done + turn, ending))

    def _wrong_exits(
        self, rows: np.ndarray, ends: Tensor, tried: Sequence[tuple[int, int]]
    ) -> Iterator[tuple[int, int, Moves]]:
        cases = [(turn, index, way) for turn, index in tried for way in self.exits[rows[index]]]
        if not cases:
            return
        turns, indices, endings = map(list, zip(*cases, strict=True))
        moves = self.stepper.encode(endings)
        origins = Whereabouts(ends[turns, indices], self.places[rows[indices]])
        lengths = np.array(list(map(len, endings)))
        for read, (going, states, places) in enumerate(self.stepper.prefixes(moves, origins), 1):
            if (ended := lengths[going] == read).any():
                wrong = self.pairing.disagrees(states[ended], places[ended])
                yield from (cases[case] for case in going[ended][wrong])

    def _confirmed(self, loop: Loop, suspects: list[Suspect]) -> Circled | None:
        in_turn = sorted(suspects, key=lambda each: (len(loop.input(*each)), each[0]))
        for rounds, ending in islice(in_turn, MOST_TO_CONFIRM):
            if departure := self.pairing.departure(loop.input(rounds, ending)):
                return Circled(loop, rounds, departure)
        return None
