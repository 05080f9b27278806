"""States for any inputs: from `states.h5` where it has them, and from the network where not."""

from collections.abc import Callable, Sequence
from pathlib import Path

from probe.errors import ProbeError, log
from probe.models.network import Network, chunks
from probe.recording.capture import capture, labelled
from probe.recording.store import DamagedStates, read_states
from probe.recording.trace import Trace
from probe.tasks.base import Example, Task

Keep = Callable[[str], bool]


def traced(
    network: Network, task: Task, examples: Sequence[Example], keep: Keep, forced: bool = False
) -> Trace:
    return labelled(_captured(network, examples, keep, forced), task, examples)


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
    if missing or not found:
        traces.append(_captured(network, [examples[index] for index in missing], keep))
    trace = traces[0]
    if len(traces) > 1:
        position = {index: at for at, index in enumerate([*found, *missing])}
        trace = Trace.joined(traces).selected([position[i] for i in range(len(examples))])
    return labelled(trace, task, examples)


def _captured(
    network: Network, examples: Sequence[Example], keep: Keep, forced: bool = False
) -> Trace:
    if not examples:
        raise ProbeError("There are no inputs to record.")
    batches = (capture(network, chunk, forced) for chunk in chunks(examples))
    return Trace.joined([Trace({n: t[n] for n in t if _wanted(n, keep)}) for t in batches])


def _wanted(name: str, keep: Keep) -> bool:
    """Labels are left out: the same input may have been stored with other columns."""
    if "/variables/" in name or name in ("examples/split", "examples/target"):
        return False
    return "/layer" not in name or keep(name)
