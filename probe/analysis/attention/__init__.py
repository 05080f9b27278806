"""Where does the network's attention go?"""

from probe.analysis.attention import measure, summary, views, wording
from probe.analysis.attention.heads import head_sites
from probe.analysis.tools.base import Analysis, finite_weights
from probe.runs.run import Run


def attention(run: Run) -> str | None:
    if head_sites(run.network):
        return None
    return (
        "it has no attention of a decoder to its input; `probe analyze attribution` shows what its "
        "output rests on. If a decoder of your own has, name the submodule that gives the weights: "
        '`sites={NAME: "attention"}` (--site NAME=attention)'
    )


ANALYSIS = Analysis(
    options=measure.AttentionOptions,
    needs=(attention, finite_weights),
    measure=measure.measure,
    summary=summary.summary,
    columns={
        "antecedent_weight": "On the antecedent",
        "non_reflexive_weight": "On a non-antecedent",
        "withheld_accuracy": "Withheld reflexives right",
        "causal.withheld_antecedent_masked": "Antecedent masked",
        "causal.other_object_forced_to_subject": "Follows forcing",
        "peak_weight": "Largest weight",
        "score.untouched": "Score",
        "score.all_evened": "With even attention",
    },
    terms={
        "On the antecedent": "its share of attention as a withheld reflexive's argument is written",
        "On a non-antecedent": "the subject's share of attention where the object is another name",
        "Antecedent masked": "how often the antecedent is still written when it gets no attention",
        "Follows forcing": "how often the subject replaces another object when forced into view",
        "Largest weight": "the most attention that one word gets at a step, on average",
        "Score": "accuracy or, for a language model, surprisal in bits a token",
        "With even attention": "that score when every head attends to all words alike",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    across=views.across,
    method=wording.method,
)
