"""Which strategy explains a classifier's answers, and what mistakes does a decoder make?"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from probe.analysis.failure import findings, measure, mistake_views, mistakes, views
from probe.analysis.failure.measure import Failure, FailureOptions
from probe.analysis.failure.mistakes import Mistakes
from probe.analysis.failure.rungs import ENOUGH, SIGNIFICANT
from probe.analysis.tools.base import Analysis, answers_its_task, finite_weights, fresh_inputs
from probe.results.parts import Part
from probe.runs.run import Run

Found = Failure | Mistakes
Kind = TypeVar("Kind", bound=Found)


def _unseen_inputs(run: Run) -> str | None:
    """An encoder-decoder's come from its data."""
    return None if run.network.output == "sequence" else fresh_inputs(run)


def _measure(run: Run, options: FailureOptions) -> Found:
    if run.network.output == "sequence":
        return mistakes.measure(run, options)
    return measure.measure(run, options)


def _summary(found: Found) -> dict[str, Any]:
    return mistakes.summary(found) if isinstance(found, Mistakes) else measure.summary(found)


def _finding(found: Found) -> str:
    return mistake_views.finding(found) if isinstance(found, Mistakes) else findings.finding(found)


def _headline(runs: Sequence[Found]) -> str:
    if decoders := _only(Mistakes, runs):
        return mistake_views.headline(decoders)
    return findings.headline(_only(Failure, runs))


def _parts(found: Found) -> list[Part]:
    return mistake_views.parts(found) if isinstance(found, Mistakes) else views.parts(found)


def _across(groups: Mapping[str, Sequence[Found]]) -> list[Part]:
    parts = []
    if classifiers := _groups_of(Failure, groups):
        parts += views.across(classifiers)
    if decoders := _groups_of(Mistakes, groups):
        parts += mistake_views.across(decoders)
    return parts


def _groups_of(kind: type[Kind], groups: Mapping[str, Sequence[Found]]) -> dict[str, list[Kind]]:
    return {label: own for label, runs in groups.items() if (own := _only(kind, runs))}


def _only(kind: type[Kind], runs: Sequence[Found]) -> list[Kind]:
    return [found for found in runs if isinstance(found, kind)]


def _method(options: FailureOptions) -> str:
    return (
        f"For a classifier, up to {options.count} inputs that were not in training were drawn at "
        f"the top trained complexity and the next (seed {options.seed}). Explanations of its "
        "answers were fitted on about a third of them and scored on the rest: one constant; the "
        "true answer; the length; the last or first j content words; the words in any order; and "
        f"merged classes. An explanation had to fit {ENOUGH:.0%} of the answers (merged classes: "
        f"κ = {ENOUGH} at both complexities, and no dependence on the true class within a group, "
        "by χ²). A shortcut also had to fit where the task's own answers do not follow it. Rivals "
        "were compared by a sign test on the inputs that only one of them fitted (one-sided, "
        f"p < {SIGNIFICANT}), and of two nested ones the narrower was kept unless it lost. For an "
        f"encoder-decoder, its outputs for up to {options.count} inputs of each set that were not "
        "in training were compared with their targets."
    )


ANALYSIS = Analysis(
    options=FailureOptions,
    needs=(answers_its_task, _unseen_inputs, finite_weights),
    measure=_measure,
    summary=_summary,
    columns={
        "strategy": "Strategy",
        "suffix_length": "Suffix",
        "prefix_length": "Prefix",
        "fit": "Fit",
        "commonest_mistake": "Commonest mistake",
        "accuracy": "Unseen accuracy",
    },
    finding=_finding,
    headline=_headline,
    parts=_parts,
    across=_across,
    method=_method,
)
