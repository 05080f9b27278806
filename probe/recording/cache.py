"""States for any inputs: from `states.h5` where it has them, and from the network where not."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from probe.errors import log
from probe.models.recurrent.network import Network, chunks
from probe.recording.capture import capture, labelled
from probe.recording.store import DamagedStates, read_states
from probe.recording.trace import Trace
from probe.tasks.base import Example, Task

Keep = Callable[[str], bool]


def traced(
    network: Network, task: Task, examples: Sequence[Example], keep: Keep, forced: bool = False
) -> Trace:
    return labelled(Trace.joined(_captured(network, examples, keep, forced)), task, examples)


def cached_states(
    path: Path,
    weights_sha256: str,
    network: Network,
    task: Task,
    examples: Sequence[Example],
    keep: Keep,
) -> Trace:
    found: dict[int, int] = {}
    traces = []
    try:
        if path.exists():
            with read_states(path) as stored:
                if stored.weights_sha256 != weights_sha256:
                    raise DamagedStates(f"{path} was recorded from other weights than the run's.")
                place = {tokens: index for index, tokens in enumerate(stored.inputs())}
                places = (place.get(example.input + network.closing) for example in examples)
                found = {index: at for index, at in enumerate(places) if at is not None}
                if found:
                    traces.append(stored.read(list(found.values()), lambda n: _wanted(n, keep)))
    except DamagedStates as error:
        log.warning(f"{error} It is ignored; `probe record` replaces it.")
        found = {}
    missing = [index for index in range(len(examples)) if index not in found]
    if not missing:
        return labelled(traces[0], task, examples)
    traces += _captured(network, [examples[index] for index in missing], keep)
    order = np.argsort([*found, *missing]).tolist() if found else None
    return labelled(Trace.joined(traces, order), task, examples)


def _captured(
    network: Network, examples: Sequence[Example], keep: Keep, forced: bool = False
) -> list[Trace]:
    batches = (capture(network, chunk, forced) for chunk in chunks(examples))
    return [Trace({name: each[name] for name in each if _wanted(name, keep)}) for each in batches]


def _wanted(name: str, keep: Keep) -> bool:
    """Labels are left out: the same input may have been stored with other columns."""
    if "/variables/" in name or name in ("examples/split", "examples/target"):
        return False
    return "/layer" not in name or keep(name)
