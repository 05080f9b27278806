"""Everything that `memory` finds out about one run."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import torch

from probe.analysis.memory.locating import Count, located, objection_to_states
from probe.analysis.memory.respondent import Respondent
from probe.analysis.memory.rivals import FEWEST_DEPTHS, Contest, MachineKind, Objection, Rival
from probe.analysis.tools.base import Options
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves
from probe.automata.store import Store, StoreMachine
from probe.runs.run import Run
from probe.settings import option

Kind = MachineKind | Literal["unexplained"]


@dataclass(frozen=True)
class MemoryOptions(Options):
    max_depth: int = option(
        100,
        "The greatest depth to test a counter or stack at.",
        minimum=FEWEST_DEPTHS,
        maximum=1000,
    )


@dataclass(frozen=True)
class Witness:
    """An input that the network answers otherwise than the machine."""

    moves: Moves
    depth: int | None
    network: str
    machine: str
    task: str | None

    @property
    def right(self) -> Literal["network", "machine", "neither"] | None:
        if self.task is None:
            return None
        if self.task == self.network:
            return "network"
        return "machine" if self.task == self.machine else "neither"


@dataclass(frozen=True)
class Tried:
    kind: MachineKind
    store: Store | None
    states: int
    fidelity: float
    objection: Objection | None
    is_chosen: bool


@dataclass(frozen=True)
class Depths:
    trained: int
    follows_to: int
    agreement: pd.DataFrame
    is_cut_short: bool
    """Whether the model's context left no room for the greatest depth that was asked for."""
    finite_states: int | None
    """Of a finite machine that gives every answer, even past the depth that it follows to."""

    @property
    def tested(self) -> int:
        return int(self.agreement["depth"].max())


@dataclass(frozen=True)
class MemoryMeasures:
    tried: list[Tried]
    inputs: int
    machine: Moore | StoreMachine | None = None
    witness: Witness | None = None
    task_inputs: int = 0
    """How many of the inputs that the machine was tried on have a known answer."""
    task_error: Moves | None = None
    """The shortest of those that the machine gets wrong."""
    depths: Depths | None = None
    count: Count | None = None
    not_located: str | None = None

    @property
    def chosen(self) -> Tried | None:
        return next((each for each in self.tried if each.is_chosen), None)

    @property
    def kind(self) -> Kind:
        return self.chosen.kind if self.chosen else "unexplained"


@torch.no_grad()
def measure(run: Run, options: MemoryOptions) -> MemoryMeasures:
    rng = np.random.default_rng(options.seed)
    respondent = Respondent(run, rng)
    contest = Contest(respondent, options.max_depth, rng)
    winner = contest.winner
    tried = [
        Tried(
            kind=each.kind,
            store=each.store,
            states=each.states,
            fidelity=each.fidelity,
            objection=each.objection,
            is_chosen=each is winner,
        )
        for each in contest.rivals
    ]
    found = MemoryMeasures(tried, len(contest.evidence.inputs))
    if winner is None:
        return found
    known = winner.rows[winner.rows["task"].notna()]
    found = replace(
        found,
        machine=winner.machine,
        witness=_witness(respondent, winner),
        task_inputs=known["input"].nunique(),
        task_error=min(known["input"][known["machine"] != known["task"]], key=len, default=None),
    )
    if not isinstance(winner.machine, StoreMachine) or winner.ladder is None:
        return found
    lookalike = contest.finite_lookalike
    depths = Depths(
        trained=contest.trained_depth(winner.machine.store),
        follows_to=winner.ladder.follows_to,
        agreement=winner.ladder.by_depth(),
        is_cut_short=winner.ladder.is_cut_short,
        finite_states=lookalike.states if lookalike else None,
    )
    if objection := objection_to_states(respondent):
        return replace(found, depths=depths, not_located=objection)
    doing("memory: looking for the count in the state")
    count = located(respondent, winner.machine, depths.follows_to, rng)
    too_few = "the network follows the machine on too few inputs to fit a direction to"
    return replace(found, depths=depths, count=count, not_located=None if count else too_few)


def _witness(respondent: Respondent, rival: Rival) -> Witness | None:
    """The shallowest, then the shortest, that the network answers so when it is asked alone."""
    depth = rival.store.depth if rival.store else lambda moves: None
    witnesses = [
        Witness(row.input, depth(row.input), row.network, row.machine, row.task)
        for row in rival.departures.itertuples()
    ]
    witnesses.sort(key=lambda each: (each.depth or 0, len(each.moves)))
    return next((w for w in witnesses if respondent.answers([w.moves]) == [w.network]), None)
