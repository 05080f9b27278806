"""What happens alongside the trainer after each epoch. None of it changes the training."""

import time
from collections.abc import Callable
from pathlib import Path

from probe.runs.contents import write_tensors
from probe.runs.save import save_snapshot
from probe.training.loop import Trainer

EpochHook = Callable[[Trainer], None]

SECONDS_BETWEEN_SAVES = 2.0


def recording_every(epochs: int, folder: Path) -> EpochHook:
    def record(trainer: Trainer) -> None:
        if (epoch := len(trainer.history)) % epochs == 0:
            plan = trainer.plan
            save_snapshot(folder / "epochs" / str(epoch), trainer.network, plan.task, plan.splits)

    return record


def saving_progress(path: Path) -> EpochHook:
    """Save what `--resume` needs: after the first epoch, and then not so often that it slows."""
    due = time.monotonic()

    def save(trainer: Trainer) -> None:
        nonlocal due
        if time.monotonic() >= due:
            write_tensors(path, trainer.state())
            due = time.monotonic() + SECONDS_BETWEEN_SAVES

    return save
