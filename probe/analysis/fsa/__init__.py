"""Has the network become a finite-state machine?"""

from probe.analysis.fsa import headline, measure, method, summary, views, wording
from probe.analysis.fsa.options import FsaOptions
from probe.analysis.tools.base import Analysis, a_classifier, finite_weights
from probe.analysis.tools.classifying import as_classifier
from probe.results import references
from probe.runs.run import Run
from probe.tasks.data import MAX_WORDS_IN_GRAMMAR


def an_answer_at_each_step(run: Run) -> str | None:
    return None if run.network.output == "next-token" else a_classifier(run)


def a_grammar(run: Run) -> str | None:
    if run.network.output != "next-token" and as_classifier(run).task.grammar is not None:
        return None
    if len(run.words) <= MAX_WORDS_IN_GRAMMAR:
        is_free = run.network.output == "next-token"
        return None if is_free else "its task does not say in which order words may come"
    return "its inputs have too many different words for a machine to have a move for each"


ANALYSIS = Analysis(
    options=FsaOptions,
    needs=(an_answer_at_each_step, a_grammar, finite_weights),
    measure=measure.measure,
    summary=summary.summary,
    columns={
        "verdict": "Verdict",
        "proved": "Proved",
        "states": "States",
        "matches_task": "Matches task",
        "solves_task": "Solves task",
        "trivial": "Trivial",
        "fidelity": "Fidelity",
        "next_length_agreement": "One move further",
        "witness.length": "Witness length",
    },
    terms=wording.TERMS,
    finding=wording.finding,
    headline=headline.headline,
    brief_headline=headline.brief_headline,
    parts=views.parts,
    across=views.across,
    method=method.method,
    references=(references.AALPY,),
)
