"""Whose each label is, when the model may have sorted its batch.

There are three kinds of evidence: the places of the ids, as far as they could be followed; the
rows of the result; and the words in the arguments. Where they leave a doubt, labels are refused.
"""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence
from torch.utils import _pytree as pytree

from probe.errors import log
from probe.recording.live import marks as mark
from probe.recording.live.arguments import batches_in, is_in_order, look_sorted
from probe.recording.live.flow import Flow
from probe.recording.live.lookups import Lookups
from probe.recording.live.operations import Operation
from probe.recording.live.refusals import unknown_order
from probe.recording.live.tokens import Token

Inputs = list[list[Token]]
NOT_RESTORED = (
    "The model returns its rows in another order than it is given them in. The labels are taken "
    "to be in the order in which it was given them."
)
UNSEEN_SORT = (
    "A method of the model read its inputs in order of length. If it sorted them itself, outside "
    "PyTorch, the labels go to the wrong inputs. Call `model(...)`, so that probe can check."
)


class Order:
    def __init__(self, flow: Flow, lookups: Lookups) -> None:
        self._flow, self._lookups = flow, lookups
        self._arguments: Sequence[Any] = ()
        """Those of the latest call, if it was of the whole model and so is known in full."""
        self._result: list[Tensor] = []
        """The marks of what the model returned."""
        self._rearranged: list[Tensor] = []
        """Those of what the user has permuted since."""
        self._permuted: WeakKeyDictionary[Any, list[int]] = WeakKeyDictionary()
        """By its memory, the order of each tensor permuted since the call: `targets[order]`."""
        self._was_in_method = False
        self._warnings: set[str] = set()
        self.is_assumed = False
        """Whether the latest labels were placed on an assumption that could not be checked."""

    def began(self) -> None:
        self._permuted.clear()

    def returned(self, arguments: Sequence[Any], result: Any, is_part: bool) -> None:
        self._was_in_method = self._lookups.methods.are_running
        self._arguments = () if is_part or self._was_in_method else arguments
        leaves = pytree.tree_leaves(result, lambda each: isinstance(each, PackedSequence))
        self._result, self._rearranged = self._marks_of(leaves), []

    def follow(self, operation: Operation) -> None:
        if not operation.permutation:
            return
        if (memory := mark.memory_of(operation.outputs[0])) is not None:
            self._permuted[memory] = operation.permutation
        if not self._flow.is_in_model and (marks := self._marks_of(operation.outputs)):
            if self._lookups.methods.are_running:
                self._result = marks
            else:
                self._rearranged = marks

    def arranged(
        self, inputs: Inputs, labels: dict[str, Any], spelt: Callable[[Token], str]
    ) -> Inputs:
        """The inputs, which come in the order of their places, in that of the labels."""
        self._lookups.forget_places()
        self.is_assumed = False
        orders = self._orders(inputs, self._result)
        returned = inputs if inputs in orders or not orders else orders[0]
        if self._lookups.methods.are_running:  # the loop itself is in a method
            return returned
        is_followed = bool(self._arguments) and self._lookups.were_given(inputs)
        is_as_given = is_followed or self._is_as_given(inputs, spelt)
        is_restored = returned == inputs or inputs in self._orders(inputs, self._rearranged)
        if is_restored and is_as_given is not False:
            if self._was_in_method and look_sorted(inputs):
                self._assume(UNSEEN_SORT)
            return inputs
        if not is_followed and self._is_as_given(returned, spelt):
            return returned  # the model undid a sort that was made outside PyTorch

        # The rows came back in another order than they were given in, so labels may be in either.
        in_doubt = [
            name
            for name, values in labels.items()
            if name != "prediction" and not self._was_sorted_too(values, inputs, returned)
        ]
        if orders and not in_doubt and not self._rearranged:
            return returned
        if not is_as_given or len(in_doubt) < len(labels):
            raise unknown_order()
        self._assume(NOT_RESTORED)
        return inputs

    def _assume(self, warning: str) -> None:
        self.is_assumed = True
        if warning not in self._warnings:
            self._warnings.add(warning)
            log.warning(warning)

    def _was_sorted_too(self, labels: Any, inputs: Inputs, returned: Inputs) -> bool:
        memory = mark.memory_of(labels) if isinstance(labels, Tensor) else None
        order = self._permuted.get(memory, []) if memory is not None else []
        if len(order) != len(inputs):
            return False
        # If they are equal, the sort was made outside PyTorch and there is none to compare with.
        return returned in (inputs, [inputs[index] for index in order])

    def _is_as_given(self, inputs: Inputs, spelt: Callable[[Token], str]) -> bool | None:
        ids = [tuple(str(token.word) for token in sequence) for sequence in inputs]
        words = [tuple(map(spelt, sequence)) for sequence in inputs]
        padding = set(map(str, self._lookups.padding))
        return is_in_order([ids, words], list(batches_in(self._arguments, len(inputs))), padding)

    def _marks_of(self, values: Sequence[Any]) -> list[Tensor]:
        floats = (each for each in values if isinstance(each, Tensor) and each.is_floating_point())
        return [marks for each in floats if (marks := self._flow.shadows.of(each)) is not None]

    def _orders(self, inputs: Inputs, results: Sequence[Tensor]) -> list[Inputs]:
        """The order along each axis of the results that has one slice for each input."""
        by_first = {sequence[0].first: sequence for sequence in inputs}
        orders = []
        for marks in results:
            for axis in (axis for axis, size in enumerate(marks.shape) if size == len(inputs)):
                owners = [self._owner(each) for each in marks.unbind(axis)]
                if len(by_first) == len(inputs) and set(owners) == by_first.keys():
                    orders.append([by_first[owner] for owner in owners if owner])
        return orders

    def _owner(self, marks: Tensor) -> Token | None:
        """The first token of the one input that these marks are from."""
        numbers = torch.unique(mark.number(marks[marks > 0])).tolist()
        tokens = (self._flow.tokens[number] for number in numbers)
        firsts = {token.first for token in tokens if token.is_joined or not token.is_padding}
        return firsts.pop() if len(firsts) == 1 else None
