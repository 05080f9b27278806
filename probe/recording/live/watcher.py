"""See every operation and every module's call in this thread, and change none of them."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules import module as hooks
from torch.nn.utils.rnn import PackedSequence
from torch.overrides import TorchFunctionMode

from probe.recording.live.collector import Collector, floats_in
from probe.recording.live.operations import Operation, operation_name
from probe.recording.live.recurrence import KERNELS, Recurrence
from probe.recording.live.stock_attention import is_stock_attention, marks_after


@dataclass
class _Call:
    module: nn.Module
    name: str | None
    """None for a module that is not the model's."""
    meetings: int
    unwatched: ExitStack | None = None
    inner: list[tuple[str, Any]] = field(default_factory=list)
    """What its submodules returned while it ran unwatched."""


class Watcher(TorchFunctionMode):
    """`finished` is called whenever the user's call of the model, or of a part of it, returns."""

    def __init__(self, collector: Collector, finished: Callable[[str], None]) -> None:
        super().__init__()
        self._collector, self._finished = collector, finished
        self._flow, self._submodules = collector.flow, collector.submodules
        self._calls: list[_Call] = []
        self._thread = threading.get_ident()
        self._is_in_operation = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        # Hooks on the model itself would be copied and saved with it, and turn off fast paths.
        before = hooks.register_module_forward_pre_hook(self._entering)
        after = hooks.register_module_forward_hook(self._left, with_kwargs=True, always_call=True)
        try:
            with before, after, self:
                yield
        finally:
            hooks._global_forward_hooks_with_kwargs.pop(after.id, None)  # its handle forgets this
            for call in self._calls:  # an interrupt skips the hooks
                if call.unwatched:
                    call.unwatched.close()

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        random_state = torch.get_rng_state() if operation_name(func) in KERNELS else None
        # Checkpointing runs modules again inside `backward`, and they must not count twice.
        self._is_in_operation = True
        try:
            operation = Operation(func, args, kwargs or {}, func(*args, **kwargs or {}))
        finally:
            self._is_in_operation = False
        if operation.outputs:
            with unwatched():
                self._follow(operation, random_state)
        return operation.returned

    def _follow(self, operation: Operation, random_state: Tensor | None) -> None:
        call = self._calls[-1] if self._calls else None
        if random_state is not None:
            owner = call.name if call else None
            self._collector.recurrence(Recurrence.of(operation), owner, random_state)
            return
        self._collector.lookups.note_order(operation)
        self._flow.follow(operation)
        outside = type(call.module).__name__ if call else "functional.embedding"
        owner = outside if call is None or call.name is None else call.name
        self._collector.lookups.follow(operation, owner)
        self._collector.order.follow(operation)

    @property
    def _is_listening(self) -> bool:
        is_ours = self._is_in_operation or getattr(_state, "is_unwatched", False)
        return threading.get_ident() == self._thread and not is_ours

    def _entering(self, module: nn.Module, args: Sequence[Any]) -> None:
        if not self._is_listening:
            return
        name = self._submodules.names.get(id(module))
        is_watched = not any(call.unwatched for call in self._calls)
        self._calls.append(call := _Call(module, name, self._flow.tokens.meetings))
        if name is not None and not self._flow.is_in_model:
            self._flow.is_in_model = True
            self._collector.spool.calls += 1
            with unwatched():
                self._collector.lookups.given(args, is_part=bool(name))
            self._collector.order.began()
        if is_watched and is_stock_attention(module):
            call.unwatched = ExitStack()
            call.unwatched.enter_context(torch._C.DisableTorchFunction())

    def _left(self, module: nn.Module, args: Sequence[Any], *rest: Any) -> None:
        """After an error, PyTorch gives no keywords and no result."""
        if not (self._is_listening and self._calls and self._calls[-1].module is module):
            return
        call = self._calls.pop()
        if call.unwatched:
            call.unwatched.close()
        keywords, returned = rest if len(rest) == 2 else ({}, None)
        is_outermost = call.name is not None and all(each.name is None for each in self._calls)
        try:
            if returned is not None:
                with unwatched():
                    self._collect(call, args, keywords, returned)
                    if is_outermost and call.name is not None:
                        arguments = [*args, *keywords.values()]
                        self._collector.order.returned(arguments, returned, bool(call.name))
                        self._finished(call.name)
        finally:
            if is_outermost:
                self._flow.is_in_model = False

    def _collect(
        self, call: _Call, args: Sequence[Any], keywords: Mapping[str, Any], returned: Any
    ) -> None:
        is_candidate = call.name in self._submodules.candidates
        own = [(call.name, returned)] if is_candidate and call.name is not None else []
        if outer := next((each for each in self._calls if each.unwatched), None):
            outer.inner += [(name, floats_in(result)[0].clone()) for name, result in own]
            return
        if call.unwatched:
            marks = marks_after(self._flow, call.module, args, keywords)
            self._flow.shadows.put(floats_in(returned)[0], marks[..., None])
            own = [(name, self._marked(inner, marks)) for name, inner in call.inner] + own
        if isinstance(call.module, nn.RNNBase):
            given = next(iter(args), keywords.get("input"))
            if isinstance(given, PackedSequence):
                self._collector.restore_order(given)
        for name, result in own:
            self._collector.returned(name, result, self._flow.tokens.meetings > call.meetings)

    def _marked(self, inner: Tensor, marks: Tensor) -> Tensor:
        """Inside a stock Transformer, every vector stays at its token."""
        if inner.is_nested:
            inner = inner.to_padded_tensor(0, (*marks.shape, inner.size(-1)))
        if inner.shape[:-1] == marks.shape:
            self._flow.shadows.put(inner, marks[..., None])
        return inner


_state = threading.local()


@contextmanager
def unwatched() -> Iterator[None]:
    """For our own work, which no recorder should see and which makes no gradients."""
    was_unwatched, _state.is_unwatched = getattr(_state, "is_unwatched", False), True
    try:
        with torch._C.DisableTorchFunction(), torch.inference_mode():
            yield
    finally:
        _state.is_unwatched = was_unwatched
