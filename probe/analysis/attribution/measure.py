"""Which input words each output token rests on, by three methods and beside an untrained twin."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from probe.analysis.attribution.budget import Size, Workload, cut_to, some_of
from probe.analysis.attribution.methods import Attributor, Substitution, rows_in_a_pass
from probe.analysis.attribution.scores import Attribution, Explained
from probe.analysis.tools.base import Options
from probe.analysis.tools.substitution import MOST_SUBSTITUTES, substituted
from probe.errors import NotApplicable
from probe.models.interface import Model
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
    budget: int = option(
        1_000_000, "The most tokens to put through the network; past it, it samples.", minimum=1000
    )


def measure(run: Run, options: AttributionOptions) -> Attribution:
    rng = np.random.default_rng(options.seed)
    asked = run.read(options.text)
    inputs = asked or _held_out(run, rng)
    examples = [Example(*pair) for pair in zip(inputs, run.network.outputs(inputs), strict=True)]
    sizes = [_size(run.network, example) for example in examples]
    substitutes = min(MOST_SUBSTITUTES, len(run.words) - 1)
    whole = Workload(list(range(len(examples))), points=options.steps, substitutes=substitutes)
    workload = cut_to(options.budget, whole, sizes, rng)
    _check_embeddings(run, examples[workload.inputs[0]])
    return Attribution(
        inputs=[_explain(run, examples[index], workload, rng) for index in workload.inputs],
        asked=asked,
        workload=workload,
        whole=whole,
        budget=options.budget,
        full_cost=whole.cost(sizes),
    )


def _size(network: Model, example: Example) -> Size:
    words, outputs = len(example.input), len(example.target + network.ending)
    return Size(
        words=words,
        closing=len(network.closing),
        outputs=outputs,
        tokens=words + len(network.closing) + (outputs if network.ending else 0),
        rows_in_a_pass=rows_in_a_pass(words + len(example.target)),
    )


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


def _explain(run: Run, example: Example, workload: Workload, rng: np.random.Generator) -> Explained:
    network = run.network
    source, output = example.input + network.closing, example.target + network.ending
    steps = some_of(len(output), workload.output_tokens, rng)
    positions = some_of(len(example.input), workload.positions, rng)
    occluded = [*positions, *range(len(example.input), len(source))]
    substitutes = {
        at: [each[at] for each in substituted(run, example.input, at, rng)[: workload.substitutes]]
        for at in positions
    }

    def scored(model: Model) -> tuple[dict[str, np.ndarray], float, Substitution]:
        attributor = Attributor(model, example)
        gradients, error = attributor.integrated_gradients(workload.points, steps)
        substitution = attributor.substitution(substitutes)
        scores = {
            "integrated_gradients": gradients,
            "occlusion": attributor.occlusion(occluded),
            "substitution": substitution.scores,
        }
        return scores, error, substitution

    scores, error, substitution = scored(network)
    if attention := network.sites.attention():
        trace = capture(network, [example], forced=True)
        weights = np.mean([trace[head.name] for head in attention], axis=0)
        cut_off = len(output) - len(weights)  # an output that hit the limit wrote no end token
        scores["attention"] = np.pad(weights, [(0, cut_off), (0, 0)], constant_values=np.nan)
    untrained, _, untrained_substitution = scored(run.twin)
    return Explained(
        source=source,
        output=output,
        words=len(example.input),
        scores=scores,
        untrained=untrained,
        error=error,
        substitution=substitution,
        untrained_substitution=untrained_substitution,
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
