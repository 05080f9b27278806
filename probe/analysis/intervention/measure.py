"""Swap or erase part of a state, and count how often the answer follows the task's logic."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from probe.analysis.intervention.bench import Bench, Scores
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.linear import LinearReader
from probe.analysis.tools.points import first_of_each, last_rows, prefixes, side_by_side
from probe.analysis.tools.variables import StateOptions, variables_in
from probe.errors import NotApplicable, ProbeError, listing
from probe.models.sites import Site, Sites
from probe.recording.trace import Trace
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.base import Example, Tokens
from probe.tasks.offers import Junction, Swap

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
    all_changed: float | None
    """Where the site may be a copy that later steps never read: `changed`, if all is swapped."""


@dataclass(frozen=True)
class Intervention:
    effects: list[Effect]
    skipped: dict[str, str]


@dataclass(frozen=True)
class _Target:
    name: str
    basis: np.ndarray  # [units, dimensions]
    swaps: Sequence[Swap]
    is_variable: bool = False


def measure(run: Run, options: InterventionOptions) -> Intervention:
    run, rng = as_classifier(run), np.random.default_rng(options.seed)
    sites = _state_of(run.network.sites, options.layer)
    names = [site.name for site in sites]
    chosen = options.chosen() or dict.fromkeys(filter(None, [run.task.state_variable]))
    trace = run.states(options.examples(run), names.__contains__)
    states, variables = side_by_side(trace, names), variables_in(trace, chosen)
    effects, skipped = [], {}
    for junction in run.task.junctions(run.trained_complexities[-1], options.pairs, rng):
        swaps, rows = _answered_rightly(run, junction), _rows_at(junction, trace)
        targets = [_Target(name, basis, swaps) for name, basis in _parts(sites, options.units)]
        for name in chosen:
            known = rows[variables[name][rows] != ""]
            differing = _differing_in(run, name, options, swaps)
            if len(set(variables[name][known])) < 2 or len(differing) < FEWEST_PAIRS:
                skipped[name] = "it hardly varies between the pairs where the swap is made"
                continue
            basis = LinearReader.fit(states[known], variables[name][known]).subspace()
            targets.insert(0, _Target(f"{name} subspace", basis, differing, is_variable=True))
        for target in targets:
            used = target.swaps[: options.pairs]
            bench = Bench(run, names, junction, used, states[rows].mean(axis=0))
            effects.append(_effect(target, bench, rng))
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
        "all_changed",
    )
    effects = {each.target: {key: getattr(each, key) for key in keys} for each in found.effects}
    return {"effects": effects, "skipped_variables": found.skipped}


def _state_of(sites: Sites, layer: int | None) -> list[Site]:
    layers = sites.layers()
    if layer is not None and layer not in layers:
        raise ProbeError(f"There is no layer {layer}; this network's are 0 to {layers[-1]}.")
    state = sites.state_of(layers[-1] if layer is None else layer)
    if len(modules := sorted({site.module for site in state})) > 1:
        raise NotApplicable(
            f"its layer has several parts side by side ({listing(modules)}); leave one to edit by "
            'naming the other submodules with `sites={NAME: "activation"}` (--site NAME=activation)'
        )
    return state


def _rows_at(junction: Junction, trace: Trace) -> np.ndarray:
    read, ends = prefixes(trace), set(last_rows(trace).tolist())
    rows = [row for row in range(len(read)) if junction.holds(read[row], row in ends)]
    if not rows:
        raise NotApplicable("none of the inputs has a state at which to intervene")
    return np.array(rows)[first_of_each([read[row] for row in rows])]


def _effect(target: _Target, bench: Bench, rng: np.random.Generator) -> Effect:
    units, dimensions = target.basis.shape
    real = bench.scores(target.basis)
    controls = [
        bench.scores(np.linalg.qr(rng.normal(size=(units, dimensions)))[0])
        for _ in range(RANDOM_SUBSPACES)
    ]
    control = Scores(*np.mean(controls, axis=0).tolist())
    all_it_has = bench.model.is_whole_state(bench.names, at_first_token=not any(bench.positions))
    is_carried = all(bench.model.sites[name].carried for name in bench.names)
    return Effect(
        target=f"{target.name} {bench.junction.label}".strip(),
        dimensions=dimensions,
        pairs=len(bench.swaps),
        followed=real.followed,
        random=control.followed,
        changed=real.changed,
        erased=real.survived_erasing,
        random_erased=control.survived_erasing,
        whole_state=all_it_has and dimensions == units,
        is_variable=target.is_variable,
        all_changed=None if is_carried else bench.scores(np.eye(units)).changed,
    )


def _answered_rightly(run: Run, junction: Junction) -> list[Swap]:
    """Only if both inputs are answered rightly can a change be put down to the swap."""
    inputs = [tokens for swap in junction.swaps for tokens in (swap.base, swap.spliced)]
    outputs = zip(inputs, run.network.outputs(inputs), strict=True)
    right = {tokens for tokens, output in outputs if output == run.task.answer(tokens)}
    swaps = [swap for swap in junction.swaps if swap.base in right and swap.spliced in right]
    if len(swaps) < FEWEST_PAIRS:
        raise NotApplicable(
            f"it answers both inputs rightly in only {len(swaps)} of {len(junction.swaps)} pairs, "
            f"and it takes {FEWEST_PAIRS} to tell what a swap does"
        )
    return swaps


def _differing_in(
    run: Run, name: str, options: InterventionOptions, swaps: Sequence[Swap]
) -> list[Swap]:
    """The swaps that would change the variable; all, if it is known only by column."""
    own = {key: function for key, function in options.chosen().items() if function}

    def values(inputs: list[Tokens], positions: list[int]) -> np.ndarray | None:
        trace = run.states([Example(tokens) for tokens in inputs], lambda site: False)
        found = variables_in(trace, own).get(name)
        return None if found is None else found[trace.rows_at(positions)]

    before = values([swap.base for swap in swaps], [swap.position for swap in swaps])
    after = values([swap.source for swap in swaps], [swap.source_position for swap in swaps])
    if before is None or after is None:
        return list(swaps)
    return [swap for swap, old, new in zip(swaps, before, after, strict=True) if old != new]


def _parts(sites: Sequence[Site], units: str | None) -> Iterator[tuple[str, np.ndarray]]:
    """The subspaces that need no fitting: chosen units of the first site, and each site whole."""
    widths = [site.width or 0 for site in sites]
    axes = np.eye(sum(widths))
    if units is not None:
        yield "chosen units", axes[:, _unit_numbers(units, widths[0])]
    for site, basis in zip(sites, np.hsplit(axes, np.cumsum(widths)[:-1]), strict=True):
        yield site.part or site.module, basis


def _unit_numbers(text: str, hidden: int) -> list[int]:
    numbers: set[int] = set()
    for item in text.split(","):
        found = re.fullmatch(r"\s*(\d+)(?:(?:-|\.\.)(\d+))?\s*", item)
        if not found or not int(found[1]) <= int(found[2] or found[1]) < hidden:
            raise ProbeError(f"Give units from 0 to {hidden - 1}, such as 0,2-3, not {item!r}.")
        numbers |= set(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(numbers)
