"""Circuits as the weights of a stock recurrent network, whose gates are held open or shut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from probe.testing.circuits import Activation, Circuit

OPEN, SHUT = 30.0, -30.0


@dataclass(frozen=True)
class PlainCell:
    """A cell that is made to act as h ← activation(W x + U h + b)."""

    activation: Activation
    biases: tuple[float | None, ...]
    """For each block of its weights in PyTorch's order: a gate's bias, or None for W, U and b."""


TANH = Activation(np.tanh, saturates=True)
PLAIN_CELLS = {
    ("srn", "tanh"): PlainCell(TANH, (None,)),
    ("srn", "relu"): PlainCell(Activation(lambda z: np.maximum(z, 0), saturates=False), (None,)),
    ("gru", "tanh"): PlainCell(TANH, (OPEN, SHUT, None)),
    ("lstm", "tanh"): PlainCell(
        Activation(lambda z: np.tanh(np.tanh(z)), saturates=True), (OPEN, SHUT, None, OPEN)
    ),
}


def weights_of(
    layers: Sequence[Circuit], scores: np.ndarray, cell: PlainCell
) -> dict[str, torch.Tensor]:
    """The first layer reads one-hot words. `scores` takes the last one's signals to logits."""
    words = layers[0].from_signals.shape[1]
    read, at_rest = np.eye(words), np.zeros(words)
    weights = {"embedding.weight": read}
    for number, layer in enumerate(layers):
        bias = layer.bias + layer.from_signals @ at_rest
        weights |= {
            f"encoder.weight_ih_l{number}": _in_blocks(layer.from_signals @ read, cell),
            f"encoder.weight_hh_l{number}": _in_blocks(layer.from_units, cell),
            f"encoder.bias_ih_l{number}": _in_blocks(bias, cell),
            f"encoder.bias_hh_l{number}": np.repeat([b or 0 for b in cell.biases], len(bias)),
        }
        read, at_rest = layer.read, layer.at_rest
    weights |= {"readout.weight": scores @ read, "readout.bias": scores @ at_rest}
    return {name: torch.tensor(each, dtype=torch.float32) for name, each in weights.items()}


def _in_blocks(values: np.ndarray, cell: PlainCell) -> np.ndarray:
    """With zeros for the gates, which heed only their biases."""
    zeros = np.zeros_like(values)
    return np.concatenate([values if bias is None else zeros for bias in cell.biases])
