"""Everything that `dynamics` finds out about one run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from probe.analysis.dynamics import roaming
from probe.analysis.dynamics.centres import Centres
from probe.analysis.dynamics.circling import circle
from probe.analysis.dynamics.fates import Circled
from probe.analysis.dynamics.loops import exits, shortest_loops
from probe.analysis.dynamics.options import DynamicsOptions
from probe.analysis.dynamics.parts import StatePart, state_parts
from probe.analysis.dynamics.path import Path, path_along
from probe.analysis.dynamics.resets import Resets, Resetter
from probe.analysis.dynamics.roaming import Roamed
from probe.analysis.dynamics.subject import Departure, Subject
from probe.analysis.dynamics.verdict import (
    Cause,
    cause_of,
    control_length,
    leaks_in_turn,
    soonest_leak,
)
from probe.automata.moore import Moore, Moves
from probe.runs.run import Run

MOST_TO_CURE = 24
SHORTEST_TO_CURE = 50
ROUNDS_TO_CURE = 12
"""For one loop. Where only an exit shows the leak, each input has just one error."""


@dataclass(frozen=True)
class Dynamics:
    machine: Moore
    matches_task: bool | None
    trained: int
    longest: int
    has_vectors: bool
    circled: list[Circled]
    roamed: Roamed
    searched: Departure | None
    """What `fsa`'s search found, within `search_length` moves."""
    search_length: int
    cause: Cause
    followed: Circled | None = None
    """The loop along which the `path` goes, if it is not along the witness."""
    path: Path | None = None
    resets: Resets | None = None
    distances: Sequence[tuple[StatePart, np.ndarray]] = ()
    """Each part's from its centre, after each move of the inputs that were to be cured."""


@torch.no_grad()
def measure(run: Run, options: DynamicsOptions) -> Dynamics:
    subject, rng = Subject(run, options), np.random.default_rng([options.seed, 8])
    loops = shortest_loops(subject.machine, options.loops, subject.longest, subject.can_be_left)
    circled = circle(subject, loops)
    leak = soonest_leak(circled)
    length = max(min(roaming.LENGTH, subject.longest), control_length(leak) if leak else 0)
    roamed = roaming.roam(subject, subject.stepper.within_context(length), rng)
    searched = subject.departure(subject.witness) if subject.witness else None
    cause = cause_of(subject, circled, roamed, searched)
    if cause.verdict == "rare" and length < subject.longest:  # or it may only be slow to come
        roamed = roaming.roam(subject, subject.longest, rng)
        cause = cause_of(subject, circled, roamed, searched)
    found = Dynamics(
        machine=subject.machine,
        matches_task=subject.matches_task,
        trained=subject.trained,
        longest=subject.longest,
        has_vectors=subject.has_vectors,
        circled=circled,
        roamed=roamed,
        searched=searched,
        search_length=subject.searched,
        cause=cause,
    )
    if found.cause.verdict in ("none", "machine"):
        return found
    return _with_state(found, subject, rng)


def _with_state(found: Dynamics, subject: Subject, rng: np.random.Generator) -> Dynamics:
    assert found.cause.witness is not None
    followed, shown = soonest_leak(found.circled), found.cause.witness.moves
    if followed:
        (shown,) = _beyond(subject, followed, 1)
    if not subject.has_vectors:
        return replace(found, followed=followed, path=path_along(subject, shown, None, None))
    centres = Centres.of(subject, found.roamed, rng)
    parts = state_parts(subject, centres.samples)
    departures, longer = _to_cure(found, subject)
    inputs = list(dict.fromkeys([*longer, *departures]))
    resets = Resetter(subject, centres, departures, inputs).resets(parts, rng) if parts else None
    culprit = resets.smallest.reset.part if resets and resets.smallest else None
    plotted = [*parts, culprit] if culprit and culprit.units else parts
    squares = centres.squares_by_length(subject, inputs)
    return replace(
        found,
        followed=followed,
        path=path_along(subject, shown, centres, culprit),
        resets=resets,
        distances=[(part, centres.in_spreads(squares, part.columns)) for part in plotted],
    )


def _to_cure(found: Dynamics, subject: Subject) -> tuple[list[Moves], list[Moves]]:
    """Inputs that show the fault which the verdict names, and the same going on for longer."""
    if found.cause.verdict == "loop":
        leaks = leaks_in_turn(found.circled)[:MOST_TO_CURE]
        each = max(1, min(ROUNDS_TO_CURE, MOST_TO_CURE // len(leaks)))
        longer = [moves for leak in leaks for moves in _beyond(subject, leak, each)]
        return [leak.witness for leak in leaks], longer
    assert found.cause.witness is not None
    witness, machine = found.cause.witness.moves, found.machine
    left = list(found.roamed.departures.items())[:MOST_TO_CURE]
    longer = [witness + ending for ending in exits(machine, machine.path(witness)[-1])]
    longer = [moves for moves in longer if subject.has_room_for(moves)]
    longer += [found.roamed.walks[n][: max(SHORTEST_TO_CURE, 2 * len(moves))] for n, moves in left]
    return [witness, *(moves for _, moves in left)], longer


def _beyond(subject: Subject, leak: Circled, count: int) -> list[Moves]:
    """Its witness with up to twice the rounds, longest first, if the model has room for them."""
    rounds = np.linspace(2 * leak.rounds, leak.rounds, count, endpoint=False).astype(int)
    inputs = map(leak.with_rounds, dict.fromkeys(rounds.tolist()))
    return [moves for moves in inputs if subject.has_room_for(moves)] or [leak.witness]
