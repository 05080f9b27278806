"""Where the count lies in the network's states, by regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

from probe.analysis.memory.respondent import Respondent
from probe.automata.moore import Moves
from probe.automata.store import StoreMachine
from probe.models.sites import Site
from probe.tasks.base import Example
from probe.tasks.grammar import spell

FOLDS = 3
STRETCHES = 10 * FOLDS
"""Neighbouring prefixes are alike, so each of so many stretches of them stays in one fold."""
PENALTY = 0.01


@dataclass(frozen=True)
class CountedPrefixes:
    """The distinct prefixes of some members. Each array has a row for each."""

    members: Sequence[Moves]
    rows: np.ndarray
    """In a trace of the members."""
    levels: np.ndarray
    dull: np.ndarray
    """What goes with the count and is no count: the control's state, the move, the position."""

    @classmethod
    def of(cls, machine: StoreMachine, members: Sequence[Moves], closing: int) -> Self:
        found, start = {}, 0
        for member in members:
            for end, at in enumerate(machine.path(member), 1):
                row = start + len(spell(member[:end])) - 1
                found[member[:end]] = row, at.contents.level, end, f"{at.state} {member[end - 1]}"
            start += len(spell(member)) + closing
        rows, levels, positions, situations = map(np.array, zip(*found.values(), strict=True))
        one_hot = situations[:, None] == np.unique(situations)
        return cls(members, rows, levels, np.column_stack([one_hot, positions]).astype(float))

    def states(
        self, respondent: Respondent, sites: Sequence[Site], untrained: bool = False
    ) -> dict[str, np.ndarray]:
        names = {site.name for site in sites}
        examples = [Example(spell(member)) for member in self.members]
        trace = respondent.run.states(examples, names.__contains__, untrained)
        return {name: trace[name][self.rows].astype(float) for name in names}

    def direction(self, states: np.ndarray) -> np.ndarray:
        """By how much the state differs for one more in the store, all that is dull being equal."""
        return np.linalg.lstsq(np.column_stack([self.levels, self.dull]), states)[0][0]

    def control(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The same for shuffled counts, at the same length.

        Any such fit leans to where the states vary most, which is along the count. So that
        part is taken out.
        """
        real = self.direction(states)
        terms = np.column_stack([rng.permutation(self.levels), self.dull])
        shuffled = np.linalg.lstsq(terms, states)[0][0]
        shuffled -= real * (shuffled @ real) / (real @ real or 1)
        return shuffled * np.linalg.norm(real) / (np.linalg.norm(shuffled) or 1)

    def explained(self, states: np.ndarray) -> float:
        """What share of the count's variance beyond the dull a linear reader explains, held out."""
        scaled = (states - states.mean(axis=0)) / (states.std(axis=0).max() or 1)
        without = self._error(self.dull)
        with_states = self._error(np.hstack([self.dull, scaled]))
        return max(0.0, 1 - with_states / without) if without > 1e-6 else np.nan

    def _error(self, features: np.ndarray) -> float:
        folds = GroupKFold(FOLDS)
        stretches = np.arange(len(self.rows)) * STRETCHES // len(self.rows)
        read = cross_val_predict(Ridge(PENALTY), features, self.levels, groups=stretches, cv=folds)
        return float(np.mean((read - self.levels) ** 2))
