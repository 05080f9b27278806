"""One run of a study, as a worker does it: train, analyse, and return rows."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probe.errors import ProbeError
from probe.runs.run import Run
from probe.sweeps.layout import describe
from probe.sweeps.own import StudyAnalysis
from probe.sweeps.parcel import Parcel, sources_for
from probe.training.plan import Plan

if TYPE_CHECKING:
    from probe.training.hooks import EpochHook


@dataclass(frozen=True)
class RunRows:
    result: dict[str, Any]
    curve: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """The run's folder, from a worker that shares no disk with the client."""


def failed(plan: Plan, error: BaseException) -> RunRows:
    cause = str(error) if isinstance(error, ProbeError) else f"{type(error).__name__}: {error}"
    return RunRows(_identity(plan) | {"status": "failed", "error": " ".join(cause.split())})


def work(plan: Plan, analyses: Sequence[StudyAnalysis], runs: Path) -> RunRows:
    return trained(plan, runs) or analysed(plan, analyses, runs)


def trained(plan: Plan, runs: Path, hooks: Sequence["EpochHook"] = ()) -> RunRows | None:
    """Train the run into `runs`, and give its rows only if that fails."""
    from probe.training.train import train

    try:
        # A copy of the plan, whose data goes when the run ends.
        train(replace(plan), runs / plan.key, resume=True, hooks=hooks)
    except Exception as error:  # whatever went wrong with this run, the others go on
        return failed(plan, error)
    return None


def analysed(plan: Plan, analyses: Sequence[StudyAnalysis], runs: Path) -> RunRows:
    try:
        return _rows(plan, analyses, Run(runs / plan.key, supplied=plan.supplied))
    except Exception as error:
        return failed(plan, error)


def parcels(plans: Sequence[Plan], analyses: Sequence[StudyAnalysis]) -> Iterator[Parcel]:
    """For each plan in turn, what a worker in another process needs."""
    code = {each for plan in plans for each in plan.code.values()}
    sources = sources_for(code | {analysis.code for analysis in analyses if analysis.code})
    return (Parcel.of((plan, analyses), sources) for plan in plans)


def work_on(parcel: Parcel, runs: Path) -> RunRows:
    plan, analyses = parcel.opened()
    return work(plan, analyses, runs)


def work_remotely(parcel: Parcel) -> RunRows:
    plan, analyses = parcel.opened()
    with tempfile.TemporaryDirectory() as scratch:
        rows = work(plan, analyses, Path(scratch))
        folder = Path(scratch) / plan.key
        files = (path for path in folder.rglob("*") if path.is_file())
        return replace(
            rows, files={p.relative_to(folder).as_posix(): p.read_bytes() for p in files}
        )


def _rows(plan: Plan, analyses: Sequence[StudyAnalysis], run: Run) -> RunRows:
    manifest = run.manifest
    result = _identity(plan) | {
        "status": "ok",
        "analyses": " ".join(each.stamp for each in analyses),
    }
    result |= {f"accuracy_{split}": share for split, share in manifest.accuracy.items()}
    result |= {"epochs_run": manifest.training["epochs"]}
    result |= {name: manifest.training[name] for name in ("steps", "complexity_seen", "device")}
    _add(result, manifest.scores | run.task.facts(), f"the task {run.task.name}")
    for analysis in analyses:
        for name, value in analysis.figures(run).items():
            column = f"{analysis.name}_{name.replace('.', '_')}"
            _add(result, {column: value}, f"the analysis {analysis.name}")
    curve = run.history.drop(columns="seconds").round(4).assign(key=plan.key)
    return RunRows(result, curve.to_dict("records"))


def _add(result: dict[str, Any], figures: dict[str, Any], source: str) -> None:
    if taken := result.keys() & figures.keys():
        raise ProbeError(
            f"results.csv has a column {min(taken)} already. Rename that figure of {source}."
        )
    result |= figures


def _identity(plan: Plan) -> dict[str, Any]:
    return {"key": plan.key, "overrides": describe(plan.overrides)} | plan.settings
