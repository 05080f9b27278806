"""How a decoder state scores the encoder's states."""

from torch import Tensor, nn
from torch.nn import functional

from probe.models.recurrent import Linear


class Attention(nn.Module):
    """Dot-product attention, which has no weights of its own."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.linear: Linear = functional.linear

    def keys(self, encoded: Tensor) -> Tensor:
        return encoded

    def scores(self, keys: Tensor, state: Tensor) -> Tensor:
        """[batch, source], from keys [batch, source, hidden] and a state [batch, hidden]."""
        return (keys * state[:, None]).sum(dim=-1)


class Multiplicative(Attention):
    """Frank and Petty's: both sides are projected, and the product is not scaled."""

    def __init__(self, hidden: int) -> None:
        super().__init__(hidden)
        self.key = nn.Linear(hidden, hidden)
        self.query = nn.Linear(hidden, hidden)

    def keys(self, encoded: Tensor) -> Tensor:
        return self.key(encoded)

    def scores(self, keys: Tensor, state: Tensor) -> Tensor:
        return super().scores(keys, self.linear(state, self.query.weight, self.query.bias))


class Additive(Multiplicative):
    def __init__(self, hidden: int) -> None:
        super().__init__(hidden)
        self.score = nn.Linear(hidden, 1, bias=False)

    def scores(self, keys: Tensor, state: Tensor) -> Tensor:
        query = self.linear(state, self.query.weight, self.query.bias)
        return self.score((keys + query[:, None]).tanh())[..., 0]


ATTENTIONS = {"dot": Attention, "multiplicative": Multiplicative, "additive": Additive}
