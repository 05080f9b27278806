"""What a user's task and cell computed when their run was made, to hold later code to it.

An edit to their file is only warned of, as most change neither.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from probe.blame import blamed_on
from probe.errors import ProbeError
from probe.tasks.base import Splits, Task
from probe.tasks.trial import disputed
from probe.usercode import Code

if TYPE_CHECKING:
    from probe.models.interface import Model

EXAMPLES, CLASSES = 8, 4
SHARE_TO_AGREE = 0.75
"""An edit moves most logits. Rounding can move those of an input near a tipping point."""
REMEDY = "Give the code, and any values that it reads, as they were; or make a new run."


@dataclass(frozen=True)
class Fingerprint:
    logits: list[float] = field(default_factory=list)
    """A few, from a user's cell or family."""
    disputed: int | None = None
    """How many of a sample of its targets a user's task disagreed with."""

    @classmethod
    def of(cls, model: Model, task: Task, splits: Splits, code: Mapping[str, Code]) -> Self:
        return cls(
            logits=_few_logits(model, splits) if "cell" in code else [],
            disputed=len(disputed(task, splits)) if "task" in code else None,
        )

    def check_model(self, model: Model, splits: Splits, run: str) -> None:
        with blamed_on(f"The cell of {run}"):
            logits = _few_logits(model, splits)
        is_coarse = any(weight.element_size() < 4 for weight in model.module.parameters())
        tolerance = 0.1 if is_coarse else 0.01  # another device rounds otherwise
        agree = np.isclose(logits, self.logits, rtol=tolerance, atol=tolerance)
        if agree.mean() < SHARE_TO_AGREE:
            raise ProbeError(
                f"{computes_otherwise(run)} If the code is the same, the model keeps something "
                "outside its state_dict: make that a buffer."
            )

    def check_task(self, task: Task, splits: Splits, run: str) -> None:
        if self.disputed is None:
            return
        with blamed_on(f"{type(task).__name__}.answer"):
            wrong = disputed(task, splits)
        if len(wrong) > self.disputed:
            raise ProbeError(
                f"With the code that was given, the task of {run} is another than when the run was "
                f"made: it answers {task.answer(wrong[0].input)} to “{wrong[0].text}”, whose "
                f"target is {wrong[0].target}. {REMEDY}"
            )


def computes_otherwise(run: str) -> str:
    return (
        f"With the code that was given, the model of {run} computes something other than when the "
        f"run was made. {REMEDY}"
    )


def _few_logits(model: Model, splits: Splits) -> list[float]:
    train = splits["train"]
    examples = train[:: 1 + len(train) // EXAMPLES]
    last = (model.logits([example])[0, -1, :CLASSES].detach() for example in examples)
    return [logit for logits in last for logit in logits.nan_to_num().tolist()]
