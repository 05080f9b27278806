"""A verdict on each variable, from all the layers, and what swapping parts of one layer does."""

from dataclasses import asdict, dataclass
from typing import Any, get_args

import numpy as np

from probe.analysis.intervention.effects import Effect, Subspace, effect_of, unfitted_subspaces
from probe.analysis.intervention.layers import Layers, layers_to_edit
from probe.analysis.intervention.pairs import FEWEST_PAIRS, junctions_of, recorded_pairs
from probe.analysis.intervention.points import Points
from probe.analysis.intervention.verdict import Evidence, Examination, Verdict
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.linear import LinearReader
from probe.analysis.tools.variables import StateOptions, variables_in
from probe.runs.run import Run
from probe.settings import option


@dataclass(frozen=True)
class InterventionOptions(StateOptions):
    input: object | None = option(
        None, "A file of inputs to make the pairs of; its extra columns are variables."
    )
    layer: int | None = option(None, "The one layer to edit, from 0, if not all.", minimum=0)
    units: str | None = option(None, "Hidden units to edit as well, such as 0,4,10-19.")
    pairs: int = option(300, "Most pairs of inputs.", minimum=FEWEST_PAIRS, maximum=20_000)


@dataclass(frozen=True)
class Intervention:
    evidence: list[Evidence]
    layer: int
    """The one that `effects` are of."""
    effects: list[Effect]
    skipped: dict[str, str]

    def verdict_on(self, variable: str) -> Verdict:
        """Over all junctions."""
        verdicts = [each.verdict for each in self.evidence if each.variable == variable]
        return min(verdicts, key=get_args(Verdict).index)


def measure(run: Run, options: InterventionOptions) -> Intervention:
    run, rng = as_classifier(run), np.random.default_rng(options.seed)
    layers = layers_to_edit(run.network.sites, options.layer)
    top = layers.each()[-1]
    unfitted = list(unfitted_subspaces(top, options.units))
    chosen = options.chosen() or dict.fromkeys(filter(None, [run.task.state_variable]))
    examples = options.examples(run)
    given = None if options.input is None else examples
    trace = run.states(examples, layers.names.__contains__)
    values = variables_in(trace, chosen)

    evidence, effects, skipped = [], [], {}
    for junction in junctions_of(run, given, options.pairs, rng):
        points = Points.at(junction, trace, layers, values)
        pairs = recorded_pairs(run, junction, layers, chosen, given)
        swapped = [(subspace, pairs.first(options.pairs)) for subspace in unfitted]
        for name in chosen:
            known, differing = points.knowing(name), pairs.differing_in(name).first(options.pairs)
            case = Evidence(
                variable=name,
                place=junction.label,
                layers=layers.numbers,
                whole_state=pairs.forth.is_whole_state(layers),
                state_variable=run.task.state_variable,
            )
            evidence.append(Examination(case, known, differing, layers, options.seed).evidence())
            if len(set(known.values[name])) < 2 or len(differing) < FEWEST_PAIRS:
                skipped[name] = "it hardly varies between the pairs where the swap is made"
            else:
                swapped.insert(0, (_classifier_subspace(name, known, top, rng), differing))
        mean = points.states.mean(axis=0)
        for subspace, used in swapped:
            effects.append(effect_of(subspace, junction.label, used.forth, top, mean, rng))
    return Intervention(evidence, top.numbers[0], effects, skipped)


def _classifier_subspace(
    name: str, points: Points, layer: Layers, rng: np.random.Generator
) -> Subspace:
    states, labels = points.states[:, layer.columns], points.values[name]
    return Subspace(
        name=f"{name} subspace",
        basis=LinearReader.fit(states, labels).subspace(),
        shuffled_basis=LinearReader.fit(states, rng.permutation(labels)).subspace(),
    )


def summary(found: Intervention) -> dict[str, Any]:
    effects = {each.target: asdict(each) for each in found.effects}
    for figures in effects.values():
        del figures["target"]
    return {
        "verdict": found.verdict_on(found.evidence[0].variable)
        if found.evidence
        else "cannot-tell",
        "variables": {each.target: _figures(each) for each in found.evidence},
        "effects": effects,
        "effects_layer": found.layer,
        "skipped_variables": found.skipped,
    }


def _figures(found: Evidence) -> dict[str, Any]:
    return {
        "verdict": found.verdict,
        "doubt": found.doubt,
        "pairs": found.pairs,
        "layers": found.layers,
        "relation": found.relation,
        "decoding": found.decoding and asdict(found.decoding),
        "together": found.together and asdict(found.together),
        "alone": {f"layer {n}": each and asdict(each) for n, each in found.alone.items()},
        "of_state": found.of_state and asdict(found.of_state),
        "all_changed": found.all_changed,
    }
