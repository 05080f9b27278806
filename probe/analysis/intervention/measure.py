"""Swap or erase part of a state, and count how often the answer follows the task's logic."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from probe.analysis.intervention.bench import Bench, layer_names
from probe.analysis.intervention.pairs import Pair, Site, sites
from probe.analysis.tools.linear import LinearReader
from probe.analysis.tools.points import first_of_each, prefixes, side_by_side
from probe.analysis.tools.variables import StateOptions, variables_in
from probe.errors import NotApplicable, ProbeError
from probe.recording.trace import Trace
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.base import Example, Tokens

FEWEST_PAIRS = 20
RANDOM_SUBSPACES = 3


@dataclass(frozen=True)
class InterventionOptions(StateOptions):
    layer: int | None = option(None, "The layer to edit, from 0, if not the top one.", minimum=0)
    units: str | None = option(None, "Hidden units to edit as well, such as 0,4,10-19.")
    pairs: int = option(300, "Most pairs of inputs.", minimum=FEWEST_PAIRS, maximum=20_000)


@dataclass(frozen=True)
class Effect:
    target: str
    dimensions: int
    pairs: int
    followed: float
    """After the swap, the share of answers that the task's logic predicts."""
    random: float
    changed: float
    erased: float
    """With the part set to its mean, the share of answers that are still right."""
    random_erased: float
    whole_state: bool
    is_variable: bool


@dataclass(frozen=True)
class Intervention:
    effects: list[Effect]
    skipped: dict[str, str]


def measure(run: Run, options: InterventionOptions) -> Intervention:
    model, rng = run.manifest.model, np.random.default_rng(options.seed)
    layer = model.layers - 1 if options.layer is None else options.layer
    if layer >= model.layers:
        raise ProbeError(f"There is no layer {layer}; this network's are 0 to {model.layers - 1}.")
    names, chosen = (
        layer_names(run, layer),
        options.chosen() or {run.task.state_variable or "": None},
    )
    trace = run.states(options.examples(run), names.__contains__)
    states, read, variables = (
        side_by_side(trace, names),
        prefixes(trace),
        variables_in(trace, chosen),
    )
    effects, skipped = [], {}
    for site in sites(run, options.pairs, rng):
        pairs = _answered_rightly(run, site)
        rows = np.array([row for row in first_of_each(read) if site.holds(read[row])], dtype=int)
        if not len(rows):
            raise NotApplicable("none of the inputs has a state at which to intervene")
        targets = [(name, basis, pairs) for name, basis in _fixed_parts(run, options.units)]
        for name in chosen:
            known = rows[variables[name][rows] != ""]
            differing = _differing_in(run, name, options, pairs)
            if len(set(variables[name][known])) < 2 or len(differing) < FEWEST_PAIRS:
                skipped[name] = "it hardly varies between the pairs where the swap is made"
                continue
            basis = LinearReader.fit(states[known], variables[name][known]).subspace()
            targets.insert(0, (f"{name} subspace", basis, differing))
        for name, basis, used in targets:
            bench = Bench(run, layer, site, used[: options.pairs], states[rows].mean(axis=0))
            effects.append(_effect(f"{name} {site.label}".strip(), basis, bench, rng))
    return Intervention(effects, skipped)


def summary(found: Intervention) -> dict[str, Any]:
    keys = (
        "dimensions",
        "pairs",
        "followed",
        "random",
        "changed",
        "erased",
        "random_erased",
        "whole_state",
    )
    effects = {each.target: {key: getattr(each, key) for key in keys} for each in found.effects}
    return {"effects": effects, "skipped_variables": found.skipped}


def _effect(target: str, basis: np.ndarray, bench: Bench, rng: np.random.Generator) -> Effect:
    followed, changed, erased = bench.scores(basis)
    randoms = [
        bench.scores(np.linalg.qr(rng.normal(size=basis.shape))[0]) for _ in range(RANDOM_SUBSPACES)
    ]
    random, _, random_erased = np.mean(randoms, axis=0).tolist()
    model = bench.network.architecture
    # With attention, the states of earlier words stay within the decoder's reach.
    all_it_has = model.attention == "none" or not any(pair.position for pair in bench.pairs)
    whole = all_it_has and model.layers == 1 and basis.shape[0] == basis.shape[1]
    scores = followed, random, changed, erased, random_erased
    return Effect(target, basis.shape[1], len(bench.pairs), *scores, whole, "subspace" in target)


def _answered_rightly(run: Run, site: Site) -> list[Pair]:
    """Only if both inputs are answered rightly can a change be put down to the swap."""
    inputs = [tokens for pair in site.pairs for tokens in (pair.base, pair.spliced)]
    outputs = zip(inputs, run.network.outputs(inputs), strict=True)
    right = {tokens for tokens, output in outputs if output == run.task.answer(tokens)}
    pairs = [pair for pair in site.pairs if pair.base in right and pair.spliced in right]
    if len(pairs) < FEWEST_PAIRS:
        raise NotApplicable(
            f"it answers both inputs rightly in only {len(pairs)} of {len(site.pairs)} pairs, and "
            f"it takes {FEWEST_PAIRS} to tell what a swap does"
        )
    return pairs


def _differing_in(
    run: Run, name: str, options: InterventionOptions, pairs: Sequence[Pair]
) -> list[Pair]:
    """The pairs in which the swap would change the variable; all, if it is known only by column."""

    def values(inputs: list[Tokens], positions: list[int]) -> np.ndarray | None:
        trace: Trace = run.states([Example(tokens) for tokens in inputs], lambda part: False)
        own = {key: function for key, function in options.chosen().items() if function}
        found = variables_in(trace, own).get(name)
        return None if found is None else found[trace["encoder/offsets"][:-1] + positions]

    before = values([pair.base for pair in pairs], [pair.position for pair in pairs])
    after = values([pair.source for pair in pairs], [pair.source_position for pair in pairs])
    if before is None or after is None:
        return list(pairs)
    return [pair for pair, old, new in zip(pairs, before, after, strict=True) if old != new]


def _fixed_parts(run: Run, units: str | None) -> Iterator[tuple[str, np.ndarray]]:
    hidden, state = run.manifest.model.hidden, run.manifest.model.equations.state
    axes = np.eye(hidden * len(state))
    if units is not None:
        yield "chosen units", axes[:, _unit_numbers(units, hidden)]
    yield from zip(state, np.hsplit(axes, len(state)), strict=True)


def _unit_numbers(text: str, hidden: int) -> list[int]:
    numbers: set[int] = set()
    for item in text.split(","):
        found = re.fullmatch(r"\s*(\d+)(?:(?:-|\.\.)(\d+))?\s*", item)
        if not found or not int(found[1]) <= int(found[2] or found[1]) < hidden:
            raise ProbeError(f"Give units from 0 to {hidden - 1}, such as 0,2-3, not {item!r}.")
        numbers |= set(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(numbers)
