"""Repeat a call of a stock recurrent module with our equations, which show its gates."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from probe.models.adapter.layout import repacked
from probe.models.recurrent.cells import CELLS, RELU_SRN, Cell, Parts
from probe.models.recurrent.layers import Borrowing
from probe.models.sites import Side
from probe.models.tap import Tap

Stock = nn.RNNBase | nn.RNNCellBase
STOCK_CELLS: dict[type[nn.Module], Cell] = {
    nn.LSTM: CELLS["lstm"],
    nn.LSTMCell: CELLS["lstm"],
    nn.GRU: CELLS["gru"],
    nn.GRUCell: CELLS["gru"],
    nn.RNN: CELLS["srn"],
    nn.RNNCell: CELLS["srn"],
}


def stock_cell(module: nn.Module) -> Cell | None:
    """Its equations, if it is a stock module that still computes as one."""
    for kind, cell in STOCK_CELLS.items():
        if isinstance(module, kind) and type(module).forward is kind.forward:
            if getattr(module, "proj_size", 0):
                return None
            return RELU_SRN if getattr(module, "nonlinearity", "") == "relu" else cell
    return None


class Replay(Borrowing):
    """It reads the module's weights at each use, so weight norm and pruning carry over."""

    def __init__(self, module: Stock, side: Side = "encoder", prefix: str = "") -> None:
        cell = stock_cell(module)
        assert cell is not None
        layers, directions = 1, 1
        if isinstance(module, nn.RNNBase):
            layers = module.num_layers
            directions = 2 if module.bidirectional else 1
        super().__init__(side, cell, module.hidden_size, layers, directions, prefix)
        self.stock = module

    def affine_weights(self, term: str, layer: str) -> tuple[Tensor, Tensor]:
        suffix = f"_l{layer}" if isinstance(self.stock, nn.RNNBase) else ""
        bias: Any = getattr(self.stock, f"bias_{term}{suffix}", None)
        return getattr(self.stock, f"weight_{term}{suffix}"), bias

    def again(self, tap: Tap, input: Any, hx: Any = None) -> Any:
        """What the module returns for these arguments, under the tap."""
        inputs, lengths = self.read(input)
        outputs, finals = self(inputs, lengths.to(inputs.device), tap, self._initial(hx, inputs))
        is_batched = isinstance(input, PackedSequence) or input.dim() == self._batched_dimensions
        parts = [torch.stack([state[name] for state in finals]) for name in self.cell.state]
        parts = [part if is_batched else part[:, 0] for part in parts]
        if isinstance(self.stock, nn.RNNCellBase):
            return tuple(part[0] for part in parts) if len(parts) > 1 else parts[0][0]
        final = tuple(parts) if len(parts) > 1 else parts[0]
        if isinstance(input, PackedSequence):
            return repacked(outputs, input), final
        if not is_batched:
            return outputs[0], final
        if not self.stock.batch_first:
            outputs = outputs.transpose(0, 1).contiguous()
        return outputs, final

    def read(self, input: Any, hx: Any = None) -> tuple[Tensor, Tensor]:
        """A call's inputs as [rows, steps, features], and their lengths."""
        if isinstance(input, PackedSequence):
            return pad_packed_sequence(input, batch_first=True)
        if isinstance(self.stock, nn.RNNCellBase):
            inputs = torch.atleast_2d(input)[:, None]
        elif input.dim() < self._batched_dimensions:
            inputs = input[None]
        else:
            inputs = input if self.stock.batch_first else input.transpose(0, 1)
        return inputs, torch.full((len(inputs),), inputs.shape[1])

    @property
    def _batched_dimensions(self) -> int:
        return 2 if isinstance(self.stock, nn.RNNCellBase) else 3

    def _initial(self, hx: Any, inputs: Tensor) -> list[Parts] | None:
        if hx is None:
            return None
        given = [hx] if isinstance(hx, Tensor) else hx
        parts = [part.reshape(-1, len(inputs), self.hidden) for part in given]
        return [
            dict(zip(self.cell.state, state, strict=True)) for state in zip(*parts, strict=True)
        ]
