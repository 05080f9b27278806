"""Every head of a model that has several: what it looks at, and whether the answers need that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor

from probe.analysis.attention.maps import maps_of_heads, mean_peak
from probe.models.interface import Model, is_right
from probe.models.sites import At, Edit, Site
from probe.runs.run import Run
from probe.tasks.base import Example

MOST_INPUTS, FEWEST_INPUTS, INPUTS_FOR_ALL_HEADS = 200, 30, 6000
NOTICEABLE = 0.05
"""In accuracy, or in bits a token."""


@dataclass(frozen=True)
class HeadScore:
    site: Site
    peak: float
    """The mean of each step's largest weight on a word."""
    evened: float | None
    """The score with this head's attention spread evenly; None if it cannot be edited."""


@dataclass(frozen=True)
class HeadScores:
    each: Sequence[HeadScore]
    in_bits: bool
    """A language model is scored by its surprisal, and any other by its accuracy."""
    untouched: float
    all_evened: float | None
    inputs: int
    split: str

    @property
    def measure(self) -> str:
        return "surprisal" if self.in_bits else "accuracy"

    def cost(self, score: float | None) -> float:
        """How much worse than when nothing is touched."""
        change = 0 if score is None else score - self.untouched
        return round(change if self.in_bits else -change, 6)

    @property
    def needed(self) -> list[HeadScore]:
        """The costliest to lose first."""
        needed = [head for head in self.each if self.cost(head.evened) >= NOTICEABLE]
        return sorted(needed, key=lambda head: -self.cost(head.evened))


def head_sites(model: Model) -> list[Site]:
    return [site for site in model.sites.values() if site.role == "attention"]


def head_name(site: Site) -> str:
    return site.name.removesuffix("/attention")


def study_heads(run: Run, split: str, rng: np.random.Generator) -> HeadScores:
    model, sites = run.network, head_sites(run.network)
    count = min(MOST_INPUTS, max(FEWEST_INPUTS, INPUTS_FOR_ALL_HEADS // len(sites)))
    pool = run.splits[split]
    examples = [pool[index] for index in rng.permutation(len(pool))[:count]]
    maps = maps_of_heads(run, sites, [example.input for example in examples[:FEWEST_INPUTS]])

    def evened(chosen: Sequence[Site]) -> float | None:
        if not all(site.editable for site in chosen):
            return None
        return _score(model, examples, [evening(model, site, examples) for site in chosen])

    return HeadScores(
        each=[HeadScore(site, mean_peak(maps[site.name]), evened([site])) for site in sites],
        in_bits=model.output == "next-token",
        untouched=_score(model, examples, []),
        all_evened=evened(sites),
        inputs=len(examples),
        split=split,
    )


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
    end = () if model.end_token is None else (model.end_token,)
    nats = []
    for tokens, logits in zip(inputs, model.own_logits(inputs, edits), strict=True):
        following = [model.output_ids[token] for token in tokens[1:] + end]
        log_chances = log_softmax(logits, axis=1)[range(len(following)), following]
        nats.extend(-log_chances)
    return float(np.mean(nats)) / math.log(2)
