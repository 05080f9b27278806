"""Small batches, on a CPU.

A third of such a step goes on Python and on autograd's bookkeeping. So once a shape of batch
has proved common, the operations that autograd does for it are traced, and then run as a plain
list. They are the same operations, so the result is the same to the last bit.
"""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import torch
from torch import Tensor
from torch.fx import Node
from torch.optim import Optimizer

from probe.errors import log
from probe.models.builtin import Batch
from probe.models.recurrent.network import Network
from probe.training.fast.deferred import FEW_EXAMPLES, Deferred, backpropagate
from probe.training.recipes import Recipe

TRACE_AFTER = 300
"""Tracing takes about as long as it saves in this many steps."""
MOST_TRACES = 64

Program = Callable[..., tuple[Tensor, ...]]
"""From a lesson's parts and the parameters to the loss and the gradients."""

_tracing = threading.Lock()  # torch patches `nn.Module` for the whole process meanwhile


class Traced(Deferred):
    def __init__(self, network: Network, optimizer: Optimizer, recipe: Recipe) -> None:
        super().__init__(network, optimizer, recipe)
        self.parameters = list(network.parameters())
        self.seen: Counter[Hashable] = Counter()
        self.traces: dict[Hashable, Program] = {}
        self.can_trace = True

    def backpropagate(self, batch: Batch, forced: Tensor | None) -> Tensor:
        lesson = batch if forced is None else (*batch, forced)
        # All that decides which operations are done; the shortest input says where padding starts.
        shape = (*(part.shape for part in lesson), int(batch.lengths.min()))
        self.seen[shape] += 1
        pays = self.seen[shape] == TRACE_AFTER and len(batch.lengths) <= FEW_EXAMPLES
        if pays and self.can_trace and len(self.traces) < MOST_TRACES:
            try:
                self.traces[shape] = _trace(self._loss_and_gradients, (*lesson, *self.parameters))
            except Exception as error:  # the tracers are not stable interfaces, and only save time
                self.can_trace = False
                cause = str(error).partition("\n")[0]
                log.warning(f"Training goes on more slowly, as PyTorch cannot trace it: {cause}")
        if shape not in self.traces:
            return super().backpropagate(batch, forced)
        self.model.zero_grad()
        # Inference mode is the faster, but what it makes cannot be clipped in place.
        without_autograd = torch.no_grad if self.recipe.clip else torch.inference_mode
        with without_autograd(), torch.jit.optimized_execution(False):
            loss, *gradients = self.traces[shape](*lesson, *self.parameters)
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient
        return loss

    def _loss_and_gradients(self, *given: Tensor) -> tuple[Tensor | None, ...]:
        """The parameters are given only so that a trace takes them as inputs, not as constants."""
        lesson = given[: -len(self.parameters)]
        loss = backpropagate(self.model, Batch(*lesson[:3]), *lesson[3:])
        return loss, *(parameter.grad for parameter in self.parameters)


def _trace(function: Callable[..., object], example: Sequence[Tensor]) -> Program:
    """`make_fx` sees into the backward pass, and TorchScript runs its list without Python.

    `torch.compile` needs a C++ compiler and changes the rounding. `torch.jit.trace` never frees
    what it makes, so a sweep would grow with every run.
    """
    from torch.fx.experimental.proxy_tensor import make_fx  # slow to load

    with _tracing:
        operations = make_fx(lambda *given: function(*given))(*example)
        for node in filter(_changes_nothing, operations.graph.nodes):
            node.replace_all_uses_with(node.args[0])
        operations.recompile()
        with torch.no_grad():  # tracing again also drops whatever is never used
            graph, _ = torch._C._create_graph_by_tracing(
                operations.forward, tuple(example), lambda _: "", True, False
            )
        return torch._C._create_function_from_graph("step", graph)


def _changes_nothing(node: Node) -> bool:
    aten = torch.ops.aten
    times_one = node.target == aten.mul.Scalar and node.args[1] == 1
    return bool(times_one) or node.target == aten.detach.default
