"""Inputs with the network's answers. Random ones are nearly all rejected, and so say little."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from probe.analysis.memory.respondent import Respondent
from probe.automata.moore import Moves
from probe.tasks.chance import one_of
from probe.tasks.formal.edits import edited, resized, swapped

MEMBERS, NEAR_MISSES, OTHERS = 1600, 2000, 400
FRESH_OF_A_LENGTH = 40
SWAPPED, OF_ANOTHER_LENGTH, SECOND_EDIT = 0.4, 0.25, 0.2
RARE_ANSWER = 0.05


@dataclass(frozen=True)
class AnsweredInputs:
    inputs: list[Moves]
    answers: np.ndarray
    draws: np.ndarray
    """How often each input was drawn."""

    @classmethod
    def gather(
        cls,
        respondent: Respondent,
        lengths: Sequence[int],
        rng: np.random.Generator,
        scale: float = 1,
    ) -> Self:
        """The task's members, small edits of them, and its other inputs."""
        examples = respondent.examples(lengths, FRESH_OF_A_LENGTH)
        members = {m: target for m, target in examples.items() if target != respondent.usual_answer}
        others = {m: target for m, target in examples.items() if m not in members}
        drawn = _evenly(members, round(scale * MEMBERS), rng)
        drawn += _evenly(others, round(scale * OTHERS), rng)
        longest = max(map(len, examples), default=0)
        for member in _evenly(members, round(scale * NEAR_MISSES), rng):
            if len(miss := near_miss(member, respondent.moves, rng)) <= longest:
                drawn.append(miss)
        return cls.of(respondent, drawn)

    @classmethod
    def of(cls, respondent: Respondent, drawn: Sequence[Moves]) -> Self:
        counts = {
            moves: count for moves, count in Counter(drawn).items() if respondent.takes(moves)
        }
        answers = np.array(respondent.answers(list(counts)), dtype=object)
        return cls(list(counts), answers, np.array(list(counts.values()), dtype=int))

    @property
    def weights(self) -> np.ndarray:
        """Each answer weighs the same, but for one that a few stray inputs make up."""
        _, classes = np.unique(self.answers, return_inverse=True)
        sizes = np.maximum(np.bincount(classes, self.draws), RARE_ANSWER * self.draws.sum())
        weights = self.draws / sizes[classes]
        return weights / weights.sum()


def near_miss(member: Moves, moves: Moves, rng: np.random.Generator) -> Moves:
    """One small edit, or sometimes more."""
    here, there = rng.integers(len(member), size=2)
    if (chance := rng.random()) < SWAPPED and member[here] != member[there]:
        miss = swapped(member, here, there)  # as balanced as before, so a count does not tell
    elif chance > 1 - OF_ANOTHER_LENGTH:
        miss = resized(member, max(1, len(member) + one_of((-1, 1), rng)), moves, rng)
    else:
        miss = edited(member, moves, rng)
    return near_miss(miss, moves, rng) if rng.random() < SECOND_EDIT else miss


def _evenly(targets: Mapping[Moves, str], count: int, rng: np.random.Generator) -> list[Moves]:
    """With repeats, so that each target is drawn as often at a length, however few inputs it has.

    A length's share grows with it, since short inputs tell no two machines apart.
    """
    groups = defaultdict(list)
    for moves, target in targets.items():
        groups[len(moves), target].append(moves)
    total = sum(length for length, _ in groups)
    return [
        group[index]
        for (length, _), group in groups.items()
        for index in rng.integers(len(group), size=max(1, count * length // total))
    ]
