"""Does the network use what its states hold?"""

import numpy as np

from probe.analysis.intervention import measure, views
from probe.analysis.tools.base import (
    Analysis,
    a_running_state,
    answers_its_task,
    finite_weights,
    states,
)
from probe.results import references
from probe.runs.run import Run


def a_logic_to_follow(run: Run) -> str | None:
    if run.task.junctions(run.trained_complexities[-1], 1, np.random.default_rng(0)):
        return None
    return "its task cannot say what the answer should become when two inputs are spliced"


ANALYSIS = Analysis(
    options=measure.InterventionOptions,
    needs=(answers_its_task, states, a_running_state, a_logic_to_follow, finite_weights),
    measure=measure.measure,
    summary=measure.summary,
    columns={
        "verdict": "Verdict",
        "variables.*.together.followed": "* changed",
        "variables.*.together.shuffled": "* changed (shuffled)",
        "effects.*.followed": "*",
        "effects.*.random": "* (random)",
    },
    finding=views.finding,
    headline=views.headline,
    parts=views.parts,
    method=views.method,
    references=(references.GEIGER,),
)
