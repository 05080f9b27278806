"""Carry the marks through each operation, and note where tokens meet."""

import torch
from torch import Tensor

from probe.recording.live import marks as mark
from probe.recording.live import operations as kinds
from probe.recording.live.marks import Shadows
from probe.recording.live.mixing import MASKED, attended, convolved
from probe.recording.live.operations import Operation
from probe.recording.live.tokens import TokenLedger, look_ahead


class Flow:
    def __init__(self, tokens: TokenLedger) -> None:
        self.tokens, self.shadows = tokens, Shadows()
        self.is_in_model = False
        """Outside it, tokens meet in losses and metrics, which join no sequences."""

    def follow(self, operation: Operation) -> None:
        if operation.changes_nothing:
            return
        found = [m for each in operation.inputs if (m := self.shadows.of(each)) is not None]
        if not found:
            return
        outputs = operation.outputs
        if (marks := self._by_rule(operation)) is not None:
            self.shadows.put(outputs[0], marks)
            return
        blend = mark.blended(torch.stack([each.max().cpu() for each in found]).max())
        for output in filter(Tensor.is_floating_point, outputs):
            self.shadows.put(output, blend)

    def vectors(self, tensor: Tensor) -> Tensor:
        """A mark for each vector along the last axis, as a layer that reads them would have it."""
        return self._met(self._marks(tensor), -1).expand(*tensor.shape[:-1], 1)[..., 0]

    def _by_rule(self, operation: Operation) -> Tensor | None:
        name, first, output = operation.name, operation.inputs[0], operation.outputs[0]
        if name in kinds.UNRELATED:
            return torch.zeros_like(self._marks(output))
        if name in kinds.COPYING:
            return self._marks(first)
        if not output.is_floating_point() and name not in kinds.MOVING:
            return None
        if name in kinds.MOVING:
            return operation.moved(self.shadows)
        marks: Tensor | None = None
        if name in kinds.OVER_UNITS:
            marks = self._over_units(operation)
        elif name in kinds.REDUCING | kinds.SPREADING and len(operation.inputs) == 1:
            marks = self._along_axes(operation)
        elif name in kinds.PRODUCTS:
            marks = self._product(*operation.inputs[:2])
        elif name in kinds.BIASED_PRODUCTS and self.shadows.of(first) is None:
            marks = self._product(*operation.inputs[1:3])
        elif name == "scaled_dot_product_attention":
            marks = self._attention(operation)
        elif name == "conv1d" and first.dim() == 3:
            marks = convolved(self.tokens, self.vectors(first.mT), operation)
        elif kinds.is_elementwise(name):
            marks = self._elementwise(operation)
        return None if marks is None else mark.further(marks)

    def _marks(self, tensor: Tensor) -> Tensor:
        marks = self.shadows.of(tensor)
        return tensor.new_zeros([1] * tensor.dim(), dtype=torch.long) if marks is None else marks

    def _met(self, marks: Tensor, axis: int) -> Tensor:
        """Combine them along an axis. The others' values are what the nearest token takes up."""
        result = mark.nearest(marks, axis)
        if marks.shape[axis] > 1:
            is_other = (mark.number(marks) != mark.number(result)) | ~mark.at_token(marks)
            meets = is_other & (marks > 0) & mark.at_token(result)
            pairs = torch.stack([mark.number(result).expand_as(marks)[meets], marks[meets]], dim=1)
            for own, other in dict.fromkeys(map(tuple, pairs.unique_consecutive(dim=0).tolist())):
                nearness, number = divmod(other, mark.STEP)
                token, met = self.tokens[own], self.tokens[number]
                is_blend = nearness == mark.BLEND
                if self.is_in_model and not is_blend:
                    self.tokens.carry(token, met)
                else:
                    self.tokens.hear(token, met, among_others=is_blend)
        return result

    def _elementwise(self, operation: Operation) -> Tensor:
        name, device = operation.name, operation.outputs[0].device
        operands = [m for each in operation.inputs if (m := self.shadows.of(each)) is not None]
        is_batch_norm = name == "batch_norm" and operation.argument(5, "training")
        if is_batch_norm or name in ("group_norm", "instance_norm"):
            numbers = mark.number(operands[0][mark.at_token(operands[0])]).unique()
            look_ahead(self.tokens[number] for number in numbers.tolist())
        stacked = torch.stack(torch.broadcast_tensors(*(each.to(device) for each in operands)))
        return self._met(stacked, 0)[0]

    def _over_units(self, operation: Operation) -> Tensor | None:
        first, *others = operation.inputs
        normalised = operation.argument(1, "normalized_shape")
        spans_more = isinstance(normalised, list | tuple) and len(normalised) > 1
        if spans_more or any(self.shadows.of(each) is not None for each in others):
            return None
        marks = self._met(self._marks(first), -1)
        return marks if operation.outputs[0].dim() == first.dim() else marks[..., 0]

    def _along_axes(self, operation: Operation) -> Tensor | None:
        first, output = operation.inputs[0], operation.outputs[0]
        after_order = operation.name in ("norm", "linalg_norm", "normalize")
        axes = operation.argument(2 if after_order else 1, "dim", operation.keywords.get("axis"))
        if isinstance(axes, bool) or axes is None or not first.dim():
            return None
        axes = (axes,) if isinstance(axes, int) else tuple(axes)
        marks = mark.pooled(self._marks(first), axes)
        if marks.dim() != output.dim():
            marks = marks.squeeze(axes)
        return marks if marks.dim() == output.dim() else None

    def _product(self, left: Tensor, right: Tensor) -> Tensor | None:
        on_left, on_right = self.shadows.of(left), self.shadows.of(right)
        if on_right is None:
            marks = self._met(self._marks(left), -1)
            return marks if right.dim() > 1 else marks[..., 0]
        if right.dim() == 1:
            return mark.nearest(on_right) if on_left is None else None
        if on_left is None:
            # Weights on a column of units, or else a fixed mixture of steps.
            is_mixture = on_right.shape[-1] == 1 and right.shape[-1] > 1
            marks = mark.pooled(on_right, -2) if is_mixture else self._met(on_right, -2)
            return marks if left.dim() > 1 else marks[..., 0, :]
        if left.dim() == 1:
            return None
        queries = mark.pooled(on_left, -1)[..., 0]
        if on_right.shape[-1] > 1 or on_right.shape[-2] == 1:  # scores, with a key in each column
            return queries[..., None]
        return attended(self.tokens, queries, on_right[..., 0], seen=left != 0)[..., None]

    def _attention(self, operation: Operation) -> Tensor:
        # The values stand where their keys do, and have been through less.
        queries, keys = self.vectors(operation.inputs[0]), self.vectors(operation.inputs[2])
        if queries.dim() > 3:  # heads, of which the keys may have fewer
            keys = mark.pooled(keys, -2)
        mask = operation.argument(3, "attn_mask")
        seen = queries.new_ones(queries.shape[-1], keys.shape[-1], dtype=torch.bool)
        if operation.argument(5, "is_causal"):
            seen = seen.tril()
        if mask is not None:
            seen = seen & (mask if mask.dtype == torch.bool else mask > MASKED)
        return attended(self.tokens, queries, keys, seen, is_mask=True)[..., None]
