"""The network, the machine and the task side by side, on inputs of ever greater depth."""

import math
from collections.abc import Callable, Container, Iterator

import numpy as np
import pandas as pd

from probe.analysis.memory.evidence import AnsweredInputs, near_miss
from probe.analysis.memory.respondent import Respondent
from probe.automata.moore import Moore, Moves
from probe.automata.routes import Routes
from probe.automata.store import Store, StoreMachine
from probe.tasks.chance import one_of
from probe.tasks.formal.edits import swapped
from probe.tasks.grammar import spell

MEMBERS_OF_A_DEPTH = 24
EVERY_DEPTH_UP_TO = 16
GROWTH = 1.25
GLANCES_UP_TO = 100
FOLLOWS = 0.75


def compared(
    respondent: Respondent, machine: Moore | StoreMachine, evidence: AnsweredInputs
) -> pd.DataFrame:
    """A row for each input, with the three answers. The task's is None where it is not known."""
    columns = {
        "input": evidence.inputs,
        "network": evidence.answers,
        "machine": [machine.answer(moves) for moves in evidence.inputs],
        "task": [respondent.truth(moves) for moves in evidence.inputs],
    }
    return pd.DataFrame(columns, dtype=object).assign(draws=evidence.draws)


def agreement(rows: pd.DataFrame, first: str, second: str) -> float:
    """With each answer of `second` weighing the same, so that a constant answer gets a half."""
    known = rows[rows[second].notna()]
    agreeing = (known["draws"] * (known[first] == known[second])).groupby(known[second]).sum()
    return float((agreeing / known.groupby(second)["draws"].sum()).mean())


class DepthLadder:
    """A rung has members of the machine's own that are just so deep, and near misses of them."""

    def __init__(self, respondent: Respondent, routes: Routes, rng: np.random.Generator) -> None:
        self._respondent, self._routes, self._rng = respondent, routes, rng
        self.rungs: dict[int, pd.DataFrame] = {}
        self._past_context: set[int] = set()

    def climb(self, deepest: int) -> None:
        """Depths are skipped, but none just below where the network first differs or gives out."""
        for depth in _spaced(deepest):
            self._add(depth)
        for depth in range(1, min(self._first(_differs) or deepest, GLANCES_UP_TO)):
            if depth not in self.rungs and self._differs_at_a_glance(depth):
                self._add(depth)
                break
        for has_left in (_differs, _gives_out):
            if (first := self._first(has_left)) is not None:
                below = max((depth for depth in self.rungs if depth < first), default=0)
                for depth in range(below + 1, first):
                    self._add(depth)

    @property
    def follows_to(self) -> int:
        """The greatest depth up to which the network mostly agrees with the machine at each."""
        end = self._first(_gives_out) or math.inf
        return max((depth for depth in self.rungs if depth < end), default=0)

    @property
    def tested(self) -> int:
        return max(self.rungs, default=0)

    @property
    def is_cut_short(self) -> bool:
        """Whether there would be higher rungs, if the model's context had room for them."""
        return any(depth > self.tested for depth in self._past_context)

    def rows(self, depths: Container[int]) -> pd.DataFrame:
        rungs = [rung for depth, rung in self.rungs.items() if depth in depths]
        return pd.concat(rungs, ignore_index=True)

    def by_depth(self) -> pd.DataFrame:
        rows = [
            {
                "depth": depth,
                "inputs": len(rung),
                "network_machine": agreement(rung, "network", "machine"),
                "network_task": agreement(rung, "network", "task"),
                "machine_task": agreement(rung, "machine", "task"),
            }
            for depth, rung in sorted(self.rungs.items())
        ]
        return pd.DataFrame(rows)

    def _first(self, has_left: Callable[[pd.DataFrame], bool]) -> int | None:
        return next((depth for depth in sorted(self.rungs) if has_left(self.rungs[depth])), None)

    def _differs_at_a_glance(self, depth: int) -> bool:
        """On one member without detours, or on the same with too many pops."""
        machine = self._routes.machine
        members = self._routes.through(depth, 1, self._rng)
        overrun = [_overrun(member, machine.store, depth) for member in members]
        seen = AnsweredInputs.of(self._respondent, members + overrun)
        return list(seen.answers) != [machine.answer(moves) for moves in seen.inputs]

    def _add(self, depth: int) -> None:
        if depth in self.rungs:
            return
        respondent, machine = self._respondent, self._routes.machine
        members = self._routes.through(depth, MEMBERS_OF_A_DEPTH, self._rng)
        if not all(respondent.run.network.takes(spell(member)) for member in members):
            self._past_context.add(depth)
        members = list(filter(respondent.takes, members))
        groups = {"member": members} | self._misses(members, depth)
        if members:
            rows = [
                compared(respondent, machine, AnsweredInputs.of(respondent, inputs)).assign(
                    group=group
                )
                for group, inputs in groups.items()
            ]
            self.rungs[depth] = pd.concat(rows, ignore_index=True)

    def _misses(self, members: list[Moves], depth: int) -> dict[str, list[Moves]]:
        """Those that only a count can tell, those that only a stack can, and any others."""
        store, rng = self._routes.machine.store, self._rng
        misses = {
            "miscount": [_miscounted(member, store, rng) for member in members],
            "overrun": [_overrun(member, store, depth) for member in members],
            "any": [near_miss(member, self._respondent.moves, rng) for member in members],
        }
        if len(store.pop) > 1:
            misses["mismatch"] = [_mismatched(member, store, rng) for member in members]
        return misses


def _miscounted(member: Moves, store: Store, rng: np.random.Generator) -> Moves:
    """With one push or pop left out, or doubled."""
    symbols, _ = store.rewrite(member)
    place = one_of([place for place, symbol in enumerate(symbols) if symbol.change], rng)
    return member[:place] + (member[place],) * one_of((0, 2), rng) + member[place + 1 :]


def _overrun(member: Moves, store: Store, depth: int) -> Moves:
    """With its last pop `depth` times more, which a count modulo `depth` does not notice."""
    if not (pops := _pops(member, store)):
        return member
    return member[: pops[-1]] + (member[pops[-1]],) * depth + member[pops[-1] :]


def _mismatched(member: Moves, store: Store, rng: np.random.Generator) -> Moves:
    """With two unlike pops exchanged, which changes no move's count; or else with one replaced."""
    if not (pops := _pops(member, store)):
        return member
    place = one_of(pops, rng)
    if unlike := [other for other in pops if member[other] != member[place]]:
        return swapped(member, place, one_of(unlike, rng))
    move = one_of([move for move in store.pop if move != member[place]], rng)
    return (*member[:place], move, *member[place + 1 :])


def _pops(member: Moves, store: Store) -> list[int]:
    symbols, _ = store.rewrite(member)
    return [place for place, symbol in enumerate(symbols) if symbol.change < 0]


def _differs(rung: pd.DataFrame) -> bool:
    return bool((rung["network"] != rung["machine"]).any())


def _gives_out(rung: pd.DataFrame) -> bool:
    """On any one group of inputs, or a network that only counts would pass for a stack."""
    agreeing = (rung["draws"] * (rung["network"] == rung["machine"])).groupby(rung["group"]).sum()
    return bool((agreeing < FOLLOWS * rung.groupby("group")["draws"].sum()).any())


def _spaced(deepest: int) -> Iterator[int]:
    depth = 1
    while depth < deepest:
        yield depth
        depth = depth + 1 if depth < EVERY_DEPTH_UP_TO else math.ceil(depth * GROWTH)
    yield deepest
