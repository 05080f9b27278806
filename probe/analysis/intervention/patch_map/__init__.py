"""Patch each site at each position from another input, and map where the answer follows."""

from probe.analysis.intervention.method import Method
from probe.analysis.intervention.patch_map import measure, views, wording

METHOD = Method(
    measure=measure.measure,
    summary=measure.summary,
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    description=wording.description,
)
