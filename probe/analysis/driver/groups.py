"""Runs that differ only in their seed, and names that tell runs and groups apart."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from probe.hashes import digest
from probe.runs.run import Run
from probe.tasks.own import StoredTask

IN_LABEL = ("task", "cell", "recipe", "branching", "complexity", "experiment", "file")
ALWAYS_TOLD = ("digest", "task_code", "cell_code")


def run_names(runs: Sequence[Run]) -> dict[Run, str]:
    """The folder's name, with as many parents as make it unique, and its epoch if they differ."""
    told = epochs_differ(runs)
    endings = {run: f"-epoch-{run.epoch}" if told and run.epoch is not None else "" for run in runs}
    for depth in range(1, max(len(run.path.parts) for run in runs) + 1):
        names = {run: "/".join(run.path.parts[-depth:]) + endings[run] for run in runs}
        if len(set(map(str.casefold, names.values()))) == len(runs):
            return names
    return {run: f"{run.name}{endings[run]}-{number}" for number, run in enumerate(runs, 1)}


def epochs_differ(runs: Sequence[Run]) -> bool:
    return len({run.epoch for run in runs}) > 1


def condition_of(run: Run) -> dict[str, Any]:
    return run.manifest.condition | ({} if run.epoch is None else {"epoch": run.epoch})


def as_finished(run: Run) -> Run:
    return run if run.epoch is None else Run(run.path, None, run.device, run.supplied)


def grouped(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """By label. A second copy of a network is left out: it would narrow intervals falsely."""
    networks: dict[str, dict[tuple[int, str], Run]] = defaultdict(dict)
    for run in runs:
        identity = run.seed, run.manifest.weights_sha256
        networks[digest(condition_of(run))].setdefault(identity, run)
    groups = [list(each.values()) for each in networks.values()]
    leaders = [group[0] for group in groups]
    labelled: dict[str, list[Run]] = {}
    for group in groups:
        label = _label(group[0], leaders)
        labelled[f"{label} ({len(labelled) + 1})" if label in labelled else label] = group
    return labelled


def copies_among(runs: Sequence[Run]) -> list[Run]:
    kept = {run for group in grouped(runs).values() for run in group}
    return [run for run in runs if run not in kept]


def _label(run: Run, others: Sequence[Run]) -> str:
    """The run's own, with whatever else tells it from others that have the same."""
    rivals = [condition_of(other) for other in others if other.label == run.label]
    said = {*IN_LABEL, *run.manifest.recipe}
    if isinstance(run.manifest.task, StoredTask):  # its label need not give its `complexity`
        said -= run.manifest.task.identity().keys()
    worth_telling = {*_unusual(run), *ALWAYS_TOLD} - said
    differing = [
        f"{name}={value}"
        for name, value in condition_of(run).items()
        if name in worth_telling and any(rival.get(name) != value for rival in rivals)
    ]
    if epochs_differ(others) and run.epoch is not None:
        differing.append(f"epoch={run.epoch}")
    return " ".join([run.label, *differing])


def _unusual(run: Run) -> dict[str, Any]:
    """The settings that are off their defaults. A user's task may have fields with no flag."""
    task = run.manifest.task
    of_task = task.identity() if isinstance(task, StoredTask) else task.differences()
    return of_task | run.manifest.model.differences()
