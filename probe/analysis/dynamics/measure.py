"""Everything that `dynamics` finds out about one run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from probe.analysis.dynamics import roaming
from probe.analysis.dynamics.centres import Centres
from probe.analysis.dynamics.circling import circle
from probe.analysis.dynamics.fates import Circled, Fate
from probe.analysis.dynamics.loops import exits, shortest_loops
from probe.analysis.dynamics.options import DynamicsOptions
from probe.analysis.dynamics.pairing import Departure, Pairing
from probe.analysis.dynamics.resets import Resets, Resetter
from probe.analysis.dynamics.roaming import Roamed
from probe.analysis.dynamics.state_parts import StatePart, state_parts
from probe.analysis.dynamics.trajectory import Trajectory, path_along
from probe.analysis.dynamics.verdict import (
    Cause,
    cause_of,
    control_length,
    leaks_in_turn,
    soonest_leak,
)
from probe.automata.moore import Moore, Moves
from probe.runs.run import Run

STREAM = 8
"""Keeps these random inputs apart from those of `fsa`'s search, which has the same seed."""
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
    path: Trajectory | None = None
    resets: Resets | None = None
    distances: Sequence[tuple[StatePart, np.ndarray]] = ()
    """Each part's from its centre, after each move of the inputs that were to be cured."""

    @property
    def fates(self) -> Counter[Fate]:
        return Counter(each.fate for each in self.circled)

    @property
    def control_length(self) -> int | None:
        """By which few random inputs had left, if a loop is blamed."""
        if self.cause.loop is None:
            return None
        return min(control_length(self.cause.loop), self.roamed.length)


@torch.no_grad()
def measure(run: Run, options: DynamicsOptions) -> Dynamics:
    pairing = Pairing(run, options)
    rng = np.random.default_rng([options.seed, STREAM])
    loops = shortest_loops(pairing.machine, options.loops, pairing.longest, pairing.can_be_left)
    circled = circle(pairing, loops)
    leak = soonest_leak(circled)
    length = max(min(roaming.LENGTH, pairing.longest), control_length(leak) if leak else 0)
    roamed = roaming.roam(pairing, pairing.stepper.within_context(length), rng)
    searched = pairing.departure(pairing.witness) if pairing.witness else None
    cause = cause_of(pairing, circled, roamed, searched)
    if cause.verdict == "rare" and length < pairing.longest:  # or it may only be slow to come
        roamed = roaming.roam(pairing, pairing.longest, rng)
        cause = cause_of(pairing, circled, roamed, searched)
    found = Dynamics(
        machine=pairing.machine,
        matches_task=pairing.matches_task,
        trained=pairing.trained,
        longest=pairing.longest,
        has_vectors=pairing.has_vectors,
        circled=circled,
        roamed=roamed,
        searched=searched,
        search_length=pairing.search_length,
        cause=cause,
    )
    if found.cause.verdict in ("none", "machine"):
        return found
    return _with_state(found, pairing, rng)


def _with_state(found: Dynamics, pairing: Pairing, rng: np.random.Generator) -> Dynamics:
    assert found.cause.witness is not None
    followed = soonest_leak(found.circled)
    shown = _beyond(pairing, followed, 1)[0] if followed else found.cause.witness.moves
    if not pairing.has_vectors:
        return replace(found, followed=followed, path=path_along(pairing, shown, None, None))
    centres = Centres.of(pairing, found.roamed, rng)
    parts = state_parts(pairing, centres.samples)
    departures, longer = _to_cure(found, pairing)
    inputs = list(dict.fromkeys([*longer, *departures]))
    resets = Resetter(pairing, centres, departures, inputs).resets(parts, rng) if parts else None
    culprit = resets.smallest.reset.part if resets and resets.smallest else None
    plotted = [*parts, culprit] if culprit and culprit.units else parts
    squares = centres.squares_by_length(pairing, inputs)
    return replace(
        found,
        followed=followed,
        path=path_along(pairing, shown, centres, culprit),
        resets=resets,
        distances=[(part, centres.in_spreads(squares, part.columns)) for part in plotted],
    )


def _to_cure(found: Dynamics, pairing: Pairing) -> tuple[list[Moves], list[Moves]]:
    """Inputs that show the fault which the verdict names, and the same going on for longer."""
    if found.cause.verdict == "loop":
        leaks = leaks_in_turn(found.circled)[:MOST_TO_CURE]
        each = max(1, min(ROUNDS_TO_CURE, MOST_TO_CURE // len(leaks)))
        longer = [moves for leak in leaks for moves in _beyond(pairing, leak, each)]
        return [leak.witness for leak in leaks], longer
    assert found.cause.witness is not None
    witness, machine = found.cause.witness.moves, found.machine
    left = list(found.roamed.departures.items())[:MOST_TO_CURE]
    longer = [witness + ending for ending in exits(machine, machine.path(witness)[-1])]
    longer = [moves for moves in longer if pairing.has_room_for(moves)]
    for number, moves in left:
        longer.append(found.roamed.walks[number][: max(SHORTEST_TO_CURE, 2 * len(moves))])
    return [witness, *(moves for _, moves in left)], longer


def _beyond(pairing: Pairing, leak: Circled, count: int) -> list[Moves]:
    """Its witness with up to twice the rounds, longest first, if the model has room for them."""
    rounds = np.linspace(2 * leak.rounds, leak.rounds, count, endpoint=False).astype(int)
    inputs = map(leak.with_rounds, dict.fromkeys(rounds.tolist()))
    return [moves for moves in inputs if pairing.has_room_for(moves)] or [leak.witness]
