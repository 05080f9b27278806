"""A finite machine, counters and stacks compete to explain the network's answers.

Machines are made from those answers alone. The task's answers only serve to rule one out.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from probe.analysis.memory.control import cost, fitted
from probe.analysis.memory.depths import DepthLadder, agreement, compared
from probe.analysis.memory.evidence import AnsweredInputs
from probe.analysis.memory.finite import merged
from probe.analysis.memory.respondent import Respondent
from probe.analysis.memory.roles import guessed_counters
from probe.analysis.memory.store_use import PAST_ANY_CONTROL, needs_its_stack, uses_store
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore
from probe.automata.routes import Routes
from probe.automata.store import Store, StoreMachine
from probe.errors import NotApplicable

FITS = 0.9
MOST_LENGTHS, FURTHER_LENGTHS = 45, 12
FURTHER_SCALE = 0.2
"""How many inputs those further lengths get, beside the trained ones."""
FEWEST_DEPTHS = 3
COMPETENT = 0.9
FEWEST_MISTAKES = 4
FITS_FURTHER = 0.75
FEWEST_WINS, ODDS = 8, 2

MachineKind = Literal["finite", "counter", "stack"]
Objection = Literal[
    "misfit", "store-unused", "not-followed", "network-knows-more", "counter-will-do", "no-room"
]


@dataclass(frozen=True)
class Rival:
    machine: Moore | StoreMachine
    states: int
    fidelity: float
    rows: pd.DataFrame
    """Every input that it was tried on, as `compared` gives them."""
    objection: Objection | None = None
    ladder: DepthLadder | None = None

    @property
    def store(self) -> Store | None:
        return None if isinstance(self.machine, Moore) else self.machine.store

    @property
    def kind(self) -> MachineKind:
        return self.store.kind if self.store else "finite"

    @property
    def cost(self) -> float:
        return cost(1 - self.fidelity, self.states)

    @property
    def departures(self) -> pd.DataFrame:
        return self.rows[self.rows["network"] != self.rows["machine"]]


class Contest:
    def __init__(self, respondent: Respondent, max_depth: int, rng: np.random.Generator) -> None:
        self._respondent, self._max_depth, self._rng = respondent, max_depth, rng
        self.evidence = AnsweredInputs.gather(
            respondent, respondent.trained_lengths[:MOST_LENGTHS], rng
        )
        if not self.evidence.inputs:
            raise NotApplicable("none of its inputs both keeps to its grammar and fits its context")
        self.rivals: list[Rival] = []
        for store in self._stores():
            self.rivals.append(self._with_store(store))
        doing("memory: trying a finite machine")
        if finite := self._finite():
            self.rivals.append(finite)
        untested = [each.cost for each in self.rivals if each.objection == "no-room"]
        if untested and (self.winner is None or min(untested) < self.winner.cost):
            raise NotApplicable(
                "its context has no room for inputs that are deep enough to tell a counter or "
                "stack from a finite machine"
            )

    @cached_property
    def winner(self) -> Rival | None:
        """A stack that still stands has beaten every counter."""
        stored, finite = self._best("stack") or self._best("counter"), self._best("finite")
        if stored is None or finite is None:
            return stored or finite
        assert stored.ladder is not None
        is_matched = finite.cost <= stored.cost and not _beats(stored.ladder, [finite])
        return finite if is_matched or _goes_round(stored.ladder, finite) else stored

    @property
    def finite_lookalike(self) -> Rival | None:
        """A finite machine that gives every answer at depth, even where the winner does not."""
        winner, finite = self.winner, self._best("finite")
        if winner is None or winner.ladder is None or finite is None:
            return None
        return finite if _foretells_leaving(winner.ladder, finite) else None

    def trained_depth(self, store: Store) -> int:
        """Of the deepest member that the network trained on, or the deepest input if none is."""
        respondent, train = self._respondent, self._respondent.classifier.splits["train"]
        members = [each for each in train if respondent.target_of(each) != respondent.usual_answer]
        parsed = map(respondent.grammar.parse, {each.input for each in members or train})
        return max((store.depth(moves) for moves in parsed if moves), default=0)

    def _best(self, kind: MachineKind) -> Rival | None:
        standing = [each for each in self.rivals if each.kind == kind and not each.objection]
        return min(standing, key=lambda each: each.cost, default=None)

    def _stores(self) -> list[Store]:
        """With one move that pushes, a stack is only a counter."""
        counters = guessed_counters(
            self.evidence, self._respondent.moves, self._respondent.usual_answer
        )
        return counters + [replace(each, kind="stack") for each in counters if len(each.push) > 1]

    @cached_property
    def _further(self) -> AnsweredInputs:
        """Just past the trained lengths, where a machine that has only memorised them fails."""
        first = self._respondent.trained_lengths[:MOST_LENGTHS][-1] + 1
        return AnsweredInputs.gather(
            self._respondent, range(first, first + FURTHER_LENGTHS), self._rng, FURTHER_SCALE
        )

    def _with_store(self, store: Store) -> Rival:
        doing(f"memory: trying a {store.kind}")
        respondent = self._respondent
        machines = fitted(store, self.evidence, respondent.moves, respondent.usual_answer)
        # A control that stops at some depth is a finite machine, and those have their own turn.
        for machine in machines:
            routes = Routes(machine, max(self._max_depth, PAST_ANY_CONTROL))
            if is_used := uses_store(routes, self._rng):
                break
        dead_states = 1 if routes.can_die else 0
        rival = self._judged(machine, len(machine.transitions) + dead_states)
        if rival.objection or not is_used:
            return replace(rival, objection=rival.objection or "store-unused")
        if store.kind == "stack" and not needs_its_stack(routes):
            return replace(rival, objection="counter-will-do")
        ladder = DepthLadder(respondent, routes, self._rng)
        ladder.climb(self._max_depth)
        is_shallow = ladder.tested < max(FEWEST_DEPTHS, rival.states)  # its control alone might do
        if ladder.is_cut_short and is_shallow and ladder.follows_to == ladder.tested:
            return replace(rival, objection="no-room")
        if ladder.follows_to < FEWEST_DEPTHS:
            return replace(rival, objection="not-followed")
        if _knows_more(deep := ladder.rows(ladder.rungs)):
            return replace(rival, objection="network-knows-more")
        counters = [each for each in self.rivals if each.kind == "counter"]
        if store.kind == "stack" and not _beats(ladder, counters):
            return replace(rival, objection="counter-will-do")
        return replace(rival, rows=pd.concat([rival.rows, deep], ignore_index=True), ladder=ladder)

    def _finite(self) -> Rival | None:
        rivals = []
        for machine in merged(self._respondent, self.evidence, self._rng):
            rival = self._judged(machine, len(machine))
            if not rival.objection and self._has_only_memorised(machine):
                rival = replace(rival, objection="not-followed")
            rivals.append(rival)
            if not rival.objection and rival.departures.empty:
                break
        standing = [each for each in rivals if not each.objection]
        if standing:
            return min(standing, key=lambda each: each.cost)
        return max(rivals, key=lambda each: each.fidelity, default=None)

    def _has_only_memorised(self, machine: Moore) -> bool:
        """A network that leaves the task's own machine past the trained lengths only drifts."""
        rows = compared(self._respondent, machine, self._further)
        is_right = agreement(rows, "machine", "task") >= COMPETENT
        return agreement(rows, "machine", "network") < FITS_FURTHER and not is_right

    def _judged(self, machine: Moore | StoreMachine, states: int) -> Rival:
        trained = compared(self._respondent, machine, self.evidence)
        fidelity = 1 - float(self.evidence.weights @ (trained["machine"] != trained["network"]))
        if fidelity < FITS:
            return Rival(machine, states, fidelity, trained, "misfit")
        sets = [trained, compared(self._respondent, machine, self._further)]
        rival = Rival(machine, states, fidelity, pd.concat(sets, ignore_index=True))
        if any(map(_knows_more, sets)):
            return replace(rival, objection="network-knows-more")
        return rival


