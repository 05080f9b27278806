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
    terms={
        "loop": "it drifts when one pattern of moves is repeated",
        "general": "it drifts on ordinary inputs",
        "rare": "it drifts only on rare inputs",
        "machine": "where the two differ, the extracted machine is the one that is wrong",
        "none": "no drift was found",
        "Loops": "the round trips in its machine that were repeated",
        "Leaking": "the loops on which it is right at first, and then wrong",
        "Half by move": "the length by which half of the random inputs have led it off",
        "A cure lies in": "the part of the state whose reset removes the errors",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    across=views.across,
    method=wording.method,
)
