"""Add a direction to the state in mid-input, and see how many closing moves are then wanted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from probe.analysis.memory.respondent import Respondent
from probe.automata.moore import Moves
from probe.automata.routes import Routes
from probe.models.sites import Edit
from probe.tasks.grammar import spell

SHIFTS = (-1, 0, 1, 2)
"""Of the machine's level. The network's answers are matched to those after each."""


@dataclass(frozen=True)
class Trial:
    prefix: Moves
    endings: Sequence[Moves]
    """For each shift, the machine's way home."""
    answers: Sequence[Sequence[str]]
    """For each shift, the machine's answers to all the endings."""

    @property
    def inputs(self) -> list[Moves]:
        return [self.prefix + ending for ending in self.endings]


def trials_among(
    respondent: Respondent,
    routes: Routes,
    members: Sequence[Moves],
    count: int,
    rng: np.random.Generator,
) -> list[Trial]:
    """Prefixes after which each shift would show, and the network does as the machine does."""
    prefixes = list(dict.fromkeys(m[:end] for m in members for end in range(1, len(m))))
    drawn = (_trial(prefixes[i], routes, rng) for i in rng.permutation(len(prefixes))[: 4 * count])
    trials = [each for each in drawn if each and all(map(respondent.takes, each.inputs))]
    unedited = _shifts(
        trials, respondent.answers([moves for each in trials for moves in each.inputs])
    )
    return [each for each, shift in zip(trials, unedited, strict=True) if shift == 0][:count]


def shifts_after(
    respondent: Respondent, trials: Sequence[Trial], sites: Sequence[str], direction: np.ndarray
) -> list[int | None]:
    """For each trial, the shift that the network acts on, or None if its answers fit none."""
    inputs = [moves for trial in trials for moves in trial.inputs]
    positions = [len(spell(trial.prefix)) - 1 for trial in trials for _ in trial.endings]
    added = torch.from_numpy(direction)
    edit = Edit(sites, lambda values, at: values + added.to(values), positions)
    return _shifts(trials, respondent.answers(inputs, [edit]))


def _shifts(trials: Sequence[Trial], answers: Sequence[str]) -> list[int | None]:
    rows = np.reshape(answers, (len(trials), len(SHIFTS))).tolist()
    return [
        SHIFTS[trial.answers.index(row)] if row in trial.answers else None
        for trial, row in zip(trials, rows, strict=True)
    ]


def _trial(prefix: Moves, routes: Routes, rng: np.random.Generator) -> Trial | None:
    machine = routes.machine
    at = machine.path(prefix)[-1]
    if at.contents.level < 2:  # with less, to take one away would leave nothing to close
        return None
    origins = [at._replace(contents=machine.store.shifted(at.contents, by)) for by in SHIFTS]
    ways = [routes.home_from(origin, rng) for origin in origins]
    endings = [way for way in ways if way is not None]
    answers = [[machine.answer(ending, origin) for ending in endings] for origin in origins]
    is_telling = len(endings) == len(set(map(tuple, answers))) == len(SHIFTS)
    return Trial(prefix, endings, answers) if is_telling else None
