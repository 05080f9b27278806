"""From a plan to a finished run folder, afresh or from where an earlier attempt stopped."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from probe.errors import ProbeError, log
from probe.models.adapter.calling import BadForward
from probe.models.compute import computing, find_device
from probe.ownership.signatures import is_manifest
from probe.runs.belongings import PROGRESS
from probe.runs.in_memory import MemoryRun
from probe.runs.manifest import MANIFEST
from probe.runs.run import Run
from probe.runs.save import manifest_of, save_run
from probe.runs.staging import clear, staging
from probe.tasks.trial import leak_warnings
from probe.training.hooks import EpochHook, recording_every, saving_progress
from probe.training.loop import Diverged, Trainer
from probe.training.plan import Plan
from probe.training.resuming import folder_for, store_plan, trainer_in


def train(
    plan: Plan,
    out: Path | None = None,
    *,
    force: bool = False,
    resume: bool = False,
    hooks: Sequence[EpochHook] = (),
) -> Run:
    find_device(plan.procedure.device)
    folder = out.resolve() if out else folder_for(plan, resume)
    if resume and not force and is_manifest(folder / MANIFEST):
        run = Run(folder, supplied=plan.supplied)
        if run.manifest.training.get("key") == plan.key:
            log.info(f"{folder} has already finished.")
            return run
    with staging(folder, force, plan.splits) as partial, computing(plan.procedure.threads):
        trainer = trainer_in(partial, plan, force=force, resume=resume)
        store_plan(plan, partial)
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


def _finish(trainer: Trainer) -> dict[str, Any]:
    """Put the kept weights in the network, and give what its run stores of the training."""
    plan, history, kept_epoch = trainer.plan, trainer.history, trainer.stopper.kept_epoch
    trainer.network.module.load_state_dict(trainer.kept)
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
            "complexity_seen": history[kept_epoch - 1]["complexity"],
            "steps": sum(row["steps"] for row in history),
            "seconds": round(sum(row["seconds"] for row in history), 3),
            "device": procedure.device,
            "threads": procedure.threads,
            "record_every": procedure.record_every,
        },
        "warnings": _warnings(trainer),
        "command": plan.command,
    }


def _warnings(trainer: Trainer) -> list[str]:
    plan, history, kept_epoch = trainer.plan, trainer.history, trainer.stopper.kept_epoch
    warnings = leak_warnings(plan.task, plan.splits)
    train = plan.splits["train"]
    seen = history[kept_epoch - 1]["complexity"]
    top = max(plan.task.complexity_of(each.input) for each in train)
    admitted = len(plan.task.admitted(train, kept_epoch - 1))
    if seen < top:
        if history[-1]["complexity"] < top:
            event = f"Training stopped after epoch {len(history)}"
        else:
            event = f"The weights kept are those of epoch {kept_epoch}"
        warnings.append(
            f"{event}, before complexity {top} came in: the network has only seen up to "
            f"complexity {seen}."
        )
    elif admitted < len(train):
        warnings.append(
            f"The weights kept are those of epoch {kept_epoch}, before the curriculum ended: the "
            f"network has only seen {admitted:,} of the {len(train):,} training inputs."
        )
    if not plan.splits["dev"]:
        warnings.append("There is no dev set, so stopping watched the training set.")
    return warnings
