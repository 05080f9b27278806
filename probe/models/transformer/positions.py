"""How a Transformer is told where each token stands."""

import torch
from torch import Tensor, nn

LONGEST_WAVE = 10_000


class PositionEncoding(nn.Module):
    """`learned` and `sinusoidal` add to the embeddings; `rotary` turns queries and keys."""

    def __init__(self, kind: str, places: int, width: int) -> None:
        super().__init__()
        self.kind = kind
        self.table = nn.Embedding(places, width) if kind == "learned" else None

    def added(self, embedded: Tensor, first: int) -> Tensor:
        """`embedded` is [batch, steps, width], from position `first` on."""
        if self.table:
            return embedded + self.table.weight[first : first + embedded.shape[1]]
        if self.kind != "sinusoidal":
            return embedded
        angles = _angles(embedded, first)
        waves = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
        return embedded + waves[:, : embedded.shape[-1]]

    def turned(self, values: Tensor, first: int) -> Tensor:
        """Of [batch, heads, steps, width], so that a product depends on distance, not on place."""
        if self.kind != "rotary":
            return values
        angles = _angles(values, first)
        sine, cosine = angles.sin(), angles.cos()
        x, y = values.chunk(2, dim=-1)
        return torch.cat([x * cosine - y * sine, x * sine + y * cosine], dim=-1)


def _angles(like: Tensor, first: int) -> Tensor:
    """[steps, pairs of units]: position / 10000^(2 pair / width)."""
    steps, width = like.shape[-2:]
    speeds = LONGEST_WAVE ** -(torch.arange(0, width, 2, device=like.device) / width)
    return torch.arange(first, first + steps, device=like.device)[:, None] * speeds
