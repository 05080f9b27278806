"""Holding a user's model to the interface."""

from __future__ import annotations

import os
from typing import Any

from probe.errors import ProbeError
from probe.formats.sheet import Source
from probe.models.designs import is_built_in
from probe.plugins import registered
from probe.runs.find import find_run
from probe.runs.run import Run
from probe.tasks import Task
from probe.tasks.naming import as_task
from probe.training.plan import Plan
from probe.usercode import names_code


def check(
    subject: Any, task: Task | type[Task] | Source | None = None, **settings: Any
) -> list[str]:
    """Test a run, a family or a cell against all that the analyses take for granted.

    One input has one answer; tracing changes no answer; padding and the rest of a batch change
    nothing; stepping equals the forward pass; and an edit to each site has its effect. A
    `ProbeError` names the check that fails.

    Args:
        task, settings: As in `probe.train`, to build a family or a cell. The default task is a
            small one for a classifier.

    Returns:
        The sites that do not reach the answer, at which an edit rightly has no effect.
    """
    from probe.models.checks import check_model, varied, without_effect
    from probe.models.compute import computing
    from probe.training.untrained import untrained

    with computing():
        if _is_run(subject):
            if task is not None or settings:
                raise ProbeError("A run has its task and settings already.")
            run = subject if isinstance(subject, Run) else find_run(subject)
            # In a trained network, saturated units can hide a fault.
            models, examples = [run.network, run.twin], varied(run.splits["train"])
        else:
            described = as_task("tomita-4", examples=200) if task is None else as_task(task)
            plan = Plan.of(described, settings | {"cell": subject})
            models, examples = [untrained(plan)], varied(plan.splits["train"])
        for model in models:
            check_model(model, examples)
        return without_effect(models[0], examples)


def _is_run(subject: object) -> bool:
    if isinstance(subject, str):
        return not (is_built_in(subject) or names_code(subject) or subject in registered())
    return isinstance(subject, Run | os.PathLike)
