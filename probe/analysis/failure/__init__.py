"""Which strategy explains the network's answers?"""

from probe.analysis.failure import measure, views
from probe.analysis.tools.base import Analysis, a_classifier, finite_weights, fresh_inputs

ANALYSIS = Analysis(
    options=measure.FailureOptions,
    needs=(a_classifier, fresh_inputs, finite_weights),
    measure=measure.measure,
    summary=measure.summary,
    columns={
        "strategy": "Strategy",
        "suffix_length": "Suffix",
        "fit": "Fit",
        "accuracy": "Unseen accuracy",
    },
    finding=views.finding,
    headline=views.headline,
    parts=views.parts,
    across=views.across,
    method=views.method,
)
