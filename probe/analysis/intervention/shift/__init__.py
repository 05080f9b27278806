"""Give a variable another value, and see whether the answer follows."""

from probe.analysis.intervention.method import Method
from probe.analysis.intervention.shift import measure, views, wording

METHOD = Method(
    measure=measure.measure,
    summary=measure.summary,
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    description=wording.description,
)
