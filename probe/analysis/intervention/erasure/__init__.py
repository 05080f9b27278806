"""Erase a variable so that no linear classifier can read it, and see what the outputs do."""

from probe.analysis.intervention.erasure import measure, views, wording
from probe.analysis.intervention.method import Method
from probe.results import references

METHOD = Method(
    measure=measure.measure,
    summary=measure.summary,
    finding=wording.finding,
    headline=wording.headline,
    parts=views.parts,
    description=wording.description,
    references=(references.LEACE,),
)
