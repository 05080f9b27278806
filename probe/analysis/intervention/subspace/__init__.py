"""Train a subspace whose swap does what the logic predicts: distributed alignment search."""

from probe.analysis.intervention.method import Method
from probe.analysis.intervention.subspace import measure, views, wording
from probe.results import references

METHOD = Method(
    measure=measure.measure,
    summary=measure.summary,
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    description=wording.description,
    references=(references.ALIGNMENT_SEARCH,),
)
