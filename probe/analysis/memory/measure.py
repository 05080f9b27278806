"""Everything that `memory` finds out about one run."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch

from probe.analysis.memory.depths import agreement
from probe.analysis.memory.locating import Count, located, objection_to_states, share
from probe.analysis.memory.rivals import FEWEST_DEPTHS, Contest, Objection, Rival
from probe.analysis.memory.subject import Subject
from probe.analysis.tools.base import Options
from probe.analysis.tools.progress import doing
from probe.automata.dot_writer import exchange_dot
from probe.automata.moore import Moore, Moves
from probe.automata.store import Store, StoreMachine
from probe.automata.store_writer import as_labelled
from probe.results.parts import Attachment
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.grammar import spell

Kind = Literal["finite", "counter", "stack", "unexplained"]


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
    kind: Kind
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

    @property
    def tested(self) -> int:
        return int(self.agreement["depth"].max())


@dataclass(frozen=True)
class Memory:
    tried: list[Tried]
    inputs: int
    machine: Moore | StoreMachine | None = None
    witness: Witness | None = None
    task_inputs: int = 0
    """How many of the inputs that the machine was tried on have a known answer."""
    task_error: Moves | None = None
    """The shortest of those that the machine gets wrong."""
    task_agreement: float | None = None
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
def measure(run: Run, options: MemoryOptions) -> Memory:
    rng = np.random.default_rng(options.seed)
    subject = Subject(run, rng)
    contest = Contest(subject, options.max_depth, rng)
    winner = contest.winner
    tried = [
        Tried(each.kind, each.store, each.states, each.fidelity, each.objection, each is winner)
        for each in contest.rivals
    ]
    found = Memory(tried, len(contest.evidence.inputs))
    if winner is None:
        return found
    known = winner.rows[winner.rows["task"].notna()]
    found = replace(
        found,
        machine=winner.machine,
        witness=_witness(subject, winner),
        task_inputs=known["input"].nunique(),
        task_error=min(known["input"][known["machine"] != known["task"]], key=len, default=None),
        task_agreement=agreement(known, "machine", "task") if len(known) else None,
    )
    if not isinstance(winner.machine, StoreMachine) or winner.ladder is None:
        return found
    trained = contest.trained_depth(winner.machine.store)
    ladder = winner.ladder
    depths = Depths(trained, ladder.follows_to, ladder.by_depth(), ladder.is_cut_short)
    if objection := objection_to_states(subject):
        return replace(found, depths=depths, not_located=objection)
    doing("memory: looking for the count in the state")
    count = located(subject, winner.machine, depths.follows_to, rng)
    too_few = "the network follows the machine on too few inputs to fit a direction to"
    return replace(found, depths=depths, count=count, not_located=None if count else too_few)


def _witness(subject: Subject, rival: Rival) -> Witness | None:
    """The shallowest, then the shortest, that the network answers so when it is asked alone."""
    depth = rival.store.depth if rival.store else lambda moves: None
    witnesses = [
        Witness(row.input, depth(row.input), row.network, row.machine, row.task)
        for row in rival.departures.itertuples()
    ]
    witnesses.sort(key=lambda each: (each.depth or 0, len(each.moves)))
    return next((w for w in witnesses if subject.answers([w.moves]) == [w.network]), None)


def summary(found: Memory) -> dict[str, Any]:
    chosen, witness, depths = found.chosen, found.witness, found.depths
    store = chosen.store if chosen else None
    return {
        "kind": found.kind,
        "push": list(store.push) if store else [],
        "pop": list(store.pop) if store else [],
        "has_store": store is not None,
        "mark": store and store.mark,
        "states": chosen and chosen.states,
        "fails_at_depth": witness and witness.depth,
        "witness": witness and _witness_summary(witness),
        "fidelity": chosen and chosen.fidelity,
        "matches_task": found.task_error is None if found.task_inputs else None,
        "trained_depth": depths and depths.trained,
        "follows_to_depth": depths and depths.follows_to,
        "tested_depth": depths and depths.tested,
        "dot": found.machine and Attachment("machine.dot", exchange_dot(drawable(found.machine))),
        "count": found.count and _count_summary(found.count),
        "not_tested": found.count.not_edited if found.count else found.not_located,
    }


def drawable(machine: Moore | StoreMachine) -> Moore:
    return machine if isinstance(machine, Moore) else as_labelled(machine)


def _witness_summary(witness: Witness) -> dict[str, Any]:
    return {
        "input": " ".join(spell(witness.moves)),
        "length": len(witness.moves),
        "depth": witness.depth,
        "network": witness.network,
        "automaton": witness.machine,
        "task": witness.task,
        "right": witness.right,
    }


def _count_summary(count: Count) -> dict[str, Any]:
    edits = count.intervention
    return {
        "sites": list(count.sites),
        "units": list(count.units),
        "explained": count.explained,
        "untrained": count.untrained,
        "used": edits and edits.is_used,
        "trials": edits and len(edits.added),
        "one_more": edits and share(edits.added),
        "one_fewer": edits and share(edits.subtracted, -1),
        "control": edits and share(edits.control),
        "best_control": edits and max(map(share, edits.controls)),
        "units_alone": share(edits.in_units) if edits and count.units else None,
    }
