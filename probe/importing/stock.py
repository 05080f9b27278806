"""Recognise a stock `nn.RNN`, `nn.GRU` or `nn.LSTM` with a linear read-out, by its weights."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from probe.errors import ProbeError, listing
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.models.recurrent.network import Network

RECURRENT_KEY = re.compile(r"(.*?)((?:weight|bias)_(?:ih|hh|hr)_l\d+(?:_reverse)?)")
CELL_BY_BLOCKS = {1: "srn", 3: "gru", 4: "lstm"}
SUPPORTED = (
    "probe imports one nn.RNN, nn.GRU or nn.LSTM, an optional nn.Embedding and one nn.Linear"
)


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
        network = build_network(
            replace(self.architecture, nonlinearity=nonlinearity), vocabulary, 0
        )
        network.load_state_dict(self.weights)
        return network


def recognise(state: Mapping[str, Tensor]) -> Foreign:
    """Every tensor must be accounted for: a layer left out would give confident nonsense."""
    if broken := [name for name, value in state.items() if not value.float().isfinite().all()]:
        raise ProbeError(f"The weights hold NaN or infinity, in {listing(broken)}.")
    rest = {name: value.detach().cpu().float() for name, value in state.items()}
    found = [match for name in state if (match := RECURRENT_KEY.fullmatch(name))]
    prefixes = {match[1] for match in found}
    recurrent = {match[2]: rest.pop(match[0]) for match in found}
    architecture = _architecture(recurrent, prefixes, list(state))
    embedding, readout = _ends(rest, recurrent["weight_ih_l0"].shape[1], architecture)
    if embedding is None:
        architecture = replace(architecture, one_hot=True)
        embedding = torch.eye(architecture.embedding or 0)
    weights = {"embedding.weight": embedding} | readout
    for name, weight in recurrent.items():
        weights[f"encoder.{name}"] = weight
        weights.setdefault(f"encoder.{name.replace('weight', 'bias')}", torch.zeros(len(weight)))
    foreign = Foreign(architecture, weights)
    try:
        rows = [list(map(str, range(n))) for n in (foreign.input_rows, foreign.output_rows)]
        foreign.network(Vocabulary(rows[0], rows[1]))
    except RuntimeError as error:
        raise _unsupported("the layers' shapes do not fit together") from error
    return foreign


def _unsupported(cause: str) -> ProbeError:
    return ProbeError(f"Unsupported architecture: {cause}. {SUPPORTED}.")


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
    rest: dict[str, Tensor], width: int, architecture: Architecture
) -> tuple[Tensor | None, dict[str, Tensor]]:
    """The embedding, if there is one, and the read-out."""

    def bias_of(name: str) -> str:
        return name.removesuffix("weight") + "bias"

    def likeness_to_readout(name: str) -> tuple[bool, bool, bool, int]:
        fits = rest[name].shape[1] == architecture.hidden * architecture.directions
        return fits, bias_of(name) in rest, "emb" not in name.lower(), list(rest).index(name)

    matrices = [name for name in rest if name.endswith("weight") and rest[name].dim() == 2]
    readout = max(matrices, key=likeness_to_readout, default=None)
    if readout is None or not likeness_to_readout(readout)[0]:
        raise _unsupported("there is no linear read-out of the recurrent state")
    tables = [
        n for n in matrices if n != readout and rest[n].shape[1] == width and bias_of(n) not in rest
    ]
    if unused := [name for name in rest if name not in (readout, bias_of(readout), *tables[:1])]:
        raise _unsupported(f"it also has {listing(unused, 8)}")
    bias = rest.get(bias_of(readout), torch.zeros(len(rest[readout])))
    return rest[tables[0]] if tables else None, {
        "readout.weight": rest[readout],
        "readout.bias": bias,
    }
