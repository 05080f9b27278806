"""Heat maps for any task, every head if there are several, and reflexives' antecedents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from probe.analysis.attention.antecedent_heads import AntecedentHeads, study_antecedent_heads
from probe.analysis.attention.antecedents import Antecedents, study_antecedents
from probe.analysis.attention.heads import HeadScores, head_sites, study_heads
from probe.analysis.attention.maps import (
    maps_of_decoder,
    maps_of_heads,
    mean_peak,
    with_object_marked,
)
from probe.analysis.tools.base import Options
from probe.models.interface import Model
from probe.results.parts import HeatMap
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.base import Example, Task, Tokens
from probe.tasks.offers import Binding

MAPS_IN_A_LIST = 24
MOST_CELLS = 600
READABLE_LENGTH = 10


@dataclass(frozen=True)
class AttentionOptions(Options):
    text: tuple[str, ...] = option((), "An input to draw a heat map for. May be repeated.")


@dataclass(frozen=True)
class AttentionMeasures:
    """`featured`, `choices` and `antecedents` are of a decoder, and of the mean of its heads."""

    asked: bool
    peak: float = np.nan
    """The mean of each step's largest weight on a word."""
    uniform_peak: float = np.nan
    """What that would be if attention were spread evenly."""
    featured: list[HeatMap] = field(default_factory=list)
    choices: dict[str, list[HeatMap]] = field(default_factory=dict)
    antecedents: Antecedents | None = None
    heads: HeadScores | None = None
    head_maps: list[dict[str, HeatMap]] = field(default_factory=list)
    """For each input that is shown, its map by site."""
    antecedent_heads: AntecedentHeads | None = None


def measure(run: Run, options: AttentionOptions) -> AttentionMeasures:
    rng, model = np.random.default_rng(options.seed), run.network
    asked = run.read(options.text)
    filled = [name for name, split in run.splits.items() if split]
    unseen = "withheld" if "withheld" in filled else filled[-1]
    unseen_inputs = _some(run.task, run.splits[unseen], rng)
    trained_inputs = _some(run.task, run.splits["train"], rng)

    found, binding = AttentionMeasures(asked=bool(asked)), None
    if model.sites.attention():
        binding = run.task.binding(run.splits, rng)
        lists = {f"A {unseen} input": unseen_inputs, "A trained input": trained_inputs}
        found = _of_the_decoder(run, binding, asked, lists)
    has_one_head = head_sites(model) == model.sites.attention()[:1]
    if has_one_head:
        return found

    heads = study_heads(run, "test" if "test" in filled else unseen, rng)
    return replace(
        found,
        peak=found.peak if found.featured else fmean(head.peak for head in heads.each),
        heads=heads,
        head_maps=_head_maps(run, binding, asked or [_readable(run.task, unseen_inputs)]),
        antecedent_heads=study_antecedent_heads(model, binding) if binding else None,
    )


def _of_the_decoder(
    run: Run,
    binding: Binding | None,
    asked: Sequence[Tokens],
    lists: Mapping[str, Sequence[Tokens]],
) -> AttentionMeasures:
    def marked_maps(inputs: Sequence[Tokens]) -> list[HeatMap]:
        return [with_object_marked(run, binding, heat) for heat in maps_of_decoder(run, inputs)]

    choices = {label: marked_maps(inputs) for label, inputs in lists.items()}
    listed = [heat for maps in choices.values() for heat in maps]
    return AttentionMeasures(
        asked=bool(asked),
        peak=mean_peak(listed),
        uniform_peak=_uniform_peak(run.network, listed),
        featured=marked_maps(asked) or [maps[0] for maps in choices.values()],
        choices=choices,
        antecedents=study_antecedents(run, binding) if binding else None,
    )


def _uniform_peak(model: Model, maps: Sequence[HeatMap]) -> float:
    name = model.sites.attention()[-1].name
    weights = [1 / model.columns_of(name, len(heat.label.split())) for heat in maps]
    return float(np.average(weights, weights=[len(heat.rows) for heat in maps]))


def _head_maps(
    run: Run, binding: Binding | None, inputs: Sequence[Tokens]
) -> list[dict[str, HeatMap]]:
    sites = head_sites(run.network)
    maps = maps_of_heads(run, sites, inputs)
    for site in sites:
        if site.side == "decoder":
            maps[site.name] = [with_object_marked(run, binding, heat) for heat in maps[site.name]]
    return [{name: own[at] for name, own in maps.items()} for at in range(len(inputs))]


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
