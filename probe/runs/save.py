"""Write a model out as a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from probe.hashes import sha256_of
from probe.models.architecture import Architecture
from probe.models.interface import Model
from probe.recording.cache import record_states
from probe.recording.sample import bounded_sample
from probe.runs.contents import STATES, weights_as_bytes, write_history, write_splits, write_weights
from probe.runs.fingerprint import Fingerprint
from probe.runs.manifest import Manifest
from probe.runs.scoring import scored
from probe.tasks.base import History, Splits, Task
from probe.tasks.own import StoredTask, code_of, is_own
from probe.tasks.splitting import with_split_names
from probe.usercode import Code


def save_snapshot(
    folder: Path, model: Model, task: Task, splits: Splits, states: bool = True
) -> str:
    """Write the weights and, on a bounded sample, the states. Returns the weights' SHA-256."""
    sha256 = write_weights(folder, model.module.state_dict())
    if states:
        sample = bounded_sample(with_split_names(splits))
        record_states(folder / STATES, model, task, sample, sha256)
    return sha256


def save_run(
    folder: Path,
    model: Model,
    task: Task,
    splits: Splits,
    *,
    history: History = (),
    states: bool = True,
    **details: Any,
) -> None:
    """`details` are further fields of the manifest, which is written last."""
    write_splits(folder, splits)
    details["history_sha256"] = write_history(folder, history)
    details["weights_sha256"] = save_snapshot(folder, model, task, splits, states)
    manifest_of(model, task, splits, history=history, **details).write(folder)


def manifest_of(
    model: Model,
    task: Task,
    splits: Splits,
    *,
    seed: int = 0,
    history: History = (),
    weights_sha256: str = "",
    description: Architecture | None = None,
    code: Mapping[str, Code] | None = None,
    **details: Any,
) -> Manifest:
    """`description` is given for a family's member, which is built again from its settings."""
    code = dict(code or {})
    if is_own(task) and "task" not in code:
        code["task"] = Code.defining(code_of(task))
    weights_sha256 = weights_sha256 or sha256_of(weights_as_bytes(model.module.state_dict()))
    counts, scores = scored(model, task, splits, history)
    return Manifest(
        task=StoredTask.of(task) if is_own(task) else task,
        model=description or model.description,
        code=code,
        fingerprint=Fingerprint.of(model, task, splits, code),
        vocabulary=model.vocabulary,
        seed=seed,
        splits=list(splits),
        accuracy={name: right / size for name, (right, size) in counts.items()},
        counts=counts,
        scores=scores,
        weights_sha256=weights_sha256,
        **details,
    )
