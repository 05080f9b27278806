"""Which input words each output token rests on, by three methods and beside an untrained twin."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.attribution.methods import Attributor
from probe.analysis.tools.base import Options
from probe.analysis.tools.substitution import substituted
from probe.errors import NotApplicable
from probe.recording.capture import capture
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.base import Example, Tokens

METHODS = ("integrated_gradients", "occlusion", "substitution")
OUTPUT_TOKENS = 60
"""By default, inputs are added until about this many output tokens are explained."""
MOST_INPUTS = 24


@dataclass(frozen=True)
class AttributionOptions(Options):
    text: tuple[str, ...] = option(
        (), "An input to explain, if not some held-out ones. May be repeated."
    )
    steps: int = option(50, "Points on the path of integrated gradients.", minimum=2, maximum=5000)


@dataclass(frozen=True)
class Explained:
    source: Tokens
    output: Tokens
    words: int
    """How many of the source's tokens are the input's own."""
    scores: dict[str, np.ndarray]
    """By method, and also `attention` where there is any."""
    untrained: dict[str, np.ndarray]
    error: float


@dataclass(frozen=True)
class Attribution:
    inputs: list[Explained]
    asked: bool

    @property
    def error(self) -> float:
        return float(np.mean([each.error for each in self.inputs]))

    def profile(self, method: str, untrained: bool = False, from_end: bool = True) -> pd.Series:
        """The mean share of absolute attribution at each position of the input."""
        rows = []
        for each in self.inputs:
            size = np.abs(
                (each.untrained if untrained else each.scores)[method][:, : each.words]
            ).sum(axis=0)
            shares = size / (np.nansum(size) or np.nan)
            rows.append(dict(enumerate(shares[::-1] if from_end else shares)))
        return pd.DataFrame(rows).mean().dropna()

    def agreement(self, first: str, second: str, untrained: bool = False) -> dict[str, float]:
        """How often two methods put the same word first, among the words that both score."""
        same, chance = [], []
        for each in self.inputs:
            other = (each.untrained if untrained else each.scores)[second]
            for a, b in zip(np.abs(each.scores[first]), np.abs(other), strict=True):
                both = np.isfinite(a) & np.isfinite(b)
                if both.any() and a[both].max() > 0 and b[both].max() > 0:
                    same.append(a[both].argmax() == b[both].argmax())
                    chance.append(1 / both.sum())
        return {
            k: float(np.mean(v)) if v else np.nan for k, v in (("same", same), ("chance", chance))
        }

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.inputs[0].scores, 2))


def measure(run: Run, options: AttributionOptions) -> Attribution:
    rng = np.random.default_rng(options.seed)
    inputs = run.read(options.text) or _held_out(run, rng)
    outputs = run.network.outputs(inputs)
    _check_embeddings(run, Example(inputs[0], outputs[0]))
    explained = [
        _explain(run, Example(*pair), options.steps, rng)
        for pair in zip(inputs, outputs, strict=True)
    ]
    return Attribution(explained, bool(options.text))


def _check_embeddings(run: Run, example: Example) -> None:
    attributor = Attributor(run.network, example)
    following = dict(zip(run.words, np.roll(run.words, -1).tolist(), strict=True))
    other = tuple(following.get(word, word) for word in example.input)
    if not attributor.embeddings_carry(other):
        raise NotApplicable(
            "words also reach its answer by another way than its embeddings; name each submodule "
            'that turns a token into a vector with `sites={NAME: "embedding"}` (--site)'
        )
    if not attributor.has_gradients():
        raise NotApplicable(
            "no gradient reaches its embeddings; take `no_grad` or `detach` out of its forward"
        )


def summary(found: Attribution) -> dict[str, Any]:
    attends = "attention" in found.inputs[0].scores
    methods = {}
    for method in METHODS:
        profile = found.profile(method, from_end=False)
        methods[method] = {
            "top_position": int(profile.idxmax()) if len(profile) else None,
            "untrained_agreement": found.agreement(method, method, untrained=True)["same"],
            "attention_agreement": found.agreement(method, "attention")["same"]
            if attends
            else None,
        }
    inputs = [
        {"input": " ".join(each.source[: each.words]), "source": each.source, "output": each.output}
        | {method: scores.tolist() for method, scores in each.scores.items()}
        for each in found.inputs
    ]
    return {
        "convergence_error": found.error,
        "method_agreement": found.agreement("integrated_gradients", "substitution")["same"],
        "methods": methods,
        "attributions": inputs if found.asked else [],
    }


def _explain(run: Run, example: Example, points: int, rng: np.random.Generator) -> Explained:
    network = run.network
    variants = [substituted(run, example.input, at, rng) for at in range(len(example.input))]
    found, errors = [], []
    for attributor in (Attributor(each, example) for each in (network, run.twin)):
        gradients, error = attributor.integrated_gradients(points)
        scores = gradients, attributor.occlusion(), attributor.substitution(variants)
        found.append(dict(zip(METHODS, scores, strict=True)))
        errors.append(error)
    output = example.target + network.ending
    if attention := network.sites.where("decoder", "attention"):
        weights = capture(network, [example], forced=True)[attention[-1].name]
        cut_off = len(output) - len(weights)  # an output that hit the limit wrote no end token
        found[0]["attention"] = np.pad(weights, [(0, cut_off), (0, 0)], constant_values=np.nan)
    return Explained(
        source=example.input + network.closing,
        output=output,
        words=len(example.input),
        scores=found[0],
        untrained=found[1],
        error=errors[0],
    )


def _held_out(run: Run, rng: np.random.Generator) -> Sequence[Tokens]:
    """From each held-out set in turn, the generalisation sets first."""
    splits = [split for name, split in reversed(run.splits.items()) if split and name != "train"]
    queues = [
        [split[i] for i in rng.permutation(len(split))[:MOST_INPUTS]]
        for split in splits or [run.splits["train"]]
    ]
    chosen: dict[Tokens, int] = {}
    for example in (each for turn in zip_longest(*queues) for each in turn if each):
        if len(chosen) < MOST_INPUTS and sum(chosen.values()) < OUTPUT_TOKENS:
            chosen[example.input] = len(example.target)
    return list(chosen)
