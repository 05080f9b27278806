"""Which strategy explains a classifier's answers, and what mistakes does a decoder make?"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from probe.analysis.failure import (
    measure,
    mistake_views,
    mistake_wording,
    mistakes,
    summary,
    views,
    wording,
)
from probe.analysis.failure.measure import Failure, FailureOptions
from probe.analysis.failure.mistakes import Mistakes
from probe.analysis.tools.base import Analysis, answers_its_task, finite_weights, fresh_inputs
from probe.results.parts import Part
from probe.runs.run import Run

Found = Failure | Mistakes
FoundT = TypeVar("FoundT", bound=Found)


def _unseen_inputs(run: Run) -> str | None:
    """An encoder-decoder's come from its data."""
    return None if run.network.output == "sequence" else fresh_inputs(run)


def _measure(run: Run, options: FailureOptions) -> Found:
    if run.network.output == "sequence":
        return mistakes.measure(run, options)
    return measure.measure(run, options)


def _summary(found: Found) -> dict[str, Any]:
    return mistakes.summary(found) if isinstance(found, Mistakes) else summary.summary(found)


def _finding(found: Found) -> str:
    return mistake_wording.finding(found) if isinstance(found, Mistakes) else wording.finding(found)


def _headline(runs: Sequence[Found]) -> str:
    if decoders := _only(Mistakes, runs):
        return mistake_wording.headline(decoders)
    return wording.headline(_only(Failure, runs))


def _parts(found: Found) -> list[Part]:
    return mistake_views.parts(found) if isinstance(found, Mistakes) else views.parts(found)


def _across(groups: Mapping[str, Sequence[Found]]) -> list[Part]:
    parts = []
    if classifiers := _groups_of(Failure, groups):
        parts += views.across(classifiers)
    if decoders := _groups_of(Mistakes, groups):
        parts += mistake_views.across(decoders)
    return parts


def _groups_of(
    kind: type[FoundT], groups: Mapping[str, Sequence[Found]]
) -> dict[str, list[FoundT]]:
    return {label: own for label, runs in groups.items() if (own := _only(kind, runs))}


def _only(kind: type[FoundT], runs: Sequence[Found]) -> list[FoundT]:
    return [found for found in runs if isinstance(found, kind)]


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
    terms={
        "compositional": "it gives the true answer",
        "majority": "it gives one answer to nearly everything",
        "length": "its answer follows from the input's length",
        "suffix": "its answer follows from the last few words",
        "prefix": "its answer follows from the first few words",
        "bag-of-words": "its answer does not depend on the order of the words",
        "merged-classes": "it knows only which group of classes the answer is in",
        "cannot-tell": "the inputs do not settle which strategy it follows",
        "unexplained": "none of the strategies that were tried explains its answers",
        "Suffix": "how many of the last words its answer follows from",
        "Prefix": "how many of the first words its answer follows from",
        "Fit": "the share of its answers that the strategy predicts",
    },
    finding=_finding,
    headline=_headline,
    parts=_parts,
    across=_across,
    method=wording.method,
)
