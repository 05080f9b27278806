"""Runs that differ only in their seed, and names that tell runs and groups apart."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from probe.errors import ProbeError, unknown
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


def grouped(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """By label. A second copy of a network is left out: it would narrow intervals falsely."""
    groups: dict[str, dict[tuple[int, str], Run]] = defaultdict(dict)
    for run in runs:
        groups[digest(condition_of(run))].setdefault((run.seed, run.manifest.weights_sha256), run)
    members = [list(group.values()) for group in groups.values()]
    labelled: dict[str, list[Run]] = {}
    for group in members:
        run, own = group[0], condition_of(group[0])
        rivals = [condition_of(other[0]) for other in members if other[0].label == run.label]
        said = {*IN_LABEL, *run.manifest.recipe}
        if isinstance(run.manifest.task, StoredTask):  # its label need not give its `complexity`
            said -= run.manifest.task.identity().keys()
        unusual = _unusual(run)
        differing = [
            f"{name}={value}"
            for name, value in own.items()
            if name not in said
            and any(rival.get(name) != value for rival in rivals)
            and (name in unusual or name in ALWAYS_TOLD)
        ]
        if epochs_differ(runs) and run.epoch is not None:
            differing.append(f"epoch={run.epoch}")
        label = " ".join([run.label, *differing])
        labelled[f"{label} ({len(labelled) + 1})" if label in labelled else label] = group
    return labelled


def _unusual(run: Run) -> dict[str, Any]:
    """The settings that are off their defaults. A user's task may have fields with no flag."""
    task = run.manifest.task
    of_task = task.identity() if isinstance(task, StoredTask) else task.differences()
    return of_task | run.manifest.model.differences()


def contrasts(runs: Sequence[Run], setting: str) -> list[tuple[str, str]]:
    """Pairs of groups that differ in `setting` alone, each against the first of its kind."""
    groups = grouped(runs)
    conditions = {label: condition_of(group[0]) for label, group in groups.items()}
    baselines: dict[str, str] = {}
    pairs = []
    for label, condition in conditions.items():
        # A recipe's name brings its settings along; only overrides are further differences.
        manifest = groups[label][0].manifest
        implied = manifest.recipe.keys() - manifest.overrides.keys() if setting == "recipe" else ()
        varied = {setting, f"{setting}_code", *implied}
        rest = digest({k: v for k, v in condition.items() if k not in varied})
        if baselines.setdefault(rest, label) != label:
            pairs.append((baselines[rest], label))
    return pairs


def check_comparable(runs: Sequence[Run], setting: str) -> None:
    conditions = [condition_of(run) for run in runs]
    known = dict.fromkeys(name for condition in conditions for name in condition)
    if setting not in known:
        raise unknown("setting", setting, known)
    if not contrasts(runs, setting):
        varied = [name for name in known if len({str(each.get(name)) for each in conditions}) > 1]
        raise ProbeError(
            f"No two of these runs differ in {setting} alone. They differ in: "
            f"{', '.join(varied) or 'nothing but the seed'}."
        )
