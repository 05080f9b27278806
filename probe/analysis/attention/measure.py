"""Heat maps for any task, every head if there are several, and reflexives' antecedents."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from probe.analysis.attention.antecedent_heads import AntecedentHeads, study_antecedent_heads
from probe.analysis.attention.antecedents import Antecedents, study_antecedents
from probe.analysis.attention.heads import (
    Heads,
    head_sites,
    heat_map,
    largest_weights,
    maps_of_heads,
    study_heads,
)
from probe.analysis.tools.base import Options
from probe.results.parts import HeatMap
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.base import Example, Task, Tokens

MAPS_IN_A_LIST = 24
MOST_CELLS = 600
READABLE_LENGTH = 10


@dataclass(frozen=True)
class AttentionOptions(Options):
    text: tuple[str, ...] = option((), "An input to draw a heat map for. May be repeated.")


@dataclass(frozen=True)
class Attention:
    """`featured`, `choices` and `antecedents` are of a decoder, and of the mean of its heads."""

    asked: bool
    peak: tuple[float, float]
    """The mean of each step's largest weight on a word, and what uniform attention would give."""
    featured: list[HeatMap] = field(default_factory=list)
    choices: dict[str, list[HeatMap]] = field(default_factory=dict)
    antecedents: Antecedents | None = None
    heads: Heads | None = None
    head_maps: list[dict[str, HeatMap]] = field(default_factory=list)
    """For each input that is shown, its map by site."""
    antecedent_heads: AntecedentHeads | None = None


def measure(run: Run, options: AttentionOptions) -> Attention:
    rng, asked, model = np.random.default_rng(options.seed), run.read(options.text), run.network
    filled = [name for name, split in run.splits.items() if split]
    unseen = "withheld" if "withheld" in filled else filled[-1]
    lists = {f"A {unseen} input": run.splits[unseen], "A trained input": run.splits["train"]}
    inputs = {label: _some(run.task, split, rng) for label, split in lists.items()}
    found, binding = Attention(bool(asked), peak=(np.nan, np.nan)), None
    if model.sites.attention():
        choices = {label: heat_maps(run, own) for label, own in inputs.items()}
        binding = run.task.binding(run.splits, rng)
        found = replace(
            found,
            peak=_peak(run, [heat for maps in choices.values() for heat in maps]),
            featured=heat_maps(run, asked) or [maps[0] for maps in choices.values()],
            choices=choices,
            antecedents=study_antecedents(run, binding) if binding else None,
        )
    if head_sites(model) == model.sites.attention()[:1]:
        return found
    shown = asked or [_readable(run.task, inputs[f"A {unseen} input"])]
    maps = maps_of_heads(run, shown)
    return replace(
        found,
        heads=study_heads(run, "test" if "test" in filled else unseen, rng),
        head_maps=[{name: own[at] for name, own in maps.items()} for at in range(len(shown))],
        antecedent_heads=study_antecedent_heads(model, binding) if binding else None,
    )


def _peak(run: Run, maps: Sequence[HeatMap]) -> tuple[float, float]:
    largest, uniform = [], []
    for heat in maps:
        name = run.network.sites.attention()[-1].name
        largest += largest_weights(heat)
        uniform += [1 / run.network.columns_of(name, len(heat.label.split()))] * len(heat.values)
    return float(np.mean(largest)), float(np.mean(uniform))


def summary(found: Attention) -> dict[str, Any]:
    maps = [_as_data(heat) for heat in (found.featured if found.asked else [])]
    figures: dict[str, Any] = {
        "antecedent_weight": None,
        "peak_weight": found.peak[0],
        "heat_maps": maps,
    }
    if study := found.antecedents:
        figures |= {
            "antecedent_weight": study.mean("withheld"),
            "uniform_weight": study.mean("withheld", "uniform"),
            "trained_weight": study.mean("trained"),
            "non_reflexive_weight": study.mean("non-reflexive"),
            "withheld_accuracy": study.mean("withheld", "right"),
            "causal": study.causal or None,
        }
    return figures | _of_heads(found, found.heads) if found.heads else figures


def _of_heads(found: Attention, heads: Heads) -> dict[str, Any]:
    each: dict[str, dict[str, Any]] = {
        head.site.name: {
            "site": head.site.name,
            "peak_weight": head.peak,
            "evened": head.evened,
            "heat_maps": [_as_data(own[head.site.name]) for own in found.head_maps if found.asked],
        }
        for head in heads.each
    }
    figures: dict[str, Any] = {
        "score": {
            "measure": "surprisal" if heads.in_bits else "accuracy",
            "untouched": heads.untouched,
            "all_evened": heads.all_evened,
        },
        "needed_heads": [head.site.name for head in heads.needed],
        "antecedent_heads": None,
    }
    if not found.featured:
        figures["peak_weight"] = fmean(head.peak for head in heads.each)
    if study := found.antecedent_heads:
        figures["antecedent_heads"] = [head.site.name for head in study.each if head.is_found]
        for head in study.each:
            own = {name: value for name, value in vars(head).items() if name != "site"}
            each[head.site.name]["antecedent"] = own
    return figures | {"heads": list(each.values())}


def _as_data(heat: HeatMap) -> dict[str, Any]:
    return {
        "input": heat.label,
        "source": heat.columns,
        "output": heat.rows,
        "weights": heat.values,
    }


def heat_maps(run: Run, inputs: Sequence[Tokens]) -> list[HeatMap]:
    """The mean of the decoder's heads, as the network decodes freely."""
    if not inputs:
        return []
    names, maps = [site.name for site in run.network.sites.attention()], []
    trace = run.states([Example(tokens) for tokens in inputs], names.__contains__)
    for tokens, source, steps in zip(inputs, trace.rows(), trace.rows("decoder"), strict=True):
        columns = trace["encoder/tokens"][source].tolist()
        weights = np.mean([trace[name][steps, : len(columns)] for name in names], axis=0)
        maps.append(heat_map(tokens, columns, trace["decoder/outputs"][steps].tolist(), weights))
    return maps


def _some(task: Task, examples: Sequence[Example], rng: np.random.Generator) -> list[Tokens]:
    """Distinct inputs whose maps are small enough to read, with the telling ones first."""
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    small = [each for each in shuffled if len(each.input) * len(each.target) <= MOST_CELLS]
    inputs = [each.input for each in small or shuffled[:1]]
    telling = list(filter(task.is_telling, inputs))
    return list(dict.fromkeys(telling[: MAPS_IN_A_LIST // 2] + inputs))[:MAPS_IN_A_LIST]


def _readable(task: Task, inputs: Sequence[Tokens]) -> Tokens:
    return min(
        inputs, key=lambda each: (not task.is_telling(each), abs(len(each) - READABLE_LENGTH))
    )
