"""A file of states by itself, with no model or task behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from probe.errors import NotApplicable, ProbeError
from probe.recording.capture import Keep, everything
from probe.recording.store import CHANGING, read_states
from probe.recording.trace import Trace, texts
from probe.tasks.base import Tokens

FEWEST_INPUTS = 40
"""Long inputs are cut so that a sample has room for this many."""
SHORTEST_CUT = 50
IS_PADDING = "encoder/is_padding"
"""For each token, in a file that keeps some padding because the model really read it."""
ORDER_ASSUMED = "examples/order_assumed"
"""For each input, in a file where some labels may be those of another in the batch."""
NOT_STATES = ("encoder/tokens", "encoder/offsets", IS_PADDING, ORDER_ASSUMED, "examples/target")


@dataclass(frozen=True)
class Sample:
    trace: Trace
    cut_at: int | None
    """The length to which inputs were cut, if any was."""


class Recording:
    """What `probe.record` or `probe record` wrote. Opening it reads only its tokens."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path.absolute(), path.name
        with read_states(self.path) as stored:
            if "encoder/tokens" not in stored:
                raise ProbeError(f"{path} holds no inputs: the model was not called in its block.")
            self.inputs, self.sites = stored.inputs(), stored.sites
            self._has_decoder = "decoder/offsets" in stored
            self._is_unchecked = "examples/call" in stored and not stored.is_described
            self._has_changed = stored.weights_sha256 == CHANGING
            self._had_dropout = stored.had_dropout
            beside = stored.read(range(len(self.inputs)), NOT_STATES.__contains__)
        self._assumed = int(np.sum(beside.get(ORDER_ASSUMED, 0)))
        self._read_as = {tokens: index for index, tokens in enumerate(self.inputs) if all(tokens)}
        words = _without_padding(beside, self.inputs)
        self._latest = {own: index for index, own in enumerate(words) if own and all(own)}
        """An input that was read again, however it was padded, counts once, as it was last read."""
        self._targets: dict[int, str] = {}
        """Each one's latest target, though its last reading may have had none."""
        for own, target in zip(words, beside.get("examples/target", ()), strict=False):
            if target and own in self._latest:
                self._targets[self._latest[own]] = target

    @property
    def warnings(self) -> list[str]:
        """What a reader should know before using a finding."""
        warnings = []
        if nameless := sum(not all(tokens) for tokens in self.inputs):
            warnings.append(
                f"{nameless:,} of its {len(self.inputs):,} inputs have empty tokens, and were left "
                "out. Record them again."
            )
        if self._is_unchecked:
            warnings.append(
                "An earlier release recorded this file. If the model sorted or reversed its batch "
                "after embedding it, or read a token a call, the stored tokens are wrong: record "
                "it again."
            )
        if self._assumed:
            warnings.append(
                f"The labels of {self._assumed:,} inputs may be those of others in their batch, "
                "which the model seemed to reorder in a way that could not be checked."
            )
        if self._has_changed:
            warnings.append(
                "The weights changed during the recording, so these are the states of several "
                "networks, and what one of them holds may be hidden."
            )
        if self._had_dropout:
            warnings.append("The model was in training mode, so its states carry dropout's noise.")
        return warnings

    def sample(self, tokens: int, seed: int, keep: Keep = everything) -> Sample:
        """Distinct inputs of about `tokens` tokens in all. `keep` chooses among the sites."""
        if not self._latest and self._read_as:
            raise NotApplicable("its inputs hold nothing but padding")
        if not self._latest:
            raise NotApplicable(
                "every input in it has empty tokens, as an earlier release stored where it could "
                "not tell them, so no state can be put to its words. Record it again"
            )
        if not self.sites.top():
            raise NotApplicable("it holds no hidden states")
        longest = None if self._has_decoder else max(SHORTEST_CUT, tokens // FEWEST_INPUTS)
        chosen = []
        for index in np.random.default_rng(seed).permutation(list(self._latest.values())):
            if tokens <= 0:
                break
            chosen.append(int(index))
            tokens -= len(self.inputs[index][:longest])
        chosen.sort()
        is_cut = [self.inputs[index][:longest] != self.inputs[index] for index in chosen]
        targets = texts([self._targets.get(index, "") for index in chosen])
        trace = _with_targets(self._read(chosen, keep, longest), targets, is_cut)
        return Sample(trace, longest if any(is_cut) else None)

    def states_of(self, wanted: Tokens, keep: Keep) -> Trace:
        """Those of one recorded input; or of the start of one, if what follows changes nothing."""
        index = self._read_as.get(wanted)
        if index is None and wanted and self.sites.causal:
            longer = (at for own, at in self._read_as.items() if own[: len(wanted)] == wanted)
            index = next(longer, None)
        if index is None:
            held = " ".join(next(iter(self._read_as)))
            raise ProbeError(
                f"{self.name} does not hold the input {' '.join(wanted)!r}, and a recording cannot "
                f"be given new ones. One that it holds is {held!r:.80}."
            )
        return self._read([index], keep, len(wanted))

    def _read(self, examples: Sequence[int], keep: Keep, longest: int | None) -> Trace:
        with read_states(self.path) as stored:
            return stored.read(examples, lambda name: name not in self.sites or keep(name), longest)


def _without_padding(trace: Trace, inputs: Sequence[Tokens]) -> Sequence[Tokens]:
    if IS_PADDING not in trace:
        return inputs
    tokens, is_padding = trace["encoder/tokens"], trace[IS_PADDING]
    return [tuple(tokens[rows][~is_padding[rows]]) for rows in trace.rows()]


def _with_targets(trace: Trace, targets: np.ndarray, is_cut: Sequence[bool]) -> Trace:
    """A target is a variable that only an input's last token can know."""
    has_variables = any("/variables/" in name for name in trace)
    if has_variables or not any(targets):
        return trace
    values = texts([""] * len(trace["encoder/tokens"]))
    values[trace["encoder/offsets"][1:] - 1] = np.where(is_cut, "", targets)
    return Trace({**trace, "encoder/variables/target": values}, trace.sites)
