"""Pair what a submodule computes with the tokens at which it stands, and spool it."""

from collections import Counter
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence
from torch.utils import _pytree as pytree

from probe.models.sites import Site
from probe.recording.live import marks as mark
from probe.recording.live.flow import Flow
from probe.recording.live.lookups import Lookups
from probe.recording.live.order import Order
from probe.recording.live.recurrence import Recurrence
from probe.recording.live.refusals import unknown_tokens
from probe.recording.live.spool import Spool
from probe.recording.live.submodules import Submodules
from probe.recording.live.tokens import ZEROS, Token, look_ahead, rank


class _States(NamedTuple):
    initial: Tensor
    final: Tensor
    marks: Tensor
    """Those of the final state."""


class Collector:
    def __init__(self, flow: Flow, lookups: Lookups, submodules: Submodules, spool: Spool) -> None:
        self.flow, self.lookups, self.submodules, self.spool = flow, lookups, submodules, spool
        self.order = Order(flow, lookups)
        self.unexplained: set[str] = set()
        """Recurrent modules that were passed over, since what they read is no token's."""
        self._stateful = set(submodules.named)
        self._unmixed_calls: Counter[str] = Counter()
        self._latest_firsts: list[Token] = []
        self._latest_states: dict[str | None, _States] = {}

    def recurrence(self, call: Recurrence, owner: str | None, random_state: Tensor) -> None:
        """`owner` is None for another model's, through which tokens are only followed."""
        steps = torch.arange(int(call.lengths.max()))
        is_real = (steps < call.lengths[:, None]).to(call.input.device)
        marks = self._read_by(call, is_real, has_read=owner in self._latest_states)
        numbers = mark.number(marks[is_real])
        if not mark.at_token(marks[is_real]).all() or len(numbers.unique()) < len(numbers):
            self._pass_over(call, marks, owner)
            return
        tokens = [self.flow.tokens[number] for number in numbers.tolist()]
        self._recognise_state(call, owner)
        self._join(call, marks)
        if owner is not None:
            for site, values in call.sites(random_state).items():
                vectors = values[is_real.to(values.device)]
                self.spool.keep(owner, site, tokens, vectors, is_state=True)
        if call.directions == 2:
            look_ahead(tokens)
        if call.batch_sizes is not None:  # it was packed, and its lengths have the last word
            for token in tokens:
                token.is_padding = token.is_filler = False
        self._mark_results(call, mark.further(marks))
        final = call.finals[0].view_as(call.initial[0])
        self._latest_states[owner] = _States(
            initial=call.initial[0].float().cpu().clone(),
            final=final.float().cpu().clone(),
            marks=self.flow.shadows.whole(final),
        )

    def returned(self, owner: str, returned: Any, has_mixed: bool) -> None:
        """`has_mixed` says whether tokens met during the call, which is what makes a state."""
        if has_mixed:
            self._stateful.add(owner)
        is_state = owner in self._stateful
        # A first step has nothing to mix in, so a submodule gets a second chance to show itself.
        if not is_state and self._unmixed_calls[owner] > 1:
            return
        for index, tensor in enumerate(floats_in(returned)):
            if (found := self._by_token(tensor)) is None:
                continue
            tokens, vectors = found
            part = f"[{index}]" if index else ""
            role = "activation" if index else self.submodules.candidates[owner]
            site = Site("encoder", module="", part=part, role=role, width=vectors.shape[1])
            self.spool.keep(owner, site, tokens, vectors, is_state)
            if not index and any(token.before for token in tokens):
                self._unmixed_calls[owner] += 1

    def restore_order(self, packed: PackedSequence) -> None:
        """Tokens that were looked up after packing are numbered longest row first. Undo that."""
        if packed.sorted_indices is None:
            return
        rows, firsts = packed.sorted_indices.tolist(), self._latest_firsts
        ranks = [rank([token]) for token in firsts]
        if len(firsts) == len(rows) and ranks == sorted(ranks):
            for token, row in zip(firsts, rows, strict=True):
                token.place = ranks[row]

    def _read_by(self, call: Recurrence, is_real: Tensor, has_read: bool) -> Tensor:
        """A mark for each row and step."""
        inputs = call.by_row(call.input)
        marks = call.by_row(self.flow.vectors(call.input)).clone()
        is_unread = not marks.any() or self.lookups.awaits_reading(call.input)
        if is_unread and (one_hot := self.lookups.one_hot(inputs)) is not None:
            return one_hot
        is_zeros = is_real & (marks == 0) & ~inputs.any(dim=-1)
        goes_on = has_read and self.flow.shadows.of(call.initial[0]) is not None
        if marks.any() or goes_on:
            marks[is_zeros] = self.lookups.added([ZEROS] * int(is_zeros.sum()), marks[is_zeros], "")
        return marks

    def _recognise_state(self, call: Recurrence, owner: str | None) -> None:
        """A state that was carried outside PyTorch, as through NumPy, is known by its values."""
        state, latest = call.initial[0], self._latest_states.get(owner)
        if latest is None or self.flow.shadows.of(state) is not None:
            return
        values = state.float().cpu()
        if values.equal(latest.final) and not values.equal(latest.initial):
            self.flow.shadows.put(state, latest.marks)

    def _join(self, call: Recurrence, marks: Tensor) -> None:
        tokens = self.flow.tokens
        state = [part[0] for part in call.initial]
        of_parts = torch.stack([self.flow.vectors(part) for part in state], dim=1)
        is_reset = ~torch.cat(state, dim=-1).any(dim=-1)  # as by a mask
        carried = mark.nearest(of_parts)[:, 0].masked_fill(is_reset, 0)
        rows = zip(mark.number(marks).tolist(), call.lengths.tolist(), carried, strict=True)
        self._latest_firsts = []
        for numbers, length, origin in rows:
            sequence = [tokens[number] for number in numbers[:length]]
            if origin:
                self._take_up(sequence[0], origin)
            tokens.join(sequence)
            self._latest_firsts.append(sequence[0])

    def _take_up(self, token: Token, origin: Tensor) -> None:
        """`origin` marks the state from which `token` is read."""
        tokens = self.flow.tokens
        earlier = tokens[int(mark.number(origin))]
        if not earlier.is_joined and earlier.table != token.table:
            return  # a first state that was looked up, as for a speaker
        if mark.at_token(origin):
            tokens.carry(token, earlier)
        else:
            tokens.hear(token, earlier, among_others=True)

    def _mark_results(self, call: Recurrence, marks: Tensor) -> None:
        self.flow.shadows.put(call.output, call.as_given(marks)[..., None])
        last = marks[torch.arange(len(marks)), call.lengths - 1]
        ends = torch.stack([last, marks[:, 0]][: call.directions] * call.layers)[..., None]
        for final in call.finals:
            self.flow.shadows.put(final, ends if final.dim() == 3 else ends[0])

    def _pass_over(self, call: Recurrence, marks: Tensor, owner: str | None) -> None:
        if owner is not None:
            owners = {track.owner for track in self.spool.tracks if track.is_state}
            if not owners or owner in owners:
                raise unknown_tokens(owner)
            self.unexplained.add(owner)
        self._mark_results(call, mark.blended(marks.amax(dim=1, keepdim=True)).expand_as(marks))

    def _by_token(self, tensor: Tensor) -> tuple[list[Token], Tensor] | None:
        """Its vectors, if each is one token's. A convolution has its units before its steps."""
        marks = self.flow.shadows.of(tensor)
        if marks is None or not tensor.dim():
            return None
        for axis in (-1, 1) if tensor.dim() == 3 else (-1,):
            vectors = tensor.movedim(axis, -1)
            own = mark.pooled(marks.movedim(axis, -1), -1)[..., 0].expand(vectors.shape[:-1])
            numbers = mark.number(own[mark.at_token(own)]).tolist()
            if numbers and len(set(numbers)) == len(numbers):
                return [self.flow.tokens[n] for n in numbers], vectors[mark.at_token(own)]
        return None


def floats_in(returned: Any) -> list[Tensor]:
    leaves = pytree.tree_leaves(returned)
    return [each for each in leaves if isinstance(each, Tensor) and each.is_floating_point()]
