"""PyTorch's own attention modules, taken whole.

They leave their fast path if they find their operations watched, and then answer differently.
So they run unwatched, and what they do to tokens is read from their arguments.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from probe.recording.live import marks as mark
from probe.recording.live.flow import Flow
from probe.recording.live.mixing import MASKED, attended

ARGUMENTS: dict[type[nn.Module], tuple[str, str, str, str]] = {
    nn.MultiheadAttention: ("query", "key", "attn_mask", "key_padding_mask"),
    nn.TransformerEncoderLayer: ("src", "src", "src_mask", "src_key_padding_mask"),
    nn.TransformerEncoder: ("src", "src", "mask", "src_key_padding_mask"),
}
"""What each calls its queries, its keys, and its two masks."""


def is_stock_attention(module: nn.Module) -> bool:
    kinds = (kind for kind in ARGUMENTS if isinstance(module, kind))
    layers = module.layers if isinstance(module, nn.TransformerEncoder) else ()
    is_unchanged = any(type(module).forward is kind.forward for kind in kinds)
    return is_unchanged and all(map(is_stock_attention, layers))


def marks_after(
    flow: Flow, module: nn.Module, args: Sequence[Any], keywords: Mapping[str, Any]
) -> Tensor:
    """A mark for each vector that the module has returned."""
    given = inspect.signature(module.forward).bind(*args, **keywords).arguments
    names = next(names for kind, names in ARGUMENTS.items() if isinstance(module, kind))
    query, key, mask, padding = (given.get(name) for name in names)
    assert query is not None and key is not None
    attention = next(m for m in module.modules() if isinstance(m, nn.MultiheadAttention))
    is_turned = query.dim() == 3 and not attention.batch_first
    queries, keys = (
        flow.vectors(each).T if is_turned else flow.vectors(each) for each in (query, key)
    )

    seen = queries.new_ones(queries.shape[-1], keys.shape[-1], dtype=torch.bool)
    if mask is not None and mask.dim() == 3:
        seen = _allowed(mask).unflatten(0, (-1, attention.num_heads)).any(dim=1)
    elif mask is not None:
        seen = _allowed(mask)
    if padding is not None:
        seen = seen & _allowed(padding)[..., None, :]
    marks = attended(flow.tokens, queries, keys, seen, is_mask=True).reshape(queries.shape)
    return mark.further(marks.T if is_turned else marks)


def _allowed(mask: Tensor) -> Tensor:
    return ~mask if mask.dtype == torch.bool else mask > MASKED
