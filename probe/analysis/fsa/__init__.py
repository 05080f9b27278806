"""Has the network become a finite-state machine?"""

from probe.analysis.fsa import measure, views, wording
from probe.analysis.fsa.verdict import FsaOptions
from probe.analysis.tools.base import Analysis, a_classifier, finite_weights
from probe.results import references
from probe.runs.run import Run


def a_grammar(run: Run) -> str | None:
    if run.task.grammar is None:
        return "its inputs have too many different words for a machine to have a move for each"
    return None


ANALYSIS = Analysis(
    options=FsaOptions,
    needs=(a_classifier, a_grammar, finite_weights),
    measure=measure.measure,
    summary=measure.summary,
    columns={
        "verdict": "Verdict",
        "states": "States",
        "matches_task": "Matches task",
        "solves_task": "Solves task",
        "trivial": "Trivial",
        "fidelity": "Fidelity",
        "next_length_agreement": "One move further",
        "witness.length": "Witness length",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    across=views.across,
    method=wording.method,
    references=(references.AALPY,),
)
