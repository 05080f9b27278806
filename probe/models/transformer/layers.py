"""A Transformer's layers, which normalise what they read and add to the residual stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor, nn

from probe.errors import PastContext
from probe.models.architecture import Architecture
from probe.models.sites import Side, Site
from probe.models.tap import Tap
from probe.models.transformer.heads import KeysAndValues, MultiHeadAttention
from probe.models.transformer.positions import PositionEncoding

FEED_FORWARD_UNITS = 4
"""For each unit of the residual stream."""


@dataclass
class DecoderCache:
    """What a decoder's layers attend to, by layer."""

    source: list[KeysAndValues]
    source_visible: Tensor
    written: dict[int, KeysAndValues] = field(default_factory=dict)


class TransformerLayer(nn.Module):
    """As `nn.TransformerEncoderLayer` or `nn.TransformerDecoderLayer`, with `norm_first`."""

    def __init__(self, residual: Site, heads: int, has_start: bool) -> None:
        super().__init__()
        self.residual = residual
        hidden = residual.width or 0
        attention = replace(residual, part="attention", role="attention", width=None)
        is_decoder = residual.side == "decoder"
        own = replace(attention, part="self_attention", over="decoder") if is_decoder else attention
        self.own_norm = nn.LayerNorm(hidden)
        self.own = MultiHeadAttention(own, hidden, heads, has_start)
        self.cross_norm = nn.LayerNorm(hidden) if is_decoder else nn.Identity()
        self.cross = MultiHeadAttention(attention, hidden, heads) if is_decoder else None
        self.feed_forward_norm = nn.LayerNorm(hidden)
        self.widening = nn.Linear(hidden, FEED_FORWARD_UNITS * hidden)
        self.narrowing = nn.Linear(FEED_FORWARD_UNITS * hidden, hidden)
        self.attended = replace(residual, part="attended", role="activation")
        self.feed_forward = replace(
            self.attended, part="feed_forward", width=FEED_FORWARD_UNITS * hidden
        )

    def sites(self) -> Iterator[Site]:
        yield from self.own.sites()
        if self.cross:
            yield from self.cross.sites()
        yield from (self.attended, self.feed_forward, self.residual)

    def forward(
        self,
        stream: Tensor,  # [batch, steps, hidden], from position `first` on
        visible: Tensor,
        positions: PositionEncoding,
        tap: Tap | None,
        first: int,
        decoding: DecoderCache | None,
    ) -> Tensor:
        def shown(site: Site, values: Tensor) -> Tensor:
            return tap.along({site.name: values}, first)[site.name] if tap else values

        number = self.residual.layer
        normed = self.own_norm(stream)
        memory = self.own.memory_of(normed, positions, first)
        if decoding:
            memory = decoding.written[number].then(memory) if first else memory
            decoding.written[number] = memory
        stream = stream + self.own(normed, memory, visible, tap, first, positions)
        if decoding and self.cross:
            source = decoding.source[number], decoding.source_visible
            stream = stream + self.cross(self.cross_norm(stream), *source, tap, first)
        stream = shown(self.attended, stream)
        units = shown(self.feed_forward, self.widening(self.feed_forward_norm(stream)).relu())
        return shown(self.residual, stream + self.narrowing(units))


class Tower(nn.Module):
    """An encoder or a decoder: positions, layers, and a last normalisation.

    With `has_start`, a start token comes first. It sees only itself, so it holds nothing of the
    input and needs no sites. Without one, rotary positions could not tell `a a` from `a a a`.
    """

    def __init__(self, side: Side, shape: Architecture, has_start: bool = False) -> None:
        super().__init__()
        assert shape.heads and shape.positions and shape.context
        self.is_causal = side == "decoder" or bool(shape.causal)
        self.context = shape.context
        self.start = nn.Parameter(torch.randn(shape.hidden)) if has_start else None
        # One more place is for the start token, or for an end token.
        self.positions = PositionEncoding(shape.positions, shape.context + 1, shape.hidden)
        residuals = (
            Site(
                side=side,
                module=f"layer{layer}",
                part="residual",
                role="hidden",
                width=shape.hidden,
                layer=layer,
                causal=self.is_causal,
            )
            for layer in range(shape.layers)
        )
        self.layers = nn.ModuleList(
            TransformerLayer(site, shape.heads, has_start) for site in residuals
        )
        self.norm = nn.LayerNorm(shape.hidden)

    def sites(self) -> Iterator[Site]:
        for layer in self.each_layer():
            yield from layer.sites()

    def each_layer(self) -> list[TransformerLayer]:
        return [layer for layer in self.layers if isinstance(layer, TransformerLayer)]

    def forward(
        self,
        embedded: Tensor,  # [batch, steps, hidden]
        lengths: Tensor | None,
        tap: Tap | None,
        first: int = 0,
        decoding: DecoderCache | None = None,
    ) -> Tensor:
        """The normalised top of the stream, with the start token's if there is one."""
        batch, steps, _ = embedded.shape
        if self.start is not None:
            embedded = torch.cat([self.start.expand(batch, 1, -1), embedded], dim=1)
            lengths = None if lengths is None else lengths + 1
            tap = tap and tap.window(offset=1, length=steps)
        if (places := first + embedded.shape[1]) > self.context + 1:
            raise PastContext(places - 1, self.context)
        stream = self.positions.added(embedded, first)
        visible = self._visible(torch.arange(places, device=stream.device), first, lengths)
        for layer in self.layers:
            stream = layer(stream, visible, self.positions, tap, first, decoding)
        return self.norm(stream)

    def _visible(self, places: Tensor, first: int, lengths: Tensor | None) -> Tensor:
        """[batch or 1, 1, steps, places]: what each step may attend to."""
        steps = places[first:, None]
        if self.is_causal:  # padding comes last, so no word sees it
            return (places <= steps)[None, None]
        assert lengths is not None
        visible = (places < lengths[:, None, None, None]).expand(-1, 1, len(steps), -1)
        if self.start is None:
            return visible
        return visible & ((steps > 0) | (places == 0))  # the start token sees only itself
