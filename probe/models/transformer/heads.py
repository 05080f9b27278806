"""Attention with several heads, each of whose weights is a site."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from probe.models.sites import Site
from probe.models.tap import Tap
from probe.models.transformer.positions import PositionEncoding

QUERIES, KEYS, VALUES = range(3)
"""The thirds of `in_proj_weight`."""


class KeysAndValues(NamedTuple):
    """What can be attended to."""

    keys: Tensor  # [batch, heads, places, width]
    values: Tensor

    def then(self, later: "KeysAndValues") -> "KeysAndValues":
        return KeysAndValues(*(torch.cat(pair, dim=2) for pair in zip(self, later, strict=True)))


class MultiHeadAttention(nn.Module):
    """Weights are named, shaped and initialised as in `nn.MultiheadAttention`.

    `site` describes them all; each head's is `MODULE/headN/PART`. With `has_start`, the first
    place is a start token's. Sites leave it out, and it takes whatever weight an edit leaves over.
    """

    def __init__(self, site: Site, hidden: int, heads: int, has_start: bool = False) -> None:
        super().__init__()
        self.site, self.heads, self.has_start = site, heads, has_start
        self.in_proj_weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(3 * hidden, hidden)))
        self.in_proj_bias = nn.Parameter(torch.zeros(3 * hidden))
        self.out_proj = nn.Linear(hidden, hidden)
        nn.init.zeros_(self.out_proj.bias)
        self._names = [site.name for site in self.sites()]

    def sites(self) -> Iterator[Site]:
        for head in range(self.heads):
            yield replace(self.site, module=f"{self.site.module}/head{head}")

    def memory_of(
        self, states: Tensor, positions: PositionEncoding | None = None, first: int = 0
    ) -> KeysAndValues:
        keys, values = self._projected(states, KEYS), self._projected(states, VALUES)
        return KeysAndValues(positions.turned(keys, first) if positions else keys, values)

    def forward(
        self,
        states: Tensor,  # [batch, steps, hidden], from position `first` on
        memory: KeysAndValues,
        visible: Tensor,  # [batch or 1, 1, steps or 1, places]
        tap: Tap | None,
        first: int,
        positions: PositionEncoding | None = None,
    ) -> Tensor:
        queries = self._projected(states, QUERIES)
        if positions:
            queries = positions.turned(queries, first)
        if tap and any(map(tap.wants, self._names)):
            scores = queries @ memory.keys.mT / queries.shape[-1] ** 0.5
            weights = scores.masked_fill(~visible, -torch.inf).softmax(dim=-1)
            mixed = self._shown(weights, visible, tap, first) @ memory.values
        else:
            mixed = functional.scaled_dot_product_attention(queries, *memory, visible)
        return self.out_proj(mixed.transpose(1, 2).flatten(2))

    def _projected(self, states: Tensor, third: int) -> Tensor:
        """Queries, keys or values, as [batch, heads, steps, width]."""
        weight, bias = self.in_proj_weight.chunk(3)[third], self.in_proj_bias.chunk(3)[third]
        projected = functional.linear(states, weight, bias)
        return projected.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def _shown(self, weights: Tensor, visible: Tensor, tap: Tap, first: int) -> Tensor:
        """An edit cannot give weight to padding, or to a later token that the head cannot see."""
        names = self._names
        words = slice(1 if self.has_start else 0, None)
        shown = tap.along(dict(zip(names, weights[..., words].unbind(1), strict=True)), first)
        if not any(map(tap.edits, names)):
            return weights
        edited = torch.stack([shown[name] for name in names], dim=1)
        edited = edited.where(visible[..., words], 0)
        if not self.has_start:
            return edited
        left_over = (1 - edited.sum(dim=-1, keepdim=True)).clamp(min=0)
        return torch.cat([left_over, edited], dim=-1)
