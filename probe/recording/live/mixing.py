"""Attention and convolution, which join a whole sequence at once."""

import torch
from torch import Tensor
from torch.nn import functional

from probe.recording.live import marks as mark
from probe.recording.live.operations import Operation
from probe.recording.live.tokens import TokenLedger, look_ahead

MASKED = -1000
"""Added to a score, anything lower leaves no weight."""


def attended(
    tokens: TokenLedger, queries: Tensor, keys: Tensor, seen: Tensor, is_mask: bool = False
) -> Tensor:
    """The result's marks, from those of [..., queries] and [..., keys], and which sees which.

    Only a mask can leave a token out of its sequence: a weight may be zero by chance.
    """
    rows = torch.broadcast_shapes(queries.shape[:-1], keys.shape[:-1], seen.shape[:-2])
    queries, keys = queries.expand(*rows, seen.shape[-2]), keys.expand(*rows, seen.shape[-1])
    seen = seen.expand(*rows, -1, -1) & mark.at_token(keys)[..., None, :]
    is_read = seen.any(-2) | (not is_mask)
    for row in _distinct(_numbers(keys).where(is_read, 0)):
        tokens.join([tokens[number] for number in row if number])
    for number in _numbers(keys)[~is_read].unique().tolist():
        if number and not tokens[number].is_joined:
            tokens[number].is_masked = True

    columns = torch.arange(seen.shape[-1], device=seen.device)
    last_column = columns.where(seen, 0).amax(-1)
    last_seen = _numbers(keys).gather(-1, last_column).where(seen.any(-1), 0)
    for query, key in _distinct(torch.stack([_numbers(queries), last_seen], dim=-1)):
        if query and key and query != key and not tokens[query].is_masked:
            tokens.hear(tokens[query], tokens[key])
            if tokens[query].sees_ahead and tokens[key].first is tokens[query].first:
                tokens[key].is_padding = False
    return queries.where(mark.at_token(queries), mark.blended(keys.amax(-1, keepdim=True)))


def convolved(tokens: TokenLedger, marks: Tensor, operation: Operation) -> Tensor | None:
    """From the input's marks as [batch, steps], if it is plain which step is which token's."""
    stride, padding, dilation = (
        each[0] if isinstance(each, list | tuple) else each
        for each in (
            operation.argument(3, "stride", 1),
            operation.argument(4, "padding", 0),
            operation.argument(5, "dilation", 1),
        )
    )
    reach = dilation * (operation.argument(1, "weight").shape[-1] - 1)
    is_real = (marks > 0).any(dim=0)
    real, steps = marks[:, is_real], operation.outputs[0].shape[-1]
    is_causal = padding == reach or (padding == 0 and bool(is_real[-1]))
    if stride != 1 or steps != real.shape[1] + (reach if padding == reach else 0):
        return None
    if reach:
        for row in _distinct(_numbers(real)):
            sequence = [tokens[number] for number in row if number]
            tokens.join(sequence)
            if not is_causal:
                look_ahead(sequence)
    overhang = functional.pad(real, (0, steps - real.shape[1]))
    return overhang.where(overhang > 0, mark.blended(real[:, :1]))[:, None]


def _numbers(marks: Tensor) -> Tensor:
    return mark.number(marks).where(mark.at_token(marks), 0)


def _distinct(rows: Tensor) -> list[tuple[int, ...]]:
    """Each head repeats the others' rows."""
    return list(dict.fromkeys(map(tuple, rows.reshape(-1, rows.shape[-1]).tolist())))
