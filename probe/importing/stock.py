"""Recognise a stock `nn.RNN`, `nn.GRU` or `nn.LSTM` with a linear read-out, by its weights."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor

from probe.errors import ProbeError, listing
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.models.recurrent.network import Network

RECURRENT_KEY = re.compile(r"(.*?)((?:weight|bias)_(?:ih|hh|hr)_l\d+(?:_reverse)?)")
CELL_BY_BLOCKS = {1: "srn", 3: "gru", 4: "lstm"}
NAMES_OF_EMBEDDINGS = re.compile(r"(?i)wte|lookup|table|token|word|input|encoder")
NAMES_OF_READOUTS = re.compile(r"(?i)out|fc|head|cls|clf|class|decoder|linear|dense|logit|score")
SUPPORTED = (
    "From weights alone, probe imports one nn.RNN, nn.GRU or nn.LSTM, an optional nn.Embedding and "
    "one nn.Linear. For any other model, give its code with --model FILE.py:build"
)


class NotStock(ProbeError):
    pass


class Sizes(NamedTuple):
    """How many of each the user or the task names."""

    inputs: int
    classes: int


@dataclass(frozen=True)
class Foreign:
    """Weights under our names. They do not say which word or class a row stands for."""

    architecture: Architecture
    weights: dict[str, Tensor]

    @property
    def input_rows(self) -> int:
        return len(self.weights["embedding.weight"])

    @property
    def output_rows(self) -> int:
        return len(self.weights["readout.weight"])

    def network(self, vocabulary: Vocabulary, nonlinearity: str = "tanh") -> Network:
        architecture = replace(self.architecture, nonlinearity=nonlinearity)
        network = build_network(architecture, vocabulary, seed=0)
        network.load_state_dict(self.weights)
        return network

    def with_two_logits(self) -> Self:
        """A single logit is the second class's, against zero for the first."""
        if self.output_rows > 1:
            return self
        readout = {name: self.weights[name] for name in ("readout.weight", "readout.bias")}
        padded = {name: torch.cat([torch.zeros_like(v), v]) for name, v in readout.items()}
        return replace(self, weights=self.weights | padded)


def recognise(state: Mapping[str, Tensor], sizes: Sizes) -> Foreign:
    """Every tensor must be accounted for: a layer left out would give confident nonsense."""
    if not all(isinstance(value, Tensor) for value in state.values()):
        raise _unsupported("not all of its state is weights")
    if broken := [name for name, value in state.items() if not value.float().isfinite().all()]:
        raise ProbeError(f"The weights hold NaN or infinity, in {listing(broken)}.")
    rest = {name: value.detach().cpu().float() for name, value in state.items()}
    found = [match for name in state if (match := RECURRENT_KEY.fullmatch(name))]
    prefixes = {match[1] for match in found}
    recurrent = {match[2]: rest.pop(match[0]) for match in found}
    architecture = _architecture(recurrent, prefixes, list(state))
    # A state_dict lists layers as they were defined. Safetensors lists them by name.
    in_order = list(recurrent) != sorted(recurrent)
    embedding, readout = _ends(
        rest, recurrent["weight_ih_l0"].shape[1], architecture, sizes, in_order
    )
    if embedding is None:
        architecture = replace(architecture, one_hot=True)
        embedding = torch.eye(architecture.embedding or 0)
    weights = {"embedding.weight": embedding} | readout
    for name, weight in recurrent.items():
        weights[f"encoder.{name}"] = weight
        weights.setdefault(f"encoder.{name.replace('weight', 'bias')}", torch.zeros(len(weight)))
    foreign = Foreign(architecture, weights)
    try:
        foreign.network(Vocabulary(_numbered(foreign.input_rows), _numbered(foreign.output_rows)))
    except RuntimeError as error:
        raise _unsupported("the layers' shapes do not fit together") from error
    return foreign


