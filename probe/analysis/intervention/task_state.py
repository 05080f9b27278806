"""The variable that any solution has to carry along, which the controls allow for."""

from collections.abc import Sequence

import numpy as np

from probe.models.sites import Side
from probe.recording.capture import spread, variables_of
from probe.recording.trace import Trace
from probe.tasks.base import Example, Task

TASK_STATE = "the task's state"
"""Its key among the variables, since a user's function or column may have taken its name."""


def task_state(
    task: Task, examples: Sequence[Example], trace: Trace, side: Side = "encoder"
) -> dict[str, np.ndarray]:
    """Its value in each row of the examples' trace, if the task has one."""
    if not (name := task.state_variable):
        return {}
    values = [
        task.variables(each.input).get(name) or variables_of(task, each).get(name, [""])
        for each in examples
    ]
    return {TASK_STATE: spread(values, trace, side)}
