"""Record a stock PyTorch module from inside the user's own loop."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from probe.errors import ProbeError
from probe.files import StrPath
from probe.models.recurrent.cells import CELLS, RELU_SRN
from probe.models.recurrent.layers import Recurrent
from probe.models.sites import Sites
from probe.models.tap import Tap
from probe.recording.capture import end_to_end
from probe.recording.store import StatesWriter, write_states
from probe.recording.trace import Trace, texts

STOCK_CELLS = {
    "LSTM": CELLS["lstm"],
    "GRU": CELLS["gru"],
    "RNN_TANH": CELLS["srn"],
    "RNN_RELU": RELU_SRN,
}

Embedded = tuple[Tensor, nn.Embedding]


def stock_module(model: nn.Module) -> nn.RNNBase:
    found = [module for module in model.modules() if isinstance(module, nn.RNNBase)]
    if len(found) != 1 or found[0].proj_size:
        raise ProbeError(
            "Expected a model with one nn.RNN, nn.GRU or nn.LSTM, without proj_size; "
            f"this one has {len(found)}."
        )
    return found[0]


class Recorder:
    """A forward hook sees neither gates nor each step's cell, so every call is replayed."""

    def __init__(self, writer: StatesWriter, words: Sequence[str] | None) -> None:
        self._writer, self._words = writer, words
        self._embedded: Embedded | None = None
        self._calls = 0
        self._labels: dict[str, list[str]] = {"split": [], "target": [], "prediction": []}
        self._last_size = 0

    def label(
        self, *, targets: Sequence[Any] = (), predictions: Sequence[Any] = (), split: str = ""
    ) -> None:
        """Say what the examples of the latest call were."""
        given = {"target": targets, "prediction": predictions, "split": [split] * self._last_size}
        for name, values in given.items():
            items = values.tolist() if isinstance(values, Tensor | np.ndarray) else values
            if len(items) not in (0, self._last_size):
                raise ProbeError(f"Got {len(items)} {name}s for a batch of {self._last_size}.")
            if items:
                self._labels[name] = list(map(str, items))

    def _see_ids(self, embedding: nn.Embedding, args: tuple[Tensor, ...]) -> None:
        self._embedded = args[0].detach(), embedding

    @torch.no_grad()
    def _replay(self, module: nn.RNNBase, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self._flush()
        if module.training and module.dropout and module.num_layers > 1:
            raise ProbeError("Dropout between layers cannot be replayed. Record in eval mode.")
        given = dict(zip(("input", "hx"), args, strict=False)) | keywords
        inputs, lengths, ids = _unpacked(module, given["input"], self._embedded)
        replica, observer = _replica(module), Tap(range(len(inputs)), keep=lambda name: True)
        initial = None
        if (hx := given.get("hx")) is not None:
            parts = [
                h.view(len(h), len(inputs), -1) for h in (hx if isinstance(hx, tuple) else [hx])
            ]
            initial = [
                dict(zip(replica.cell.state, s, strict=True)) for s in zip(*parts, strict=True)
            ]
        replica(inputs, lengths.to(inputs.device), observer, initial)
        sequences = [
            tuple(self._word(index) for index in row[:length])
            for row, length in zip(ids.tolist(), lengths.tolist(), strict=True)
        ]
        calls = {"examples/call": np.full(len(sequences), self._calls)}
        self._writer.append(
            Trace(end_to_end(observer, Sites.of(replica.sites()), "encoder", sequences) | calls)
        )
        weights = b"".join(w.cpu().float().numpy().tobytes() for w in replica.parameters())
        sha256, earlier = (
            hashlib.sha256(weights).hexdigest(),
            self._writer.attributes["weights_sha256"],
        )
        self._writer.attributes["weights_sha256"] = (
            sha256 if earlier in ("", sha256) else "changing"
        )
        self._calls, self._last_size, self._embedded = self._calls + 1, len(sequences), None
        self._labels = {name: [""] * len(sequences) for name in self._labels}

    def _word(self, index: int) -> str:
        if self._words is not None and index >= len(self._words):
            raise ProbeError(
                f"The model read token {index}, but `inputs` names {len(self._words)}."
            )
        return "" if index < 0 else str(self._words[index] if self._words else index)

    def _flush(self) -> None:
        if self._labels["split"]:
            self._writer.append(Trace({f"examples/{k}": texts(v) for k, v in self._labels.items()}))
        self._labels = {name: [] for name in self._labels}


@contextmanager
def recording(model: nn.Module, path: StrPath, inputs: Sequence[str] | None) -> Iterator[Recorder]:
    module = stock_module(model)
    with write_states(Path(path), weights_sha256="") as writer, ExitStack() as hooks:
        recorder = Recorder(writer, inputs)
        for each in model.modules():
            if isinstance(each, nn.Embedding):
                hooks.enter_context(each.register_forward_pre_hook(recorder._see_ids))
        hooks.enter_context(module.register_forward_pre_hook(recorder._replay, with_kwargs=True))
        yield recorder
        recorder._flush()


def _replica(module: nn.RNNBase) -> Recurrent:
    sizes = module.input_size, module.hidden_size, module.num_layers, 1 + module.bidirectional
    with torch.device("meta"):  # draws nothing from the user's random stream
        replica = Recurrent("encoder", STOCK_CELLS[module.mode], *sizes)
    like = module.get_parameter("weight_hh_l0")
    zeros = {name: like.new_zeros(w.shape) for name, w in replica.named_parameters()}
    replica.load_state_dict(zeros | module.state_dict(), assign=True)
    return replica.requires_grad_(False)


def _unpacked(module: nn.RNNBase, given: Any, embedded: Embedded | None) -> tuple[Tensor, ...]:
    """Inputs as [batch, steps, features], their lengths, and their token ids or -1."""
    lengths = None
    if isinstance(given, PackedSequence):
        inputs, lengths = pad_packed_sequence(given, batch_first=True)
    elif given.dim() == 2:
        inputs = given[None]
    else:
        inputs = given if module.batch_first else given.transpose(0, 1)
    one_hot = (inputs.amax(dim=-1) == 1) & (inputs.abs().sum(dim=-1) == 1)
    ids, real = inputs.argmax(dim=-1).where(one_hot, -1), inputs.any(dim=-1)
    if embedded and (seen := _arranged(*embedded, inputs)) is not None:
        padding = embedded[1].padding_idx
        ids, real = seen, seen != (-1 if padding is None else padding)
    if lengths is None:
        steps = torch.arange(1, inputs.shape[1] + 1, device=inputs.device)
        # Unpacked, the backward direction really does read the padding.
        lengths = ((real | module.bidirectional) * steps).amax(dim=1).clamp(min=1).cpu()
    return inputs, lengths, ids


def _arranged(ids: Tensor, embedding: nn.Embedding, inputs: Tensor) -> Tensor | None:
    """The ids as [batch, steps]: whichever way round their embeddings are nearer the inputs."""
    batch, steps, width = inputs.shape
    ways = [way[:, :steps] for way in (torch.atleast_2d(ids), torch.atleast_2d(ids).mT)]
    fitting = [way for way in ways if way.shape == (batch, steps)]
    if width != embedding.embedding_dim:
        return fitting[0] if len(fitting) == 1 else None
    return min(fitting, key=lambda w: float((embedding.weight[w] - inputs).norm()), default=None)