def _numbered(rows: int) -> list[str]:
    return [str(row) for row in range(rows)]


def _unsupported(cause: str) -> NotStock:
    return NotStock(f"Unsupported architecture: {cause}. {SUPPORTED}.")


def _architecture(
    recurrent: dict[str, Tensor], prefixes: set[str], keys: list[str]
) -> Architecture:
    if len(prefixes) > 1:
        raise _unsupported(f"there are several recurrent modules ({listing(sorted(prefixes))})")
    if not all(
        name in recurrent and recurrent[name].dim() == 2
        for name in ("weight_ih_l0", "weight_hh_l0")
    ):
        raise _unsupported(f"no stock recurrent weights are among {listing(keys, 8)}")
    if "weight_hr_l0" in recurrent:
        raise _unsupported("the LSTM has a projection (proj_size)")
    rows, hidden = recurrent["weight_hh_l0"].shape
    if not hidden or rows % hidden or rows // hidden not in CELL_BY_BLOCKS:
        raise _unsupported(f"no stock cell has {rows} × {hidden} recurrent weights")
    return Architecture(
        cell=CELL_BY_BLOCKS[rows // hidden],
        hidden=hidden,
        embedding=recurrent["weight_ih_l0"].shape[1],
        layers=sum(bool(re.fullmatch(r"weight_hh_l\d+", name)) for name in recurrent),
        bidirectional="weight_hh_l0_reverse" in recurrent,
    )


def _ends(
    rest: dict[str, Tensor], width: int, architecture: Architecture, sizes: Sizes, in_order: bool
) -> tuple[Tensor | None, dict[str, Tensor]]:
    """The embedding, if there is one, and the read-out."""
    matrices = [name for name in rest if name.endswith("weight") and rest[name].dim() == 2]
    features = architecture.hidden * architecture.directions
    tables = [n for n in matrices if rest[n].shape[1] == width and _bias_of(n) not in rest]
    readouts = [name for name in matrices if rest[name].shape[1] == features]
    if len(matrices) == 1 and tables and (width != sizes.inputs or "emb" in tables[0].lower()):
        readouts = []  # were it the read-out, the input would be one-hot
    if not readouts:
        raise NotStock(
            f"There is no read-out: no linear layer among {listing(rest, 8) or 'the weights'} "
            f"takes the recurrent state to the classes. {SUPPORTED}."
        )
    readout = _readout_among(readouts, tables, rest, sizes, in_order)
    embedding = next((name for name in tables if name != readout), None)
    if unused := [name for name in rest if name not in (readout, _bias_of(readout), embedding)]:
        raise _unsupported(f"it also has {listing(unused, 8)}")
    bias = rest.get(_bias_of(readout), torch.zeros(len(rest[readout])))
    weights = {"readout.weight": rest[readout], "readout.bias": bias}
    table = None if embedding is None else rest[embedding]
    return table, weights


def _readout_among(
    names: list[str], tables: list[str], rest: dict[str, Tensor], sizes: Sizes, in_order: bool
) -> str:
    """Without a bias, and as wide as the embedding, a read-out has the same shape as one."""
    last = names[-1]
    signs: list[Callable[[str], object]] = [
        lambda name: name not in tables,
        lambda name: max(2, len(rest[name])) == sizes.classes,
        lambda name: len(rest[name]) != sizes.inputs,
        lambda name: "emb" not in name.lower().replace("unemb", ""),
        NAMES_OF_READOUTS.search,
        lambda name: not NAMES_OF_EMBEDDINGS.search(name),
        lambda name: in_order and name == last,
    ]
    for sign in signs:  # the surest first; one that fits none of the names is passed over
        names = list(filter(sign, names)) or names
    if len(names) > 1 and set(names) <= set(tables):
        raise _unsupported(f"either of {listing(names)} could be the embedding or the read-out")
    return names[-1]


def _bias_of(name: str) -> str:
    return name.removesuffix("weight") + "bias"
