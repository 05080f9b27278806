"""What a language model expects, token by token."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from probe.models.interface import Model, chunks
from probe.tasks.base import Example, Tokens


class Surprisals(NamedTuple):
    tokens: Tokens
    """The words and, if the model has one, its end token."""
    bits: np.ndarray
    """NaN for the first word, if the model has no start token from which to predict it."""

    @property
    def total(self) -> float:
        return float(np.nansum(self.bits))


def expectations(
    model: Model, inputs: Sequence[Tokens], columns: Sequence[int] | None = None
) -> Tensor:
    """[batch, 1 + steps, columns]: log probabilities before any word, and after each."""
    after = model.logits([Example(tokens) for tokens in inputs]).log_softmax(dim=-1)
    first = model.first_logits()
    before = torch.full_like(after[0, 0], torch.nan) if first is None else first.log_softmax(dim=-1)
    whole = torch.cat([before.expand(len(after), 1, -1), after], dim=1)
    return (whole if columns is None else whole[..., columns]).cpu()


@torch.no_grad()
def surprisals(model: Model, inputs: Sequence[Tokens]) -> list[Surprisals]:
    end = () if model.end_token is None else (model.end_token,)
    found = []
    for chunk in chunks([Example(tokens) for tokens in inputs]):
        expected = expectations(model, [example.input for example in chunk])
        for example, own in zip(chunk, expected, strict=True):
            tokens = example.input + end
            chosen = own[range(len(tokens)), [model.output_ids[token] for token in tokens]]
            found.append(Surprisals(tokens, -chosen.double().numpy() / math.log(2)))
    return found


def mean_surprisal(model: Model, inputs: Sequence[Tokens]) -> float:
    """In bits a token."""
    return float(np.nanmean(np.concatenate([each.bits for each in surprisals(model, inputs)])))
