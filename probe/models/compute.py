"""Where and how torch computes."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache

import torch
from threadpoolctl import ThreadpoolController

from probe.errors import ProbeError

_limits_in_force: list[int] = []
_drawing = threading.RLock()  # torch's modules all draw their weights from one generator


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise ProbeError(f"Unknown device {name!r}. Choose cpu, cuda or cuda:N.")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ProbeError(
            f"There is no device {name!r}: PyTorch finds {torch.cuda.device_count()} CUDA GPUs "
            "here. Use --device cpu."
        )
    return device


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw from this seed, and leave the caller's random state as it was."""
    with _drawing, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def computing(threads: int = 1) -> Iterator[None]:
    """Fix the thread count, on which rounding depends, and treat denormal numbers as zero.

    Weight decay drives unused weights into the denormal range, where CPUs are many times slower.
    """
    threads_before = torch.get_num_threads()
    flushed_before = bool(torch.tensor(1e-30) * 1e-10 == 0)
    # Searching the loaded libraries is slow, and can deadlock with a thread that loads another.
    limited = _limits_in_force[-1:] == [threads]
    _limits_in_force.append(threads)
    try:
        with nullcontext() if limited else _thread_pools(len(sys.modules)).limit(limits=threads):
            torch.set_num_threads(threads)
            torch.set_flush_denormal(True)
            yield
    finally:
        _limits_in_force.pop()
        torch.set_num_threads(threads_before)
        torch.set_flush_denormal(flushed_before)


@lru_cache(maxsize=1)
def _thread_pools(modules_imported: int) -> ThreadpoolController:
    """The libraries are searched again only after an import, which may have loaded another."""
    return ThreadpoolController()
