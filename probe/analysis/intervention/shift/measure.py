"""A verdict on each variable, from all the layers, and what swapping parts of one layer does."""

from dataclasses import asdict, dataclass
from typing import Any, get_args

import numpy as np

from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.shift.effects import (
    Effect,
    LayerPart,
    effect_of,
    unfitted_subspaces,
)
from probe.analysis.intervention.shift.layers import Layers, layers_to_edit
from probe.analysis.intervention.shift.pairs import junctions_of, recorded_pairs
from probe.analysis.intervention.shift.points import Points
from probe.analysis.intervention.shift.verdict import VariableCase, VariableTests, Verdict
from probe.analysis.intervention.task_state import task_state
from probe.analysis.intervention.thresholds import FEWEST_PAIRS
from probe.analysis.tools.base import a_running_state
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.linear import LinearReader
from probe.analysis.tools.variables import variables_in
from probe.errors import NotApplicable
from probe.runs.run import Run


@dataclass(frozen=True)
class Verdicts:
    cases: list[VariableCase]
    layer: int
    """The one that `effects` are of."""
    effects: list[Effect]
    skipped: dict[str, str]
    by_own_answers: bool

    @property
    def verdict(self) -> Verdict:
        """On the first variable, over all junctions."""
        verdicts = [case.verdict for case in self.cases if case.variable == self.cases[0].variable]
        return min(verdicts, key=get_args(Verdict).index, default="cannot-tell")


def measure(run: Run, options: InterventionOptions) -> Verdicts:
    if objection := a_running_state(run) or _a_logic_to_follow(run):
        raise NotApplicable(f"{objection} (--method map, subspace and erasure do without)")
    run, rng = as_classifier(run), np.random.default_rng(options.seed)
    by_own_answers = options.answers == "own"
    layers = layers_to_edit(run.network.sites, options.layer)
    top = layers.each()[-1]
    unfitted = list(unfitted_subspaces(top, options.units))
    chosen = options.chosen() or dict.fromkeys(filter(None, [run.task.state_variable]))
    examples = options.examples(run)
    given = None if options.input is None else examples
    trace = run.states(examples, layers.names.__contains__)
    values = variables_in(trace, chosen) | task_state(run.task, examples, trace)

    cases: list[VariableCase] = []
    effects: list[Effect] = []
    skipped: dict[str, str] = {}
    for junction in junctions_of(run, given, options.pairs, rng):
        points = Points.at(junction, trace, layers, values)
        pairs = recorded_pairs(run, junction, layers, chosen, given, by_own_answers)
        swapped = [(subspace, pairs.first(options.pairs)) for subspace in unfitted]
        for name in chosen:
            known = points.knowing(name)
            differing = pairs.differing_in(name).first(options.pairs)
            case = VariableCase(
                variable=name,
                place=junction.label,
                layers=layers.numbers,
                whole_state=pairs.forth.is_whole_state(layers),
                state_variable=run.task.state_variable,
                by_own_answers=by_own_answers,
            )
            cases.append(VariableTests(case, known, differing, layers, options.seed).concluded())
            if len(set(known.values[name])) < 2 or len(differing) < FEWEST_PAIRS:
                skipped[name] = "it hardly varies between the pairs where the swap is made"
            else:
                swapped.insert(0, (_classifier_subspace(name, known, top, rng), differing))
        mean = points.states.mean(axis=0)
        for subspace, used in swapped:
            effects.append(effect_of(subspace, junction.label, used.forth, top, mean, rng))
    return Verdicts(cases, top.numbers[0], effects, skipped, by_own_answers)


def _a_logic_to_follow(run: Run) -> str | None:
    if run.task.junctions(run.trained_complexities[-1], 1, np.random.default_rng(0)):
        return None
    return "its task cannot say what the answer should become when two inputs are spliced"


def _classifier_subspace(
    name: str, points: Points, layer: Layers, rng: np.random.Generator
) -> LayerPart:
    states, labels = points.states[:, layer.columns], points.values[name]
    return LayerPart(
        name=f"{name} subspace",
        basis=LinearReader.fit(states, labels).subspace(),
        shuffled_basis=LinearReader.fit(states, rng.permutation(labels)).subspace(),
    )


def summary(found: Verdicts) -> dict[str, Any]:
    effects = {each.target: asdict(each) for each in found.effects}
    for figures in effects.values():
        del figures["target"]
    return {
        "verdict": found.verdict,
        "answers": "own" if found.by_own_answers else "task",
        "variables": {each.target: _figures(each) for each in found.cases},
        "effects": effects,
        "effects_layer": found.layer,
        "skipped_variables": found.skipped,
    }


def _figures(found: VariableCase) -> dict[str, Any]:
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
