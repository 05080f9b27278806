"""The cells' equations, as every built-in network, recording and replay computes them.

`training/fast/`, the prover and the checker state them again in other arithmetic. The page
`docs/architecture.md` says why, and which test holds each to these.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from probe.errors import ProbeError

if TYPE_CHECKING:
    from torch import Tensor

Parts = dict[str, "Tensor"]
"""A cell's state at one step, by name; each part is [batch, units]."""
Gate = Callable[[str, "Tensor"], "Tensor"]
"""Takes a gate's name and value, and gives the value to go on with."""


@dataclass(frozen=True)
class Cell:
    """The equations of a recurrent cell.

    Args:
        step: From `W_ih x + b_ih`, `W_hh h + b_hh`, the previous state and `gate` to the new
            state. It passes each gate through `gate(name, value)`, to be traced and edited.
        blocks: How many rows of weights it has for each unit.
        state: The parts that carry over to the next step. `hidden` is also the output.
        gates: The names of its gates.
    """

    step: Callable[[Tensor, Tensor, Parts, Gate], Parts]
    blocks: int
    state: tuple[str, ...] = ("hidden",)
    gates: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not callable(self.step) or not isinstance(self.blocks, int) or self.blocks < 1:
            raise ProbeError("A cell needs a `step` function, and `blocks` from 1.")
        if isinstance(self.state, str) or isinstance(self.gates, str):
            raise ProbeError('A cell\'s `state` and `gates` are tuples, such as ("hidden",).')
        names = (*self.state, *self.gates)
        if "hidden" not in self.state or len(set(names)) < len(names):
            raise ProbeError('A cell\'s `state` must have "hidden", and no name may be repeated.')


def untouched(name: str, value: Tensor) -> Tensor:
    return value


def tanh_step(from_input: Tensor, from_hidden: Tensor, previous: Parts, gate: Gate) -> Parts:
    return {"hidden": (from_input + from_hidden).tanh()}


def relu_step(from_input: Tensor, from_hidden: Tensor, previous: Parts, gate: Gate) -> Parts:
    return {"hidden": (from_input + from_hidden).relu()}


def gru_step(from_input: Tensor, from_hidden: Tensor, previous: Parts, gate: Gate) -> Parts:
    input_r, input_z, input_n = from_input.chunk(3, dim=-1)
    hidden_r, hidden_z, hidden_n = from_hidden.chunk(3, dim=-1)
    reset = gate("reset_gate", (input_r + hidden_r).sigmoid())
    update = gate("update_gate", (input_z + hidden_z).sigmoid())
    candidate = gate("candidate", input_n.addcmul(reset, hidden_n).tanh())
    return {"hidden": candidate.lerp(previous["hidden"], update)}


def lstm_step(from_input: Tensor, from_hidden: Tensor, previous: Parts, gate: Gate) -> Parts:
    i, f, g, o = (from_input + from_hidden).chunk(4, dim=-1)
    i = gate("input_gate", i.sigmoid())
    f = gate("forget_gate", f.sigmoid())
    g = gate("candidate", g.tanh())
    o = gate("output_gate", o.sigmoid())
    cell = (f * previous["cell"]).addcmul(i, g)
    return {"hidden": o * cell.tanh(), "cell": cell}


CELLS = {
    "lstm": Cell(
        lstm_step,
        blocks=4,
        state=("hidden", "cell"),
        gates=("input_gate", "forget_gate", "candidate", "output_gate"),
    ),
    "gru": Cell(gru_step, blocks=3, gates=("reset_gate", "update_gate", "candidate")),
    "srn": Cell(tanh_step, blocks=1),
}
RELU_SRN = Cell(relu_step, blocks=1)
