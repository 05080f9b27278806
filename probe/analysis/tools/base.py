"""What an analysis is, and what it may need of a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from probe.analysis.tools import plain
from probe.recording.alone import Recording
from probe.results.parts import Part
from probe.runs.run import Run
from probe.settings import Settings, option


@dataclass(frozen=True)
class Options(Settings):
    """An analysis's options. To add some, subclass it as a frozen dataclass with `option`s."""

    seed: int = option(0, "Seed of the inputs and splits that the analysis draws.", minimum=0)


OptionsT = TypeVar("OptionsT", bound=Options)
Measures = TypeVar("Measures")
Need = Callable[[Run], str | None]
"""Says why a run will not do, or returns None if it will."""


@dataclass(frozen=True)
class OnRecordings:
    """What an analysis does differently when it has only states, and so fewer controls."""

    measure: Callable[[Recording, Any], Any]
    finding: Callable[[Any], str]
    method: Callable[[Any, Any], str]
    """From the measures and the options."""


@dataclass(frozen=True, kw_only=True)
class Analysis(Generic[OptionsT, Measures]):
    """A question to put to runs. Only `measure` is required. No function prints or writes.

    Args:
        measure: `measure(run, options)` gives one run's measures: by default a dict of figures.
        question: The title of its report.
        name: What JSON, tables and folders call it, if not what its code does.
        options: A subclass of `Options`, whose fields become flags.
        needs: Functions of a run, which say why it will not do, or return None if it will.
        summary: From the measures to a run's figures of merit, as its JSON has them.
        columns: The keys of the summary that tables show and groups average, with their headings.
            Nested keys are joined by dots, and `*` stands for any name.
        terms: What a heading or a value in those tables means, in a short phrase. Those that occur
            are explained beneath the table.
        finding: From the measures to a sentence. By default it lists the summary.
        headline: The same from the measures of several seeds of one condition.
        parts: From the measures to the report's tables and charts.
        across: What only shows when runs are set side by side, given their measures by condition.
        method: From the options to the sentences of a methods section.
        references: The works to cite.
    """

    measure: Callable[[Run, OptionsT], Measures]
    question: str = ""
    name: str = ""
    options: type[OptionsT] = Options  # type: ignore[assignment]
    needs: Sequence[Need] = ()
    summary: Callable[[Measures], dict[str, Any]] = plain.figures_of
    columns: Mapping[str, str] = field(default_factory=lambda: {"*": "*"})
    terms: Mapping[str, str] = field(default_factory=dict)
    finding: Callable[[Measures], str] | None = None
    headline: Callable[[Sequence[Measures]], str] | None = None
    parts: Callable[[Measures], list[Part]] = lambda measures: []
    across: Callable[[Mapping[str, Sequence[Measures]]], list[Part]] = lambda groups: []
    method: Callable[[OptionsT], str] = lambda options: ""
    references: Sequence[str] = ()
    # The rest is internal.
    on_recordings: OnRecordings | None = field(default=None, repr=False)
    brief_headline: Callable[[Sequence[Measures]], str] | None = field(default=None, repr=False)
    """For where many conditions must share the first screen."""
    further_references: Callable[[OptionsT], Sequence[str]] | None = field(default=None, repr=False)
    """Those that only some options call for."""

    def works_cited(self, options: OptionsT) -> list[str]:
        further = self.further_references(options) if self.further_references else ()
        return [*self.references, *further]

    def objection(self, run: Run) -> str | None:
        return next(filter(None, (need(run) for need in self.needs)), None)

    def in_words(self, seeds: Sequence[Measures], briefly: bool = False) -> str:
        """The finding for one run, or for several seeds of one condition."""
        if len(seeds) == 1 and self.finding:
            return self.finding(seeds[0])
        if len(seeds) > 1 and briefly and self.brief_headline:
            return self.brief_headline(seeds)
        if len(seeds) > 1 and self.headline:
            return self.headline(seeds)
        return plain.in_words([self.summary(measures) for measures in seeds])


def a_classifier(run: Run) -> str | None:
    if run.network.output == "sequence":
        return "it is an encoder-decoder, which writes a sequence and not one of a few answers"
    return answers_its_task(run)


def answers_its_task(run: Run) -> str | None:
    if run.network.output == "next-token":
        return "it is a language model, which predicts the next token and not the task's answer"
    return None


def states(run: Run) -> str | None:
    if not run.network.sites.top():
        return (
            "none of its submodules gives a state for each token, however many there are, and "
            "without padding; pass its state through an nn.Identity, and name that with "
            '`sites={NAME: "hidden"}` (--site NAME=hidden)'
        )
    return None


def a_running_state(run: Run) -> str | None:
    if not run.network.sites.causal:
        return "it has no running state: its states depend on later words too"
    return None


def fresh_inputs(run: Run) -> str | None:
    if not run.task.sample(run.trained_complexities[-1], 1, np.random.default_rng(0)):
        return "its task cannot make new inputs and say what their answers should be"
    return None


def finite_weights(run: Run) -> str | None:
    if not run.network.is_finite:
        return "its weights hold NaN or infinity, so its answers mean nothing"
    return None
