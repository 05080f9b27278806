"""A stock recurrent classifier as plain arrays: what a proof is about."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
import torch

from probe.errors import NotApplicable
from probe.models.interface import Model
from probe.models.recurrent.cells import CELLS, RELU_SRN, Cell
from probe.models.recurrent.classifier import Classifier
from probe.models.recurrent.layers import Recurrent

Kind = Literal["tanh", "relu", "gru", "lstm"]
KINDS: dict[Kind, Cell] = {
    "tanh": CELLS["srn"],
    "relu": RELU_SRN,
    "gru": CELLS["gru"],
    "lstm": CELLS["lstm"],
}


class Linear(NamedTuple):
    weight: np.ndarray  # [outputs, inputs]
    bias: np.ndarray

    @classmethod
    def of(cls, weight: torch.Tensor, bias: torch.Tensor) -> Self:
        return cls(weight.detach().cpu().numpy(), bias.detach().cpu().numpy())


class Layer(NamedTuple):
    from_input: Linear
    from_hidden: Linear


@dataclass(frozen=True, eq=False)
class Weights:
    """A state is each layer's hidden units and then, in an LSTM, its cells, side by side."""

    kind: Kind
    words: Sequence[str]
    classes: Sequence[str]
    embedding: np.ndarray  # [words, features]
    layers: Sequence[Layer]
    readout: Linear

    @classmethod
    def of(cls, model: Model) -> Self:
        # The types must be exact: a subclass, such as that with a stack, computes more.
        if (
            type(model) is not Classifier
            or type(model.encoder) is not Recurrent
            or model.encoder.cell not in KINDS.values()
        ):
            raise NotApplicable("proofs are for stock SRN, GRU and LSTM classifiers")
        if model.architecture.bidirectional:
            raise NotApplicable("proofs are for networks that read in one direction")
        if any(weight.dtype != torch.float32 for weight in model.parameters()):
            raise NotApplicable("proofs are for networks that compute in float32")
        if model.context is not None:
            raise NotApplicable(f"the model takes inputs of at most {model.context:,} words")
        if len(model.input_ids) < len(model.vocabulary.inputs):
            raise NotApplicable("the network's vocabulary repeats a word")

        encoder = model.encoder
        return cls(
            kind=next(kind for kind, cell in KINDS.items() if cell == encoder.cell),
            words=list(model.vocabulary.inputs),
            classes=list(model.vocabulary.outputs),
            embedding=model.embedding.weight.detach().cpu().numpy(),
            layers=[
                Layer(
                    from_input=Linear.of(*encoder.affine_weights("ih", str(layer))),
                    from_hidden=Linear.of(*encoder.affine_weights("hh", str(layer))),
                )
                for layer in range(encoder.layers)
            ],
            readout=Linear.of(model.readout.weight, model.readout.bias),
        )

    @property
    def units(self) -> int:
        """In each layer."""
        return int(self.readout.weight.shape[1])

    @cached_property
    def is_cell(self) -> np.ndarray:
        """For each value in a state."""
        parts = [False, True] if self.kind == "lstm" else [False]
        return np.repeat(parts * len(self.layers), self.units)

    @property
    def width(self) -> int:
        """How many values a state has."""
        return len(self.is_cell)

    @property
    def parts(self) -> int:
        """Into how many blocks of `units` a state divides."""
        return self.width // self.units

    @property
    def top_part(self) -> int:
        """Which of those the read-out takes."""
        return self.parts - (2 if self.kind == "lstm" else 1)

    @property
    def arrays(self) -> list[np.ndarray]:
        recurrent = [array for layer in self.layers for linear in layer for array in linear]
        return [self.embedding, *recurrent, *self.readout]

    @cached_property
    def sha256(self) -> str:
        """Of all that decides the network's answers, however its file is written."""
        shapes = [array.shape for array in self.arrays]
        digest = hashlib.sha256(json.dumps([self.kind, self.words, self.classes, shapes]).encode())
        for array in self.arrays:
            digest.update(array.astype("<f4").tobytes())
        return digest.hexdigest()
