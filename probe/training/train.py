"""From a plan to a finished run folder, afresh or from where an earlier attempt stopped."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from probe.errors import ProbeError, log
from probe.hashes import digest
from probe.models.adapter.calling import BadForward
from probe.models.compute import computing, find_device
from probe.ownership.signatures import is_manifest, is_plan, json_object
from probe.runs.belongings import PLAN, PROGRESS
from probe.runs.contents import LOAD_ERRORS
from probe.runs.in_memory import MemoryRun
from probe.runs.manifest import MANIFEST
from probe.runs.run import Run
from probe.runs.save import manifest_of, save_run
from probe.runs.staging import CHECKPOINTS, PARTIAL, clear, reserve, staging
from probe.tasks.trial import leak_warnings
from probe.training.hooks import EpochHook, recording_every, saving_progress
from probe.training.loop import Diverged, Trainer
from probe.training.plan import Plan
from probe.writing import write_whole


def train(
    plan: Plan,
    out: Path | None = None,
    *,
    force: bool = False,
    resume: bool = False,
    hooks: Sequence[EpochHook] = (),
) -> Run:
    find_device(plan.procedure.device)
    folder = out.resolve() if out else _new_or_unfinished(plan, resume)
    if resume and not force and is_manifest(folder / MANIFEST):
        run = Run(folder, supplied=plan.supplied)
        if run.manifest.training.get("key") == plan.key:
            log.info(f"{folder} has already finished.")
            return run
    with staging(folder, force, plan.splits) as partial, computing(plan.procedure.threads):
        trainer = _trainer(plan, partial, force, resume)
        stored = {"key": plan.key, "command": plan.command} | _own_data(plan)
        write_whole(partial / PLAN, json.dumps(stored))
        every = plan.procedure.record_every
        recording = [recording_every(every, partial)] if every else []
        try:
            _run_epochs(trainer, [*recording, saving_progress(partial / PROGRESS), *hooks])
        except Diverged:
            clear(partial)
            raise
        details = _finish(trainer)
        states = plan.procedure.record
        save_run(partial, trainer.network, plan.task, plan.splits, states=states, **details)
    return Run(folder, device=plan.procedure.device, supplied=plan.supplied)


def train_in_memory(plan: Plan) -> Run:
    if plan.procedure.record_every:
        raise ProbeError("`record_every` keeps epochs in the run's folder, so it needs save=True.")
    with computing(plan.procedure.threads):
        trainer = Trainer(plan)
        _run_epochs(trainer)
        details = _finish(trainer)
        manifest = manifest_of(trainer.network, plan.task, plan.splits, **details)
    return MemoryRun(
        plan.name, manifest, trainer.network, plan.splits, trainer.history, plan.supplied
    )


def _run_epochs(trainer: Trainer, hooks: Sequence[EpochHook] = ()) -> None:
    try:
        while not trainer.stopper.stopped:
            trainer.run_epoch()
            for hook in hooks:
                hook(trainer)
    except BadForward as error:  # it did work before training, so the weights are the likely cause
        raise ProbeError(
            f"Training failed in epoch {len(trainer.history) + 1}; if it diverged, lower "
            f"--learning-rate or set --clip. {error}"
        ) from error
    finally:
        trainer.descent.close()


def _own_data(plan: Plan) -> dict[str, str]:
    """A hash of a user's splits, which may differ between processes as the order of a set does."""
    if "task" not in plan.code:
        return {}
    splits = {name: [(e.input, e.target) for e in split] for name, split in plan.splits.items()}
    return {"data": digest(splits)}


def _stored_plan(partial: Path) -> dict[str, Any]:
    """What an earlier attempt was training, if it got far enough to be resumed."""
    resumable = is_plan(partial / PLAN) and (partial / PROGRESS).exists()
    return json_object(partial / PLAN) if resumable else {}


def _new_or_unfinished(plan: Plan, resume: bool) -> Path:
    plan.splits  # noqa: B018  (a task that fails should leave no folder behind)
    return (resume and _unfinished(plan)) or reserve(plan.name)


def _unfinished(plan: Plan) -> Path | None:
    for partial in sorted(CHECKPOINTS.absolute().glob(f"{plan.name}*{PARTIAL}")):
        if _stored_plan(partial).get("key") == plan.key:
            return partial.with_suffix("")
    return None


def _trainer(plan: Plan, partial: Path, force: bool, resume: bool) -> Trainer:
    trainer, earlier = Trainer(plan), _stored_plan(partial)
    same = earlier.get("key") == plan.key
    if earlier and not same and not force:
        raise ProbeError(
            f"{partial} holds an unfinished run with other settings. Go on with it by adding "
            f"--resume to its command ({earlier['command']}), or discard it with --force."
        )
    if resume and same and not _own_data(plan).items() <= earlier.items():
        log.warning(
            f"{type(plan.task).__name__}.build gave other data than when this run began, so it "
            "cannot go on. If the task loops over a set, sort that first."
        )
        resume = False
    if not (resume and same):
        if earlier:
            log.info("Starting over, in place of an unfinished run.")
        clear(partial)
        return trainer
    try:
        trainer.restore(torch.load(partial / PROGRESS, "cpu", weights_only=True))
    except LOAD_ERRORS as error:
        raise ProbeError(f"{partial / PROGRESS} is damaged. Train without --resume.") from error
    log.info(f"Resuming after epoch {len(trainer.history)}.")
    return trainer


def _finish(trainer: Trainer) -> dict[str, Any]:
    """Put the kept weights in the network, and give what its run stores of the training."""
    plan, history, kept_epoch = trainer.plan, trainer.history, trainer.stopper.kept_epoch
    trainer.network.module.load_state_dict(trainer.kept)
    seen = history[kept_epoch - 1]["complexity"]
    top = max(plan.task.complexity_of(each.input) for each in plan.splits["train"])
    warnings = leak_warnings(plan.task, plan.splits)
    if seen < top:
        stopped = history[-1]["complexity"] < top
        event = "Training stopped after" if stopped else "The weights kept are those of"
        warnings.append(
            f"{event} epoch {len(history) if stopped else kept_epoch}, before complexity {top} "
            f"came in: the network has only seen up to complexity {seen}."
        )
    if not plan.splits["dev"]:
        warnings.append("There is no dev set, so stopping watched the training set.")
    procedure = plan.procedure
    return {
        "description": plan.architecture,
        "code": dict(plan.code),
        "seed": procedure.seed,
        "history": history,
        "recipe": {"name": procedure.recipe} | plan.recipe.settings(),
        "overrides": plan.overrides,
        "training": {
            "key": plan.key,
            "epochs": len(history),
            "kept_epoch": kept_epoch,
            "complexity_seen": seen,
            "steps": sum(row["steps"] for row in history),
            "seconds": round(sum(row["seconds"] for row in history), 3),
            **{name: getattr(procedure, name) for name in ("device", "threads", "record_every")},
        },
        "warnings": warnings,
        "command": plan.command,
    }
