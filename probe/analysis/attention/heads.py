"""Every head of a model that has several: what it looks at, and whether the answers need that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor

from probe.models.interface import Model, is_right
from probe.models.sites import At, Edit, Site
from probe.results.parts import HeatMap
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens

ADDED = "(added tokens)"
MOST_INPUTS, FEWEST_INPUTS, INPUTS_FOR_ALL_HEADS = 200, 30, 6000
NOTICEABLE = 0.05
"""In accuracy, or in bits a token."""


@dataclass(frozen=True)
class Head:
    site: Site
    peak: float
    """The mean of each step's largest weight on a word."""
    evened: float | None
    """The score with this head's attention spread evenly; None if it cannot be edited."""


@dataclass(frozen=True)
class Heads:
    each: Sequence[Head]
    in_bits: bool
    """A language model is scored by its surprisal, and any other by its accuracy."""
    untouched: float
    all_evened: float | None
    inputs: int
    split: str

    def cost(self, score: float | None) -> float:
        """How much worse than when nothing is touched."""
        change = 0 if score is None else score - self.untouched
        return round(change if self.in_bits else -change, 6)

    @property
    def needed(self) -> list[Head]:
        """The costliest to lose first."""
        needed = [head for head in self.each if self.cost(head.evened) >= NOTICEABLE]
        return sorted(needed, key=lambda head: -self.cost(head.evened))


def head_sites(model: Model) -> list[Site]:
    return [site for site in model.sites.values() if site.role == "attention"]


def study_heads(run: Run, split: str, rng: np.random.Generator) -> Heads:
    model, sites = run.network, head_sites(run.network)
    count = min(MOST_INPUTS, max(FEWEST_INPUTS, INPUTS_FOR_ALL_HEADS // len(sites)))
    pool = run.splits[split]
    examples = [pool[index] for index in rng.permutation(len(pool))[:count]]
    maps = maps_of_heads(run, [example.input for example in examples[:FEWEST_INPUTS]])

    def evened(chosen: Sequence[Site]) -> float | None:
        if not all(site.editable for site in chosen):
            return None
        return _score(model, examples, [evening(model, site, examples) for site in chosen])

    return Heads(
        each=[Head(site, _peak(maps[site.name]), evened([site])) for site in sites],
        in_bits=model.output == "next-token",
        untouched=_score(model, examples, []),
        all_evened=evened(sites),
        inputs=len(examples),
        split=split,
    )


def maps_of_heads(run: Run, inputs: Sequence[Tokens]) -> dict[str, list[HeatMap]]:
    """By site, a map for each input, as the network decodes freely."""
    sites = {site.name: site for site in head_sites(run.network)}
    maps: dict[str, list[HeatMap]] = {name: [] for name in sites}
    if not inputs:
        return maps
    trace = run.states([Example(tokens) for tokens in inputs], sites.__contains__)
    for name, site in sites.items():
        row_names = trace["decoder/outputs" if site.side == "decoder" else "encoder/tokens"]
        spans = zip(inputs, trace.rows(site.side), trace.rows(site.over), strict=True)
        for tokens, steps, source in spans:
            columns = trace[f"{site.over}/tokens"][source].tolist()
            weights = trace[name][steps, : len(columns)]
            maps[name].append(heat_map(tokens, columns, row_names[steps].tolist(), weights))
    return maps


def heat_map(tokens: Tokens, columns: list[str], rows: list[str], weights: np.ndarray) -> HeatMap:
    elsewhere = 1 - weights.sum(axis=1, keepdims=True)
    if elsewhere.max() > 0.01:  # on a start token, or on others that a user's model adds
        columns, weights = [*columns, ADDED], np.hstack([weights, elsewhere.clip(0)])
    return HeatMap(" ".join(tokens), columns, rows, weights.astype(float).round(4).tolist())


def largest_weights(heat: HeatMap) -> list[float]:
    words = len(heat.columns) - (heat.columns[-1] == ADDED)
    return [max(row[:words]) for row in heat.values]


def _peak(maps: Sequence[HeatMap]) -> float:
    return float(np.mean([weight for heat in maps for weight in largest_weights(heat)]))


def evening(model: Model, site: Site, examples: Sequence[Example]) -> Edit:
    """Gives every place that the head can see the same weight."""
    lengths = torch.tensor([len(example.input + model.closing) for example in examples])
    added = model.columns_of(site.name, 0) - len(model.closing) if site.over == "encoder" else 0
    sees_only_back = site.causal and site.over == site.side

    def even(weights: Tensor, at: At) -> Tensor:
        seen = (at.positions + 1 if sees_only_back else lengths[at.inputs])[:, None]
        return (torch.arange(weights.shape[1]) < seen) / (seen + added)

    return Edit(site.name, even)


def _score(model: Model, examples: Sequence[Example], edits: Sequence[Edit]) -> float:
    inputs = [example.input for example in examples]
    if model.output != "next-token":
        pairs = zip(model.outputs(inputs, edits), examples, strict=True)
        return float(np.mean([is_right(out, each.target, model.output) for out, each in pairs]))
    end, nats = () if model.end_token is None else (model.end_token,), []
    for tokens, logits in zip(inputs, model.own_logits(inputs, edits), strict=True):
        following = [model.output_ids[token] for token in tokens[1:] + end]
        nats += [*-log_softmax(logits, axis=1)[range(len(following)), following]]
    return float(np.mean(nats)) / math.log(2)
