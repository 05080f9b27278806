"""A recurrent network, on a GPU.

A step is hundreds of tiny kernels, and launching them from Python takes far longer than running
them. So the step is recorded as a CUDA graph, once for each shape of batch, and then replayed.
Each thread has a stream of its own, on which its run shares the GPU with the others.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from probe.models.recurrent import cells
from probe.models.recurrent.cells import Gate, Parts
from probe.models.recurrent.network import Network
from probe.training.descent import Lesson
from probe.training.fast.deferred import Deferred, swapped
from probe.training.recipes import Recipe

MOST_GRAPHS = 256
Shapes = tuple[tuple[int, ...], ...]

_making_or_freeing_a_graph = threading.Lock()
_thread = threading.local()


class Recorded(NamedTuple):
    graph: torch.cuda.CUDAGraph
    lesson: Tensor
    """Where the graph reads its lesson from, as one row."""
    loss: Tensor


class Replayed(Deferred):
    def __init__(self, network: Network, optimizer: Optimizer, recipe: Recipe) -> None:
        super().__init__(network, optimizer, recipe)
        self.seen: set[Shapes] = set()
        self.recorded: dict[Shapes, Recorded] = {}
        self.memory = torch.cuda.graph_pool_handle()

    def losses(self, lessons: Iterable[Lesson]) -> Iterator[float]:
        """All the lessons go to the GPU at once, and all the losses come back at once."""
        numbered, device = list(map(self.numbered, lessons)), self.model.device
        shapes = [tuple(array.shape for array in lesson) for lesson in numbered]
        joined = np.concatenate([array.ravel() for lesson in numbered for array in lesson])
        stream = _own_stream(device)
        stream.wait_stream(torch.cuda.current_stream(device))
        # Autograd's own thread is shared, so one run's backward pass would wait for another's.
        with torch.cuda.stream(stream), torch.autograd.set_multithreading_enabled(False):
            rows = torch.from_numpy(joined).to(device).split([sum(_sizes(s)) for s in shapes])
            return iter(torch.stack(list(map(self._take, rows, shapes))).tolist())

    def close(self) -> None:
        with _making_or_freeing_a_graph:
            self.recorded.clear()

    def _take(self, row: Tensor, shapes: Shapes) -> Tensor:
        if shapes not in self.recorded:
            # The first of each shape runs as usual, to set up the libraries and the optimiser.
            if shapes not in self.seen or len(self.recorded) == MOST_GRAPHS:
                self.seen.add(shapes)
                return self._fused_step(row, shapes)
            self.recorded[shapes] = self._record(row.clone(), shapes)
        graph, lesson, loss = self.recorded[shapes]
        lesson.copy_(row)
        graph.replay()
        return loss.clone()

    def _record(self, lesson: Tensor, shapes: Shapes) -> Recorded:
        # `torch.cuda.graph` would wait for the whole device, and so for every other run.
        (settings,) = self.optimizer.param_groups
        with _making_or_freeing_a_graph:
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin(self.memory, capture_error_mode="thread_local")
            settings["capturable"] = True
            try:
                return Recorded(graph, lesson, self._fused_step(lesson, shapes))
            finally:
                settings["capturable"] = False
                graph.capture_end()

    def _fused_step(self, row: Tensor, shapes: Shapes) -> Tensor:
        cell = self.model.encoder.cell
        fused = replace(cell, step=FUSED.get(cell.step, cell.step))
        with swapped(self.model, "cell", lambda layers: fused):
            return self.step(*map(Tensor.view, row.split(_sizes(shapes)), shapes))


def _own_stream(device: torch.device) -> torch.cuda.Stream:
    streams = vars(_thread)
    if str(device) not in streams:
        streams[str(device)] = torch.cuda.Stream(device)
    return streams[str(device)]


def _sizes(shapes: Shapes) -> list[int]:
    return [math.prod(shape) for shape in shapes]


# The kernels behind `nn.GRUCell` and `nn.LSTMCell`: one where the equations take about ten.


def _gru(from_input: Tensor, from_hidden: Tensor, previous: Parts, gate: Gate) -> Parts:
    hidden, _ = torch.ops.aten._thnn_fused_gru_cell(from_input, from_hidden, previous["hidden"])
    return {"hidden": hidden}


def _lstm(from_input: Tensor, from_hidden: Tensor, previous: Parts, gate: Gate) -> Parts:
    hidden, cell, _ = torch.ops.aten._thnn_fused_lstm_cell(
        from_input, from_hidden, previous["cell"]
    )
    return {"hidden": hidden, "cell": cell}


FUSED: dict[object, Callable[..., Parts]] = {cells.gru_step: _gru, cells.lstm_step: _lstm}
