"""A call of one of PyTorch's recurrent kernels, repeated with our equations to show its gates.

The kernel's own arguments are used, so weight norm, pruning and parametrisations have already
had their effect, and are not run a second time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from probe.errors import ProbeError
from probe.models.recurrent.cells import CELLS, RELU_SRN, Cell
from probe.models.recurrent.layers import Borrowing
from probe.models.sites import Site
from probe.models.tap import Tap
from probe.recording.live.operations import Operation

LAYERS = {
    "lstm": CELLS["lstm"],
    "gru": CELLS["gru"],
    "rnn_tanh": CELLS["srn"],
    "rnn_relu": RELU_SRN,
}
KERNELS = LAYERS | {f"{name}_cell": cell for name, cell in LAYERS.items()}
ROUNDING = {torch.bfloat16: 0.1, torch.float16: 0.02}


@dataclass(frozen=True)
class Recurrence:
    cell: Cell
    input: Tensor
    initial: list[Tensor]
    """Each part of the state, as [layers × directions, batch, units]."""
    weights: Sequence[Tensor]
    output: Tensor
    finals: list[Tensor]
    layers: int = 1
    directions: int = 1
    dropout: float = 0
    batch_first: bool | None = None
    """None for a cell's single step."""
    batch_sizes: Tensor | None = None
    """Only if the input is packed."""

    @classmethod
    def of(cls, operation: Operation) -> Self:
        cell, outputs, args = KERNELS[operation.name], operation.outputs, list(operation.args)
        is_step = operation.name not in LAYERS
        # Packed, the arguments are as usual but for the batch sizes, which follow the input.
        is_packed = not is_step and not isinstance(args[3], bool)
        batch_sizes = args.pop(1) if is_packed else None
        initial = [args[1]] if isinstance(args[1], Tensor) else list(args[1])
        if is_step:
            weights = [each for each in args[2:] if each is not None]
            return cls(
                cell,
                input=args[0],
                initial=[part[None] for part in initial],
                weights=weights,
                output=outputs[0],
                finals=outputs,
            )
        layers, dropout, is_training, is_bidirectional = args[4:8]
        return cls(
            cell,
            input=args[0],
            initial=initial,
            weights=args[2],
            output=outputs[0],
            finals=outputs[1:],
            layers=layers,
            directions=2 if is_bidirectional else 1,
            dropout=dropout if is_training and layers > 1 else 0,
            batch_first=batch_sizes is None and args[8],
            batch_sizes=batch_sizes,
        )

    @property
    def lengths(self) -> Tensor:
        if self.batch_sizes is None:
            rows, steps = self.by_row(self.input).shape[:2]
            return torch.full((rows,), steps)
        return (self.batch_sizes > torch.arange(int(self.batch_sizes[0]))[:, None]).sum(dim=1)

    def by_row(self, tensor: Tensor) -> Tensor:
        """From the kernel's layout to [batch, steps, ...]."""
        if self.batch_sizes is not None:
            return pad_packed_sequence(PackedSequence(tensor, self.batch_sizes), True)[0]
        if self.batch_first is None:
            return tensor[:, None]
        return tensor if self.batch_first else tensor.transpose(0, 1)

    def as_given(self, rows: Tensor) -> Tensor:
        """The inverse of `by_row`."""
        if self.batch_sizes is not None:
            return pack_padded_sequence(rows, self.lengths, batch_first=True).data
        return rows[:, 0] if self.batch_first is None else self.by_row(rows)

    def sites(self, random_state: Tensor) -> dict[Site, Tensor]:
        """Each as [batch, steps, units]. `random_state` is the one that the kernel began with."""
        tops = self.by_row(self.output).chunk(self.directions, dim=-1)
        is_projected = self.initial[0].shape[-1] != self.initial[-1].shape[-1]
        with torch.random.fork_rng([]), torch.autocast(self.input.device.type, enabled=False):
            torch.set_rng_state(random_state)
            found = {} if is_projected else self._replayed()
        # The top layer is stored as the module gave it.
        sites = self._layer(self.layers - 1).sites()
        for site, top in zip((s for s in sites if s.role == "hidden"), tops, strict=True):
            site = self._in_stack(site, self.layers - 1)
            if self.dropout and site in found and not self._agree(found[site], top):
                raise ProbeError(
                    "Dropout between layers cannot be replayed on this device. Record in eval mode."
                )
            found[site] = top
        return found

    def _replayed(self) -> dict[Site, Tensor]:
        inputs, found = _precise(self.by_row(self.input)), dict[Site, Tensor]()
        lengths = self.lengths.to(inputs.device)
        for layer in range(self.layers):
            if layer and self.dropout:
                inputs = inputs * self._dropout_mask(inputs)
            own = slice(layer * self.directions, (layer + 1) * self.directions)
            states = zip(*(_precise(part[own]) for part in self.initial), strict=True)
            initial = [dict(zip(self.cell.state, state, strict=True)) for state in states]
            replica, tap = self._layer(layer), Tap(range(len(inputs)), keep=lambda name: True)
            inputs = replica(inputs, lengths, tap, initial)[0]
            found |= {self._in_stack(site, layer): tap.kept(site.name) for site in replica.sites()}
        return found

    def _layer(self, layer: int) -> "_Layer":
        each = len(self.weights) // self.layers
        own = [_precise(weight) for weight in self.weights[layer * each : (layer + 1) * each]]
        return _Layer(self.cell, self.initial[0].shape[-1], self.directions, own)

    def _in_stack(self, site: Site, layer: int) -> Site:
        causal = site.causal and (layer == 0 or self.directions == 1)
        suffix = "" if site.causal else "_reverse"
        return replace(site, module=f"layer{layer}{suffix}", layer=layer, causal=causal)

    def _dropout_mask(self, like: Tensor) -> Tensor:
        """Drawn as the kernel draws it, which works time-first or packed."""
        kernel = replace(self, batch_first=False)
        ones = kernel.as_given(torch.ones_like(like, dtype=self.output.dtype)).contiguous()
        return kernel.by_row(functional.dropout(ones.cpu(), self.dropout).to(like))

    def _agree(self, replayed: Tensor, given: Tensor) -> bool:
        is_real = torch.arange(given.shape[1]) < self.lengths[:, None]
        tolerance = ROUNDING.get(given.dtype, 1e-3)
        ours, theirs = replayed[is_real], given.float().cpu()[is_real]
        return ours.allclose(theirs, tolerance, tolerance, equal_nan=True)


class _Layer(Borrowing):
    """One layer, with weights that are given in PyTorch's order."""

    def __init__(self, cell: Cell, hidden: int, directions: int, weights: Sequence[Tensor]) -> None:
        super().__init__("encoder", cell, hidden, layers=1, directions=directions)
        self._weights = weights

    def affine_weights(self, term: str, layer: str) -> tuple[Tensor, Tensor]:
        each = len(self._weights) // len(self.suffixes)
        own = self._weights[-each:] if layer.endswith("_reverse") else self._weights[:each]
        weight, *bias = own[("ih", "hh").index(term) :: 2]
        return weight, bias[0] if bias else weight.new_zeros(len(weight))


def _precise(tensor: Tensor) -> Tensor:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
