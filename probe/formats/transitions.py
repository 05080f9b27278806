"""A machine as a file lists it, and the Moore machine that it stands for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from probe.automata.moore import Moore, TooManyStates
from probe.errors import ProbeError, listing, log

MAX_STATES = 2_000
MAX_INPUTS = 200
REJECT, ACCEPT = "False", "True"

Kind = Literal["dfa", "moore", "mealy"]
KINDS: dict[Kind, str] = {"dfa": "a DFA", "moore": "a Moore machine", "mealy": "a Mealy machine"}

EMPTY_INPUTS = ("", "ε", "ɛ", "ϵ", "𝜀", "<eps>", "<epsilon>", "@0@", "@_epsilon_symbol_@")
PERHAPS_EMPTY_INPUTS = ("λ", "eps", "epsilon", "\\epsilon", "\\varepsilon", "\\lambda")
"""These are inputs like any other where every state has them."""

Row = dict[str, tuple[str, str | None]]
"""For each input of a state, the next state and the answer there."""


class Transition(NamedTuple):
    tail: str
    head: str
    input: str
    output: str | None = None


class MachineFile(NamedTuple):
    machine: Moore
    inputs: list[str]
    """In the order in which the file has them."""
    outputs: list[str]
    """All that the file names, even those that no input reaches."""
    kind: Kind
    states: int
    """As many as the file has, which `machine` need not."""

    def summary(self) -> str:
        states = "1 state" if self.states == 1 else f"{self.states:,} states"
        return (
            f"{KINDS[self.kind]} with {states} (inputs: {listing(self.inputs, 12)}; "
            f"classes: {listing(self.outputs, 12)})"
        )


@dataclass(frozen=True)
class Listed:
    kind: Kind
    start: str
    transitions: Sequence[Transition]
    accepting: Collection[str] = ()
    """Of a DFA."""
    state_outputs: Mapping[str, str | None] = field(default_factory=dict)
    """Of a Moore machine."""

    def built(self) -> MachineFile:
        if not self.transitions:
            raise ProbeError("the machine has no transitions.")
        inputs = list(dict.fromkeys(each.input for each in self.transitions))
        if len(inputs) > MAX_INPUTS:
            raise ProbeError(f"the machine has {len(inputs):,} inputs; the limit is {MAX_INPUTS}.")
        rows = self._rows()
        states = len(rows)
        self._refuse_empty_inputs(rows)
        self._warn_of_unreached(rows)
        if self.kind == "dfa":  # by convention, it rejects where it has no transition
            rejecting: Row = dict.fromkeys(inputs, ("", REJECT))
            rows = {name: rejecting | row for name, row in rows.items()} | {"": rejecting}
        first = self._output_of(self.start)
        try:
            machine = Moore.explore(
                (self.start, first), lambda pair: rows[pair[0]], lambda pair: pair[1], MAX_STATES
            )
        except TooManyStates:
            raise ProbeError(
                f"as a Moore machine it has over {MAX_STATES:,} states, the limit."
            ) from None
        if not machine.answers:
            raise ProbeError(f"no input leads from the start state, {self.start}, to an output.")
        named = {first, *self.state_outputs.values()}
        named |= {output for row in rows.values() for _, output in row.values()}
        return MachineFile(machine, inputs, sorted(filter(None, named)), self.kind, states)

    def _rows(self) -> dict[str, Row]:
        rows: dict[str, Row] = {self.start: {}}
        for tail, head, move, output in self.transitions:
            rows.setdefault(head, {})
            result = head, output if self.kind == "mealy" else self._output_of(head)
            if rows.setdefault(tail, {}).setdefault(move, result) != result:
                raise ProbeError(
                    f"the machine is nondeterministic: state {tail} has two transitions on "
                    f"{move!r}. Determinise it first."
                )
        return rows

    def _output_of(self, state: str) -> str | None:
        if self.kind == "dfa":
            return ACCEPT if state in self.accepting else REJECT
        return self.state_outputs.get(state)

    def _warn_of_unreached(self, rows: Mapping[str, Row]) -> None:
        """They may be a legend, whose labels would be inputs, or show a misspelt name."""
        reached, waiting = {self.start}, [self.start]
        while waiting:
            new = {head for head, _ in rows[waiting.pop()].values()} - reached
            reached |= new
            waiting += new
        if unreached := sorted({*rows, *self.accepting} - reached):
            log.warning(f"No input leads from the start, {self.start}, to {listing(unreached)}.")

    def _refuse_empty_inputs(self, rows: Mapping[str, Collection[str]]) -> None:
        for tail, head, move, _ in self.transitions:
            if move.lower() in EMPTY_INPUTS or (
                move.strip("$").lower() in PERHAPS_EMPTY_INPUTS
                and not all(move in row for row in rows.values())
            ):
                reason = f", as `{move}` stands for the empty string" if move else ""
                raise ProbeError(
                    f"the edge from {tail} to {head} has no input{reason}. Determinise the machine "
                    "first, or give the input another name."
                )
