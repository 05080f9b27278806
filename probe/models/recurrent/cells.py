"""Each cell's equations, once. Training, recording, stepping and decoding all call these.

A step takes the two affine terms, W_ih x + b_ih and W_hh h + b_hh, in PyTorch's gate order.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

Parts = dict[str, "Tensor"]
"""A cell's state and gates at one step, by name; each is [batch, units]."""


@dataclass(frozen=True)
class Cell:
    step: Callable[[Tensor, Tensor, Parts], Parts]
    blocks: int
    """How many rows of weights it has for each unit."""
    state: tuple[str, ...] = ("hidden",)
    """The parts that carry over to the next step."""


def tanh_step(from_input: Tensor, from_hidden: Tensor, previous: Parts) -> Parts:
    return {"hidden": (from_input + from_hidden).tanh()}


def relu_step(from_input: Tensor, from_hidden: Tensor, previous: Parts) -> Parts:
    return {"hidden": (from_input + from_hidden).relu()}


def gru_step(from_input: Tensor, from_hidden: Tensor, previous: Parts) -> Parts:
    input_r, input_z, input_n = from_input.chunk(3, dim=-1)
    hidden_r, hidden_z, hidden_n = from_hidden.chunk(3, dim=-1)
    reset, update = (input_r + hidden_r).sigmoid(), (input_z + hidden_z).sigmoid()
    candidate = input_n.addcmul(reset, hidden_n).tanh()
    hidden = candidate.lerp(previous["hidden"], update)
    return {"hidden": hidden, "reset_gate": reset, "update_gate": update, "candidate": candidate}


def lstm_step(from_input: Tensor, from_hidden: Tensor, previous: Parts) -> Parts:
    i, f, g, o = (from_input + from_hidden).chunk(4, dim=-1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    cell = (f * previous["cell"]).addcmul(i, g)
    gates = {"input_gate": i, "forget_gate": f, "candidate": g, "output_gate": o}
    return {"hidden": o * cell.tanh(), "cell": cell} | gates


CELLS = {
    "lstm": Cell(lstm_step, blocks=4, state=("hidden", "cell")),
    "gru": Cell(gru_step, blocks=3),
    "srn": Cell(tanh_step, blocks=1),
}
RELU_SRN = Cell(relu_step, blocks=1)
