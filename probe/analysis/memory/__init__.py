"""Does the network count, or keep a stack?"""

from probe.analysis.fsa import a_grammar, an_answer_at_each_step
from probe.analysis.memory import measure, summary, views, wording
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
    summary=summary.summary,
    columns={
        "kind": "Kind",
        "states": "States",
        "fidelity": "Fidelity",
        "matches_task": "Matches task",
        "follows_to_depth": "Follows to depth",
        "fails_at_depth": "First differs at depth",
        "count.used": "Count is used",
    },
    terms={
        "counter": "it answers as a machine with a counter, up to the depth that it follows to",
        "stack": "it answers as a machine with a stack, up to the depth that it follows to",
        "finite": "it answers as a machine with no counter or stack",
        "unexplained": "none of the machines that were tried gives its answers",
        "Fidelity": "the share of its answers that the machine gives, at the trained lengths",
        "Follows to depth": "the count or height up to which it mostly agrees with the machine",
        "Count is used": "whether adding one to the count in its state shifts its answers to match",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    across=views.across,
    method=wording.method,
)