def _beats(ladder: DepthLadder, simpler: list[Rival]) -> bool:
    """Whether, where the ladder's machine differs from each, the network clearly sides with it."""
    rows = ladder.rows(range(2, ladder.follows_to + 1))
    own = rows["machine"] == rows["network"]
    for rival in simpler:
        theirs = rows["input"].map(rival.machine.answer) == rows["network"]
        wins, losses = (own & ~theirs).sum(), (theirs & ~own).sum()
        if wins < max(FEWEST_WINS, ODDS * losses):
            return False
    return True


def _foretells_leaving(ladder: DepthLadder, finite: Rival) -> bool:
    """Whether the network leaves the ladder's machine, and the finite one gives all its answers."""
    if ladder.follows_to == ladder.tested:
        return False
    rows = ladder.rows(ladder.rungs)
    return bool((rows["input"].map(finite.machine.answer) == rows["network"]).all())


def _goes_round(ladder: DepthLadder, finite: Rival) -> bool:
    """As a count modulo 5 does: it leaves the ladder's machine, yet takes its deepest members."""
    top = ladder.rungs[ladder.tested]
    members = top[top["group"] == "member"]
    takes_them = bool((members["network"] == members["machine"]).all())
    return takes_them and _foretells_leaving(ladder, finite)


def _knows_more(rows: pd.DataFrame) -> bool:
    """On all the inputs, or on those to which the machine gives one answer.

    Two counters are poor at Dyck-2, but take the long members that a machine with one rejects.
    """
    parts = [part for _, part in rows.groupby("machine")]
    return any(map(_avoids_mistakes, [rows, *parts]))


def _avoids_mistakes(rows: pd.DataFrame) -> bool:
    """Whether the network is mostly right where the machine is wrong, and not by luck."""
    mistakes = rows[rows["task"].notna() & (rows["machine"] != rows["task"])]
    avoided = mistakes[mistakes["network"] == mistakes["task"]]["draws"].sum()
    return bool(
        avoided >= FEWEST_MISTAKES
        and avoided > mistakes["draws"].sum() / 2
        and agreement(rows, "network", "task") >= COMPETENT
    )
