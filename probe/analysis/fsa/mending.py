"""Learn the network's exact machine from the inputs on which simpler ones fail.

This is Angluin's L*, with Rivest and Schapire's way of finding in such an input the one ending that
tells two states apart. It forgives no error, so it gives up on a network that drifts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from probe.analysis.fsa.stepper import NONE, Stepper, Whereabouts, padded, states_along
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves

MOST_MOVES = 400_000
"""How many moves the network may be stepped through to tell states apart."""


def mended(
    stepper: Stepper, witness_of: Callable[[Moore], Moves | None], limit: int
) -> Iterator[Moore]:
    """Ever larger machines, until one has no witness or the next would be too large or costly."""
    table = _Table(stepper)
    while table.close(limit + 1):  # the start may yet prove to be one of the others
        machine = table.machine()
        doing(f"mending the machine, now of {len(machine)} states")
        if len(machine) > limit:
            return
        yield machine
        if (witness := witness_of(machine)) is None or not table.learn_from(witness):
            return


@dataclass
class _Row:
    """Where one input leads, and the network's answer there and after each ending."""

    position: Whereabouts
    answers: list[int]

    @property
    def place(self) -> int:
        return int(self.position.places[0])

    @property
    def behaviour(self) -> tuple[int, ...]:
        return self.place, *self.answers


class _Table:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._moves_spent = stepper, 0
        self._endings: dict[int, list[list[int]]] = defaultdict(list)
        """By the place in the grammar from which they go on."""
        self._states = [_Row(stepper.beginning(), [NONE])]
        self._successors: list[dict[int, _Row]] = []
        self._transitions = np.empty((0, 0), dtype=int)

    def close(self, limit: int) -> bool:
        """Make a state of each successor that behaves as none does, if there is room."""
        numbers = {row.behaviour: number for number, row in enumerate(self._states)}
        transitions = []
        for number, state in enumerate(self._states):  # which grows
            if len(self._states) > limit or self._moves_spent > MOST_MOVES:
                return False
            if number == len(self._successors):
                self._successors.append(self._successors_of(state))
            targets = np.full(len(self._stepper.moves), NONE)
            for move, row in self._successors[number].items():
                if row.behaviour not in numbers:
                    numbers[row.behaviour] = len(self._states)
                    self._states.append(row)
                targets[move] = numbers[row.behaviour]
            transitions.append(targets)
        self._transitions = np.array(transitions)
        return True

    def machine(self) -> Moore:
        return self._stepper.machine(self._transitions, [row.answers[0] for row in self._states])

    def learn_from(self, witness: Moves) -> bool:
        """Put ever more of its beginning through the machine, until the answer changes.

        Returns whether there was a new ending, as rounding at a tie may leave none.
        """
        moves = self._stepper.encode([witness])
        along = [self._states[n] for n in (0, *states_along(self._transitions, moves)[0])]
        rests = [moves[0, read:].tolist() for read in range(len(along))]
        answers = self._answers(along, rests)
        (changes,) = np.nonzero(answers[:-1] != answers[1:])
        if not len(changes):
            return False
        place, ending = along[changes[-1] + 1].place, rests[changes[-1] + 1]
        if not ending or ending in self._endings[place]:
            return False
        self._endings[place].append(ending)
        rows = [self._states[0], *(row for each in self._successors for row in each.values())]
        rows = [row for row in rows if row.place == place]
        self._extend(rows, [ending] * len(rows))
        return True

    def _successors_of(self, state: _Row) -> dict[int, _Row]:
        _, moves, reached = self._stepper.successors(state.position)
        answers = self._stepper.answers(*reached).tolist() if len(moves) else []
        rows = [_Row(reached.only(np.array([n])), [answer]) for n, answer in enumerate(answers)]
        if asked := [(row, ending) for row in rows for ending in self._endings[row.place]]:
            self._extend([row for row, _ in asked], [ending for _, ending in asked])
        return dict(zip(moves.tolist(), rows, strict=True))

    def _extend(self, rows: list[_Row], endings: list[list[int]]) -> None:
        for row, answer in zip(rows, self._answers(rows, endings).tolist(), strict=True):
            row.answers.append(answer)

    def _answers(self, rows: list[_Row], endings: list[list[int]]) -> np.ndarray:
        self._moves_spent += sum(map(len, endings))
        states = torch.cat([row.position.states for row in rows])
        origins = Whereabouts(states, np.array([row.place for row in rows]))
        return self._stepper.last_answers(padded(endings), origins)
