"""Call a user's function, and find the logits in what it returns."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from probe.errors import ProbeError

CONTRACT = (
    "forward(model, ids) gets a LongTensor of [batch, steps], and returns logits of "
    "[batch, classes] or [batch, steps, classes]. Give `forward=` (--forward) to say how; for a "
    "time-first model, `lambda model, ids: model(ids.T)`, with `.transpose(0, 1)` on logits that "
    "have a row for each step."
)
SEQUENCE_CONTRACT = (
    "forward(model, ids, written) gets LongTensors of [batch, steps] and [batch, written], and "
    "returns logits of [batch, written, classes]. Give `forward=` (--forward) to say how."
)
SMALLEST_PROBABILITY = 1e-30


class BadForward(ProbeError):
    """The module cannot be called as asked, or does not answer as a model must."""


class ForwardFailed(BadForward):
    """It raised an error."""


def call(function: Callable[..., Any] | None, module: nn.Module, *ids: Tensor) -> Tensor:
    """The logits of the function, by default the module itself, with a row for each input."""
    contract = CONTRACT if len(ids) == 1 else SEQUENCE_CONTRACT
    shapes = " and ".join(str(list(each.shape)) for each in ids)
    given = [each.clone() for each in ids]  # it may write to them
    try:
        returned = module(*given) if function is None else function(module, *given)
    except ProbeError:
        raise
    except Exception as error:  # the user's own code
        raise ForwardFailed(
            f"The model's forward failed on ids of {shapes}: {type(error).__name__}: "
            f"{str(error).rstrip('.')}. {contract}"
        ) from error
    logits = logits_in(returned)
    if logits is None:
        kind = returned.dtype if isinstance(returned, Tensor) else type(returned).__name__
        raise BadForward(f"The model's forward returned {kind}, and no logits. {contract}")
    if len(ids[0]) == 1 and logits.dim() < 2:  # as after `squeeze()`
        logits = logits.reshape(1, -1)
    if logits.dim() not in (1, 2, 3) or len(logits) != len(ids[0]):
        raise BadForward(
            f"The model's forward returned the shape {list(logits.shape)} for ids of {shapes}. "
            f"{contract}"
        )
    broken = (logits.isnan() | logits.isposinf()).reshape(len(logits), -1).any(dim=1)
    if broken.any():
        row = ids[0][broken.to(ids[0].device)][0].tolist()
        raise BadForward(
            f"The model's forward returned NaN or infinity for the {len(row)} ids that begin "
            f"{row[:12]}. If it cannot take so many, give `context=` (--context)."
        )
    return (logits[:, None] if logits.dim() == 1 else logits).float()


def logits_in(returned: Any) -> Tensor | None:
    """Alone, as `.logits`, or first in a tuple."""
    if isinstance(returned, Mapping):
        returned = returned.get("logits")
    returned = getattr(returned, "logits", returned)
    if isinstance(returned, tuple | list) and returned:
        returned = returned[0]
    return returned if isinstance(returned, Tensor) and returned.is_floating_point() else None


def are_probabilities(values: Tensor) -> bool:
    between = bool(((values >= 0) & (values <= 1)).all())
    sums = values.sum(dim=-1)
    return between and (values.shape[-1] == 1 or sums.allclose(torch.ones_like(sums), atol=0.01))


def as_logits(values: Tensor, probabilities: bool) -> Tensor:
    """A single value is the second class's."""
    if values.shape[-1] == 1:
        first = 1 - values if probabilities else torch.zeros_like(values)
        values = torch.cat([first, values], dim=-1)
    return values.clamp(min=SMALLEST_PROBABILITY).log() if probabilities else values
