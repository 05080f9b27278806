"""A run's `states.h5`: streaming states into it, and taking from it whichever it has."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from probe.errors import log
from probe.models.interface import Model, chunks
from probe.recording.capture import Keep, capture, labelled
from probe.recording.store import DamagedStates, read_states, write_states
from probe.recording.trace import Trace
from probe.tasks.base import Example, Task


def traced(
    model: Model, task: Task, examples: Sequence[Example], keep: Keep, forced: bool = False
) -> Trace:
    traces = [capture(model, chunk, forced, keep) for chunk in chunks(examples)]
    return labelled(Trace.joined(traces), task, examples)


def record_states(
    path: Path, model: Model, task: Task, examples: Sequence[Example], weights_sha256: str
) -> None:
    # Every batch must carry every column, or the rows of the file would fall out of step.
    blank = {name: "" for example in examples for name in example.columns}
    with write_states(path, weights_sha256) as writer:
        for chunk in chunks(examples):
            filled = [replace(example, columns={**blank, **example.columns}) for example in chunk]
            writer.append(labelled(capture(model, chunk), task, filled))


def cached_states(
    path: Path,
    weights_sha256: str,
    model: Model,
    task: Task,
    examples: Sequence[Example],
    keep: Keep,
) -> Trace:
    """From the file where it has them, and from the model where not."""
    try:
        found, traces = _stored(path, weights_sha256, model, examples, keep)
    except DamagedStates as error:
        log.warning(f"{error} It is ignored; `probe record` replaces it.")
        found, traces = [], []
    missing = sorted(set(range(len(examples))) - set(found))
    if not missing:
        return labelled(traces[0], task, examples)
    rest = [examples[index] for index in missing]
    traces += [capture(model, chunk, keep=keep) for chunk in chunks(rest)]
    order = np.argsort([*found, *missing]).tolist() if found else None
    return labelled(Trace.joined(traces, order), task, examples)


def _stored(
    path: Path, weights_sha256: str, model: Model, examples: Sequence[Example], keep: Keep
) -> tuple[list[int], list[Trace]]:
    """Which of the examples the file has and, if any, their trace."""

    def wanted(name: str) -> bool:
        # Labels are left out: the same input may have been stored with other columns.
        is_label = "/variables/" in name or name in ("examples/split", "examples/target")
        return keep(name) if name in model.sites else not is_label

    if not path.exists():
        return [], []
    with read_states(path) as stored:
        if stored.weights_sha256 != weights_sha256:
            raise DamagedStates(f"{path} was recorded from other weights than the run's.")
        place = {tokens: index for index, tokens in enumerate(stored.inputs())}
        places = (place.get(example.input + model.closing) for example in examples)
        found = {index: at for index, at in enumerate(places) if at is not None}
        if not found:
            return [], []
        return list(found), [Trace(stored.read(list(found.values()), wanted), model.sites)]
