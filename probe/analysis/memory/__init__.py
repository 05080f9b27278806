"""Does the network count, or keep a stack?"""

from probe.analysis.fsa import a_grammar, an_answer_at_each_step
from probe.analysis.memory import measure, views, wording
from probe.analysis.tools.base import Analysis, finite_weights
from probe.runs.run import Run


def a_way_to_end(run: Run) -> str | None:
    if run.network.output == "next-token" and run.network.end_token is None:
        return "it is a language model with no end token, so it cannot say that a string is whole"
    return None


ANALYSIS = Analysis(
    options=measure.MemoryOptions,
    needs=(an_answer_at_each_step, a_grammar, a_way_to_end, finite_weights),
    measure=measure.measure,
    summary=measure.summary,
    columns={
        "kind": "Kind",
        "states": "States",
        "fidelity": "Fidelity",
        "matches_task": "Matches task",
        "follows_to_depth": "Follows to depth",
        "fails_at_depth": "First differs at depth",
        "count.used": "Count is used",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    across=views.across,
    method=wording.method,
)
