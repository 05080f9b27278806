"""Score a network and write it out as a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from probe.models.recurrent.network import Network
from probe.recording.record import bounded_sample, record
from probe.runs.contents import STATES, write_history, write_splits, write_weights
from probe.runs.manifest import Manifest
from probe.tasks.base import Splits, Task


def save_snapshot(
    folder: Path, network: Network, task: Task, splits: Splits, states: bool = True
) -> str:
    """Write the weights and, on a bounded sample, the states. Returns the weights' SHA-256."""
    sha256 = write_weights(folder, network.module.state_dict())
    if states:
        named = {name: [replace(e, split=name) for e in split] for name, split in splits.items()}
        record(folder / STATES, network, task, bounded_sample(named), sha256)
    return sha256


def save_run(
    folder: Path,
    network: Network,
    task: Task,
    splits: Splits,
    *,
    seed: int = 0,
    history: Sequence[Mapping[str, float]] = (),
    states: bool = True,
    **details: Any,
) -> None:
    """`details` are further fields of the manifest, which is written last."""
    inputs = [example.input for split in splits.values() for example in split]
    outputs = dict(zip(inputs, network.outputs(inputs), strict=True))
    counts = {
        name: [sum(outputs[each.input] == each.target for each in split), len(split)]
        for name, split in splits.items()
        if split
    }
    write_splits(folder, splits)
    history_sha256 = write_history(folder, history)
    sha256 = save_snapshot(folder, network, task, splits, states)
    Manifest(
        task,
        network.architecture,
        network.vocabulary,
        seed,
        list(splits),
        accuracy={name: right / size for name, (right, size) in counts.items()},
        counts=counts,
        scores=task.scores(splits, outputs, history),
        weights_sha256=sha256,
        history_sha256=history_sha256,
        **details,
    ).write(folder)
