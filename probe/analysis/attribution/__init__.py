"""Which input words does each output rest on?"""

from probe.analysis.attribution import measure, summary, views, wording
from probe.analysis.tools.base import Analysis, finite_weights
from probe.results import references
from probe.runs.run import Run


def an_embedding(run: Run) -> str | None:
    if run.network.sites.where("encoder", "embedding"):
        return None
    return (
        "no nn.Embedding gives a vector for each of its tokens, without padding; name the "
        'submodule that does with `sites={NAME: "embedding"}` (--site NAME=embedding)'
    )


ANALYSIS = Analysis(
    options=measure.AttributionOptions,
    needs=(an_embedding, finite_weights),
    measure=measure.measure,
    summary=summary.summary,
    columns={
        "verdict": "Verdict",
        "convergence_error": "Convergence error",
        "method_agreement": "Gradients agree with substitution",
        "methods.*.attention_agreement": "* agrees with attention",
    },
    terms={
        "localised": "the answer rests mostly on one short stretch of the input",
        "spread": "no short stretch of the input is all that the answer rests on",
        "no word": "replacing any one word made no difference",
        "Convergence error": "how far integrated gradients miss the change that they should sum to",
        "Gradients agree with substitution": "how often the two put the same word first",
    },
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    method=wording.method,
    references=(references.SUNDARARAJAN, references.CAPTUM),
)
