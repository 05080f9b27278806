"""What an unfinished run leaves in its folder, and going on from there."""

import json
from pathlib import Path
from typing import Any

import torch

from probe.errors import ProbeError, log
from probe.hashes import digest
from probe.ownership.signatures import is_plan, json_object
from probe.runs.belongings import PLAN, PROGRESS
from probe.runs.contents import LOAD_ERRORS
from probe.runs.staging import CHECKPOINTS, PARTIAL, clear, reserve
from probe.training.loop import Trainer
from probe.training.plan import Plan
from probe.writing import write_whole


def folder_for(plan: Plan, resume: bool) -> Path:
    """Where the user named none: that of an unfinished attempt, or else a new one."""
    plan.splits  # noqa: B018  (a task that fails should leave no folder behind)
    if resume:
        for partial in sorted(CHECKPOINTS.absolute().glob(f"{plan.name}*{PARTIAL}")):
            if _stored_plan(partial).get("key") == plan.key:
                return partial.with_suffix("")
    return reserve(plan.name)


def store_plan(plan: Plan, partial: Path) -> None:
    stored = {"key": plan.key, "command": plan.command} | _own_data(plan)
    write_whole(partial / PLAN, json.dumps(stored))


def trainer_in(partial: Path, plan: Plan, *, force: bool, resume: bool) -> Trainer:
    """From where an earlier attempt stopped if it may go on, and otherwise in a cleared folder."""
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
