"""Inputs of the trained lengths with the network's answers: what machines are judged on."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from probe.analysis.fsa.search.witnesses import shortest_departures
from probe.analysis.fsa.stepper import Stepper, last_of, states_along
from probe.automata.moore import Moore, Moves
from probe.runs.run import Run
from probe.tasks.grammar import spell

RANDOM_INPUTS = 2000
OWN_INPUTS = 300
RARE_CLASS = 10
MOST_LENGTHS = 60


def thinned(lengths: Sequence[int]) -> Sequence[int]:
    """Evenly spaced down from the longest."""
    spacing = math.ceil(len(lengths) / MOST_LENGTHS)
    if spacing % 2 == 0:
        spacing += 1  # keeps both parities
    return sorted(lengths[::-spacing])


@dataclass(frozen=True)
class FsaEvidence:
    stepper: Stepper
    moves: np.ndarray  # [distinct inputs, steps]
    answers: np.ndarray  # [distinct inputs, steps]
    weights: np.ndarray
    """Each input's share of the fidelity."""

    @classmethod
    def gather(
        cls, run: Run, stepper: Stepper, drawn: Sequence[Moves], rng: np.random.Generator
    ) -> Self:
        """Random inputs, and some of the run's own, which have the classes that chance misses."""
        inputs = Counter(moves for moves in drawn if stepper.model.takes(spell(moves)))
        longest = run.trained_complexities[-1]
        for split in (run.splits["dev"], run.splits["train"]):
            own = (split[index].input for index in rng.permutation(len(split))[:OWN_INPUTS])
            parsed = filter(None, map(stepper.grammar.parse, own))
            inputs.update(moves for moves in parsed if len(moves) <= longest)
        moves, counts = stepper.encode(list(inputs)), np.array(list(inputs.values()))
        answers = stepper.prefix_answers(moves)
        final = last_of(answers, moves)
        # Every answer class weighs the same, but for one that a few stray inputs make up.
        weights = counts / np.maximum(np.bincount(final, counts), RARE_CLASS)[final]
        return cls(stepper, moves, answers, weights / weights.sum())

    @property
    def constant_fidelity(self) -> float:
        return float(np.bincount(last_of(self.answers, self.moves), self.weights).max())

    def misfits(self, machine: Moore) -> np.ndarray:
        """Whether the machine answers each input otherwise than the network."""
        transitions, outputs = self.stepper.tables(machine)
        final = outputs[states_along(transitions, self.moves)[:, -1]]
        return final != last_of(self.answers, self.moves)

    def departures(self, machine: Moore) -> Iterator[Moves]:
        return shortest_departures(self.stepper, machine, self.moves, self.answers)
