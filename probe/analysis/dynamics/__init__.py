"""Why does the network drift from its machine?"""

from probe.analysis import fsa
from probe.analysis.dynamics import measure, summary, views, wording
from probe.analysis.dynamics.options import DynamicsOptions
from probe.analysis.tools.base import Analysis

ANALYSIS = Analysis(
    options=DynamicsOptions,
    needs=fsa.ANALYSIS.needs,
    measure=measure.measure,
    summary=summary.summary,
    columns={
        "verdict": "Cause",
        "matches_task": "The task's machine",
        "loops": "Loops",
        "leaking_loops": "Leaking",
        "soonest_leak.rounds": "Soonest leak, in rounds",
        "random.left": "Random inputs that leave",
        "random.half_left_by": "Half by move",
        "cure.part": "A cure lies in",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    across=views.across,
    method=wording.method,
)
