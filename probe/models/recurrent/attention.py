"""How a decoder state scores the encoder's states."""

from collections.abc import Callable

from torch import Tensor, nn

Scorer = Callable[[Tensor], Tensor]
"""From a decoder state [batch, hidden] to its scores [batch, source]."""


class DotProductAttention(nn.Module):
    """It has no weights of its own."""

    def __init__(self, hidden: int) -> None:
        super().__init__()

    def scorer(self, encoded: Tensor) -> Scorer:
        """Does once, for `encoded` [batch, source, hidden], whatever is the same at every step."""
        return lambda state: _dot(encoded, state)


class MultiplicativeAttention(DotProductAttention):
    """Frank and Petty's: both sides are projected, and the product is not scaled."""

    def __init__(self, hidden: int) -> None:
        super().__init__(hidden)
        self.key = nn.Linear(hidden, hidden)
        self.query = nn.Linear(hidden, hidden)

    def scorer(self, encoded: Tensor) -> Scorer:
        keys = self.key(encoded)
        # key · (W state + b) = key W · state + key · b
        projected, offsets = keys @ self.query.weight, keys @ self.query.bias
        return lambda state: _dot(projected, state) + offsets


class AdditiveAttention(MultiplicativeAttention):
    def __init__(self, hidden: int) -> None:
        super().__init__(hidden)
        self.score = nn.Linear(hidden, 1, bias=False)

    def scorer(self, encoded: Tensor) -> Scorer:
        keys = self.key(encoded)
        return lambda state: self.score((keys + self.query(state)[:, None]).tanh())[..., 0]


def _dot(keys: Tensor, state: Tensor) -> Tensor:
    return (keys * state[:, None]).sum(dim=-1)


ATTENTIONS = {
    "dot": DotProductAttention,
    "multiplicative": MultiplicativeAttention,
    "additive": AdditiveAttention,
}
