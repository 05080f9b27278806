"""Layers of a recurrent cell, run a step at a time so that every state can be seen and edited."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from probe.models.recurrent.cells import Cell, Gate, Parts, untouched
from probe.models.sites import Role, Side, Site
from probe.models.tap import Tap


class Recurrent(nn.Module):
    """Weights are named, shaped and initialised as in `nn.RNN`, `nn.GRU` and `nn.LSTM`.

    Its sites are named `SIDE/PREFIXlayerN/PART`.
    """

    def __init__(
        self,
        side: Side,
        cell: Cell,
        inputs: int,
        hidden: int,
        layers: int,
        directions: int = 1,
        prefix: str = "",
    ) -> None:
        super().__init__()
        self.side, self.prefix = side, prefix
        self.cell, self.hidden, self.layers = cell, hidden, layers
        self.suffixes = ("", "_reverse")[:directions]
        self._make_weights(inputs)

    def _make_weights(self, inputs: int) -> None:
        hidden = self.hidden
        rows = self.cell.blocks * hidden
        for layer in range(self.layers):
            columns = hidden * len(self.suffixes) if layer else inputs
            shapes = {
                "weight_ih": (rows, columns),
                "weight_hh": (rows, hidden),
                "bias_ih": (rows,),
                "bias_hh": (rows,),
            }
            for suffix in self.suffixes:
                for name, shape in shapes.items():
                    weight = torch.empty(shape).uniform_(-(hidden**-0.5), hidden**-0.5)
                    self.register_parameter(f"{name}_l{layer}{suffix}", nn.Parameter(weight))

    def sites(self) -> Iterator[Site]:
        roles: dict[str, Role] = dict.fromkeys(self.cell.state, "memory")
        roles["hidden"] = "hidden"
        roles |= dict.fromkeys(self.cell.gates, "gate")
        for layer in range(self.layers):
            for suffix in self.suffixes:
                sees_ahead = bool(suffix) or (layer > 0 and len(self.suffixes) > 1)
                for part, role in roles.items():
                    yield Site(
                        side=self.side,
                        module=f"{self.prefix}layer{layer}{suffix}",
                        part=part,
                        role=role,
                        width=self.hidden,
                        layer=layer,
                        carried=part in self.cell.state,
                        causal=not sees_ahead,
                    )

    def forward(
        self,
        inputs: Tensor,  # [batch, steps, features]
        lengths: Tensor,
        tap: Tap | None = None,
        initial: list[Parts] | None = None,
    ) -> tuple[Tensor, list[Parts]]:
        """The top layer's hidden states, and the final state of each layer and direction."""
        batch, steps, _ = inputs.shape
        # Reading the lengths on a GPU would wait for it, so there every step is masked.
        shortest = min(lengths.tolist()) if lengths.is_cpu else 0
        real = torch.arange(steps, device=lengths.device)[:, None, None] < lengths[:, None]
        finals: list[Parts] = []
        for layer in range(self.layers):
            outputs = []
            for suffix in self.suffixes:
                name = f"{layer}{suffix}"
                state = initial[len(finals)] if initial else self.zero_state(batch, inputs)
                from_inputs = self.affine("ih", name, inputs).unbind(1)
                hidden = {}
                for step in reversed(range(steps)) if suffix else range(steps):
                    parts = self.advance(name, from_inputs[step], state, step, tap)
                    if step >= shortest:  # padding leaves the state as it was
                        parts = self.held(parts, state, real[step])
                    state, hidden[step] = parts, parts["hidden"]
                outputs.append(torch.stack([hidden[step] for step in range(steps)], dim=1))
                finals.append(state)
            inputs = torch.cat(outputs, dim=-1) if len(outputs) > 1 else outputs[0]
        return inputs, finals

    def step(
        self, from_input: Tensor, states: list[Parts], step: int = 0, tap: Tap | None = None
    ) -> list[Parts]:
        """One step through every layer, given the first layer's input term."""
        stepped: list[Parts] = []
        for layer, state in enumerate(states):
            if layer:
                from_input = self.affine("ih", str(layer), stepped[-1]["hidden"])
            stepped.append(self.advance(str(layer), from_input, state, step, tap))
        return stepped

    def advance(
        self, layer: str, from_input: Tensor, state: Parts, step: int, tap: Tap | None
    ) -> Parts:
        """One step of one layer. Gates are edited within the step, and the state after it."""
        if tap is None:
            return self.next_state(layer, from_input, state, untouched)
        owner = f"{self.side}/{self.prefix}layer{layer}/"

        def show(values: Parts) -> Parts:
            shown = tap.at(step, {owner + name: value for name, value in values.items()})
            return {name: shown[owner + name] for name in values}

        def gate(name: str, value: Tensor) -> Tensor:
            return show({name: value})[name]

        return self.shown(self.next_state(layer, from_input, state, gate), show)

    def next_state(self, layer: str, from_input: Tensor, state: Parts, gate: Gate) -> Parts:
        return self.cell.step(from_input, self.affine("hh", layer, state["hidden"]), state, gate)

    def shown(self, state: Parts, show: Callable[[Parts], Parts]) -> Parts:
        """The state after its sites have gone through `show`, all at once."""
        return show({name: state[name] for name in self.cell.state})

    def held(self, new: Parts, old: Parts, going: Tensor) -> Parts:
        """The new state in the rows that are `going` [batch, 1], and the old in the rest."""
        return {name: new[name].where(going, old[name]) for name in self.carried}

    @property
    def carried(self) -> dict[str, int]:
        """The width of each part of a layer's state."""
        return dict.fromkeys(self.cell.state, self.hidden)

    def affine(self, term: str, layer: str, values: Tensor) -> Tensor:
        return functional.linear(values, *self.affine_weights(term, layer))

    def affine_weights(self, term: str, layer: str) -> tuple[Tensor, Tensor]:
        return getattr(self, f"weight_{term}_l{layer}"), getattr(self, f"bias_{term}_l{layer}")

    def zero_state(self, batch: int, like: Tensor) -> Parts:
        return dict.fromkeys(self.cell.state, like.new_zeros(batch, self.hidden))


class Borrowing(Recurrent):
    """Layers whose `affine_weights` are another module's.

    They make none of their own, and so draw nothing from the user's random stream.
    """

    def __init__(
        self, side: Side, cell: Cell, hidden: int, layers: int, directions: int, prefix: str = ""
    ) -> None:
        super().__init__(
            side, cell, inputs=0, hidden=hidden, layers=layers, directions=directions, prefix=prefix
        )

    def _make_weights(self, inputs: int) -> None:
        pass
