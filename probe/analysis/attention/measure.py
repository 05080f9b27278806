"""A decoder's attention: heat maps for any task, and the antecedent for reflexives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from probe.analysis.attention.antecedents import Antecedents, study_antecedents
from probe.analysis.tools.base import Options
from probe.models.sites import Site
from probe.results.parts import HeatMap
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.base import Example, Task, Tokens

MAPS_IN_A_LIST = 24
MOST_CELLS = 600
ADDED = "(added tokens)"


@dataclass(frozen=True)
class AttentionOptions(Options):
    text: tuple[str, ...] = option((), "An input to draw a heat map for. May be repeated.")


@dataclass(frozen=True)
class Attention:
    featured: list[HeatMap]
    choices: dict[str, list[HeatMap]]
    antecedents: Antecedents | None
    asked: bool
    peak: tuple[float, float]
    """The mean of each step's largest weight on a word, and what uniform attention would give."""


def measure(run: Run, options: AttentionOptions) -> Attention:
    rng, asked = np.random.default_rng(options.seed), heat_maps(run, run.read(options.text))
    unseen = "withheld" if "withheld" in run.splits else list(run.splits)[-1]
    lists = {f"A {unseen} input": run.splits[unseen], "A trained input": run.splits["train"]}
    choices = {
        label: heat_maps(run, _some(run.task, split, rng))
        for label, split in lists.items()
        if split
    }
    featured = asked or [maps[0] for maps in choices.values()]
    binding = run.task.binding(run.splits, rng)
    antecedents = study_antecedents(run, top_attention(run), binding) if binding else None
    peak = _peak(run, [heat for maps in choices.values() for heat in maps])
    return Attention(featured, choices, antecedents, bool(asked), peak)


def _peak(run: Run, maps: Sequence[HeatMap]) -> tuple[float, float]:
    largest, uniform = [], []
    for heat in maps:
        words = len(heat.columns) - (heat.columns[-1] == ADDED)
        places = run.network.columns_of(top_attention(run).name, len(heat.label.split()))
        largest += [max(row[:words]) for row in heat.values]
        uniform += [1 / places] * len(heat.values)
    return float(np.mean(largest)), float(np.mean(uniform))


def summary(found: Attention) -> dict[str, Any]:
    maps = [
        {"input": heat.label, "source": heat.columns, "output": heat.rows, "weights": heat.values}
        for heat in (found.featured if found.asked else [])
    ]
    figures = {"antecedent_weight": None, "peak_weight": found.peak[0], "heat_maps": maps}
    if (study := found.antecedents) is None:
        return figures
    return figures | {
        "antecedent_weight": study.mean("withheld"),
        "uniform_weight": study.mean("withheld", "uniform"),
        "trained_weight": study.mean("trained"),
        "non_reflexive_weight": study.mean("non-reflexive"),
        "withheld_accuracy": study.mean("withheld", "right"),
        "causal": study.causal or None,
    }


def top_attention(run: Run) -> Site:
    return run.network.sites.where("decoder", "attention")[-1]


def heat_maps(run: Run, inputs: Sequence[Tokens]) -> list[HeatMap]:
    """As the network decodes freely."""
    if not inputs:
        return []
    name, maps = top_attention(run).name, []
    trace = run.states([Example(tokens) for tokens in inputs], name.__eq__)
    for tokens, source, steps in zip(inputs, trace.rows(), trace.rows("decoder"), strict=True):
        columns = trace["encoder/tokens"][source].tolist()
        weights = trace[name][steps, : len(columns)].astype(float)
        elsewhere = 1 - weights.sum(axis=1, keepdims=True)
        if elsewhere.max() > 0.01:  # a user's model may add tokens of its own
            columns, weights = [*columns, ADDED], np.hstack([weights, elsewhere.clip(0)])
        written = trace["decoder/outputs"][steps].tolist()
        maps.append(HeatMap(" ".join(tokens), columns, written, weights.round(4).tolist()))
    return maps


def _some(task: Task, examples: Sequence[Example], rng: np.random.Generator) -> list[Tokens]:
    """Distinct inputs whose maps are small enough to read, with the telling ones first."""
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    small = [each for each in shuffled if len(each.input) * len(each.target) <= MOST_CELLS]
    inputs = [each.input for each in small or shuffled[:1]]
    telling = list(filter(task.is_telling, inputs))
    return list(dict.fromkeys(telling[: MAPS_IN_A_LIST // 2] + inputs))[:MAPS_IN_A_LIST]
