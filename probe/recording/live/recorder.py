"""What `probe.record` gives: the recording of one `with` block."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from probe.errors import ProbeError, listing, log, unknown
from probe.models.sites import Role
from probe.recording.live.assembly import assembled
from probe.recording.live.collector import Collector
from probe.recording.live.flow import Flow
from probe.recording.live.labels import Labels, as_list
from probe.recording.live.lookups import Lookups, token_tables
from probe.recording.live.methods import Methods
from probe.recording.live.refusals import called, no_states, unknown_sequences
from probe.recording.live.spool import Spool
from probe.recording.live.submodules import Submodules
from probe.recording.live.tokens import Token, TokenLedger
from probe.recording.live.watcher import Watcher, unwatched
from probe.recording.store import CHANGING, StatesWriter, write_states
from probe.recording.trace import Trace

Words = Sequence[str] | Mapping[str, int]


@dataclass(frozen=True)
class Request:
    """The keywords of `probe.record`."""

    inputs: Words | None = None
    outputs: Words | None = None
    padding: str | int | None = None
    embedding: str | Sequence[str] | None = None
    batch_first: bool | None = None
    sites: Mapping[str, Role] = field(default_factory=dict)


class Recorder:
    """Tell it what probe cannot see: what the inputs were, and which tokens some vectors are."""

    def __init__(self, model: nn.Module, request: Request, spool: Spool) -> None:
        self._model, self._spool = model, spool
        self._words = {"inputs": _by_id(request.inputs), "outputs": _by_id(request.outputs)}
        size = len(request.inputs) if request.inputs else None
        tables = token_tables(model, request.embedding, size)
        flow = Flow(TokenLedger(are_whole=request.batch_first is not None))
        padding = self._padding(request.padding)
        lookups = Lookups(flow, Methods(model), tables, padding, request.batch_first)
        with unwatched():
            for buffer in model.buffers():
                lookups.counted(buffer)
        self._collector = Collector(flow, lookups, Submodules(model, request.sites), spool)
        self._labels = Labels(spool, self._collector.order, self._spelt)
        self._sha256 = ""
        self._weight_sums: list[float] = []
        self._was_training = False

    def label(self, *, targets: Any = (), predictions: Any = (), split: Any = "") -> None:
        """Say what the inputs of the latest call were, in the order in which they were given.

        Each takes a value for each input, or None where it has none. One `split` will do for all.
        """
        with unwatched():
            self._labels.add({"target": targets, "prediction": predictions, "split": split})

    def reads(self, vectors: Tensor, tokens: Any) -> None:
        """Say which token each vector is, where no embedding or one-hot code shows it.

        `tokens` holds words or ids, in the shape of `vectors` without its last axis.
        """
        if not isinstance(vectors, Tensor) or not vectors.dim():
            raise ProbeError(f"`reads` takes a tensor of vectors, not {type(vectors).__name__}.")
        words = np.array(as_list(tokens), dtype=object)
        if words.shape != vectors.shape[:-1]:
            raise ProbeError(
                f"Vectors of the shape {list(vectors.shape)} take tokens of the shape "
                f"{list(vectors.shape[:-1])}, and these have {list(words.shape)}."
            )
        spelt = [word if isinstance(word, int) else str(word) for word in words.flat]
        with unwatched():
            marks = self._collector.lookups.added(spelt, vectors[..., 0], "recorder.reads")
            self._collector.flow.shadows.put(vectors, marks[..., None])

    def _finished(self, name: str) -> None:
        """Refuse at the first call that shows a fault, and not after a whole training run."""
        lead = self._spool.lead
        if lead is None and not name:
            raise no_states()
        if lead is not None and lead.is_state:
            if lead.heard:
                raise unknown_sequences(lead)
            for token in self._spool.latest()[-1]:
                self._spelt(token)
        self._was_training |= self._model.training and _has_dropout(self._model)
        if self._sha256 != CHANGING:
            self._note_weights()

    def _note_weights(self) -> None:
        weights = [w for w in self._model.parameters() if not nn.parameter.is_lazy(w)]
        sums = [float(weight.abs().sum(dtype=torch.float64).nan_to_num()) for weight in weights]
        if not self._sha256:
            digest = hashlib.sha256()
            for weight in weights:
                digest.update(weight.cpu().float().numpy().tobytes())
            self._sha256, self._weight_sums = digest.hexdigest(), sums
        elif sums != self._weight_sums:
            self._sha256 = CHANGING

    def _write(self, writer: StatesWriter) -> None:
        if not self._spool.calls:
            log.warning("The model was not called inside `probe.record`, so nothing was recorded.")
            return
        assembly = assembled(self._spool, self._collector.submodules)
        if left_out := [*assembly.left_out, *sorted(self._collector.unexplained)]:
            log.warning(
                f"Not recorded: {listing(map(called, left_out))}. A site needs one state for each "
                "token of every input, or of a decoder's output for every input."
            )
        writer.attributes.update(weights_sha256=self._sha256, dropout=self._was_training)
        calls = sorted({example["encoder"][0].call or 0 for example in assembly.examples})
        for batch in assembly.batches():
            trace = assembly.trace(batch, self._spelt)
            inputs = [each["encoder"] for each in batch]
            arrays = {"examples/call": np.searchsorted(calls, [row[0].call or 0 for row in inputs])}
            writer.append(Trace({**trace, **arrays, **self._labels.arrays(inputs)}, trace.sites))

    def _spelt(self, token: Token) -> str:
        if isinstance(token.word, str):
            return token.word
        lead = self._spool.lead
        assert lead is not None
        shares_table = token.table == next(iter(lead.rows)).table and not self._words["outputs"]
        argument = "inputs" if token in lead.rows or shares_table else "outputs"
        if not (words := self._words[argument]):
            return str(token.word)
        if token.word not in words:
            raise ProbeError(
                f"The model read token {token.word}, but `{argument}` names {len(words)}."
            )
        return words[token.word]

    def _padding(self, given: str | int | None) -> list[int | str]:
        if not isinstance(given, str):
            return [] if given is None else [given]
        words = self._words["inputs"]
        if words and given not in words.values():
            raise unknown("padding token", given, words.values())
        return [given, *(index for index, word in words.items() if word == given)]


@contextmanager
def recording(model: nn.Module, path: Path, request: Request) -> Iterator[Recorder]:
    if not isinstance(model, nn.Module):
        raise ProbeError(f"Expected a torch.nn.Module, not a {type(model).__name__}.")
    with write_states(path, weights_sha256="") as writer, ExitStack() as files:
        recorder = Recorder(model, request, Spool(path.parent, files))
        with Watcher(recorder._collector, recorder._finished).watching():
            yield recorder
        recorder._write(writer)


def _by_id(words: Words | None) -> dict[int, str]:
    if isinstance(words, Mapping):
        return {int(index): str(word) for word, index in words.items()}
    return {} if words is None else dict(enumerate(map(str, words)))


def _has_dropout(model: nn.Module) -> bool:
    rates = (
        each.p if isinstance(each, nn.modules.dropout._DropoutNd) else getattr(each, "dropout", 0)
        for each in model.modules()
    )
    return any(isinstance(rate, float) and rate > 0 for rate in rates)
