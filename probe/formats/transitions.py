"""A machine as a file lists it, and the Moore machine that it stands for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from probe.automata.moore import Moore, TooManyStates
from probe.errors import ProbeError, listing, log
from probe.formats.closures import reached

MAX_STATES = 2_000
MAX_INPUTS = 200
REJECT, ACCEPT = "False", "True"

MachineKind = Literal["dfa", "moore", "mealy"]
KINDS: dict[MachineKind, str] = {
    "dfa": "a DFA",
    "moore": "a Moore machine",
    "mealy": "a Mealy machine",
}

EMPTY_INPUTS = ("", "ε", "ɛ", "ϵ", "𝜀", "<eps>", "<epsilon>", "@0@", "@_epsilon_symbol_@")
PERHAPS_EMPTY_INPUTS = ("λ", "eps", "epsilon", "\\epsilon", "\\varepsilon", "\\lambda")
"""These are inputs like any other where every state has them."""


def acceptance(is_accepted: bool) -> str:
    """The class of a string that is in a language, or is not."""
    return ACCEPT if is_accepted else REJECT


class Arrival(NamedTuple):
    state: str
    answer: str | None


Exits = dict[str, Arrival]
"""Where each input of a state leads."""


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
    kind: MachineKind
    states: int
    """As many as the file has, which `machine` need not."""

    def summary(self) -> str:
        states = "1 state" if self.states == 1 else f"{self.states:,} states"
        return (
            f"{KINDS[self.kind]} with {states} (inputs: {listing(self.inputs, 12)}; "
            f"classes: {listing(self.outputs, 12)})"
        )


@dataclass(frozen=True)
class ListedMachine:
    kind: MachineKind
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
            rejecting: Exits = dict.fromkeys(inputs, Arrival("", REJECT))
            rows = {name: rejecting | row for name, row in rows.items()} | {"": rejecting}
        machine = self._as_moore(rows)
        named = {self._output_of(self.start), *self.state_outputs.values()}
        named |= {output for row in rows.values() for _, output in row.values()}
        return MachineFile(
            machine=machine,
            inputs=inputs,
            outputs=sorted(filter(None, named)),
            kind=self.kind,
            states=states,
        )

    def _as_moore(self, rows: Mapping[str, Exits]) -> Moore:
        """A state of a Mealy machine becomes one for each answer with which it is entered."""
        try:
            machine = Moore.explore(
                start=Arrival(self.start, self._output_of(self.start)),
                successors=lambda arrival: rows[arrival.state],
                output=lambda arrival: arrival.answer,
                limit=MAX_STATES,
            )
        except TooManyStates:
            raise ProbeError(
                f"as a Moore machine it has over {MAX_STATES:,} states, the limit."
            ) from None
        if not machine.answers:
            raise ProbeError(f"no input leads from the start state, {self.start}, to an output.")
        return machine

    def _rows(self) -> dict[str, Exits]:
        rows: dict[str, Exits] = {self.start: {}}
        for tail, head, move, output in self.transitions:
            rows.setdefault(head, {})
            arrival = Arrival(head, output if self.kind == "mealy" else self._output_of(head))
            if rows.setdefault(tail, {}).setdefault(move, arrival) != arrival:
                raise ProbeError(
                    f"the machine is nondeterministic: state {tail} has two transitions on "
                    f"{move!r}. Determinise it first."
                )
        return rows

    def _output_of(self, state: str) -> str | None:
        if self.kind == "dfa":
            return acceptance(state in self.accepting)
        return self.state_outputs.get(state)

    def _warn_of_unreached(self, rows: Mapping[str, Exits]) -> None:
        """They may be a legend, whose labels would be inputs, or show a misspelt name."""
        heads = {tail: [arrival.state for arrival in row.values()] for tail, row in rows.items()}
        if unreached := sorted({*rows, *self.accepting} - reached(self.start, heads)):
            log.warning(f"No input leads from the start, {self.start}, to {listing(unreached)}.")

    def _refuse_empty_inputs(self, rows: Mapping[str, Exits]) -> None:
        for tail, head, move, _ in self.transitions:
            if _stands_for_nothing(move, rows):
                reason = f", as `{move}` stands for the empty string" if move else ""
                raise ProbeError(
                    f"the edge from {tail} to {head} has no input{reason}. Determinise the machine "
                    "first, or give the input another name."
                )


def _stands_for_nothing(move: str, rows: Mapping[str, Exits]) -> bool:
    if move.strip("$").lower() in PERHAPS_EMPTY_INPUTS:
        return not all(move in row for row in rows.values())
    return move.lower() in EMPTY_INPUTS
