"""What an analysis is, and what it may need of a run."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from probe.analysis import ANALYSES
from probe.errors import unknown
from probe.results.parts import Part
from probe.runs.run import Run
from probe.settings import Settings, option


@dataclass(frozen=True)
class Options(Settings):
    seed: int = option(0, "Seed of the inputs and splits that the analysis draws.", minimum=0)


OptionsT = TypeVar("OptionsT", bound=Options)
Measures = TypeVar("Measures")
Need = Callable[[Run], str | None]
"""Says why a run will not do, or returns None if it will."""


@dataclass(frozen=True)
class Analysis(Generic[OptionsT, Measures]):
    """None of these functions prints or writes."""

    options: type[OptionsT]
    needs: Sequence[Need]
    measure: Callable[[Run, OptionsT], Measures]
    summary: Callable[[Measures], dict[str, Any]]
    """A run's figures of merit, as its JSON has them."""
    columns: Mapping[str, str]
    """The keys of the summary that tables show and groups average, with their headings.
    Nested keys are joined by dots, and `*` stands for any name."""
    finding: Callable[[Measures], str]
    headline: Callable[[Sequence[Measures]], str]
    """The finding for several seeds of one condition."""
    parts: Callable[[Measures], list[Part]]
    method: Callable[[OptionsT], str]
    references: Sequence[str] = ()
    across: Callable[[Mapping[str, Sequence[Measures]]], list[Part]] = lambda groups: []
    """What only shows when runs are set side by side, given them by condition."""

    def objection(self, run: Run) -> str | None:
        return next(filter(None, (need(run) for need in self.needs)), None)


def load_analysis(name: str) -> Analysis[Any, Any]:
    if name not in ANALYSES:
        raise unknown("analysis", name, ANALYSES)
    return importlib.import_module(ANALYSES[name][0]).ANALYSIS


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
            "none of its submodules gives a vector for each token; name one that holds its state "
            'with `sites={NAME: "hidden"}` (--site NAME=hidden), or add an nn.Identity to show it'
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
