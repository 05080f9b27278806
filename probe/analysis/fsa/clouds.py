"""The network's states as points, each labelled with the machine's state."""

from dataclasses import dataclass

import numpy as np

from probe.analysis.tools.points import (
    Projection,
    Separation,
    first_of_each,
    prefixes,
    side_by_side,
)
from probe.automata.moore import Moore
from probe.recording.sample import bounded_sample
from probe.runs.run import Run
from probe.tasks.grammar import Grammar, spell

MOST_POINTS = 1500


@dataclass(frozen=True)
class Cloud:
    """Recorded states in two dimensions, and how well the machine's states separate in all."""

    points: np.ndarray
    axis_labels: list[str]
    states: np.ndarray
    silhouette: float
    nearest_mean: float


def state_clouds(run: Run, grammar: Grammar, machine: Moore) -> dict[str, Cloud]:
    """Nothing for a model without a running state, as a prefix then has no one point."""
    sites = run.network.sites
    names = [site.name for layer in sites.layers() for site in sites.state_of(layer)]
    if not names or not sites.causal:
        return {}
    examples, clouds = bounded_sample(run.splits), {}
    for which in ("trained", "untrained"):
        trace = run.states(examples, names.__contains__, untrained=which == "untrained")
        read = prefixes(trace)
        parsed = {row: grammar.parse_prefix(read[row]) for row in first_of_each(read)}
        rows = np.array([row for row, moves in parsed.items() if spell(moves) == read[row]])
        rows = np.random.default_rng(0).permutation(rows)[:MOST_POINTS]
        points = side_by_side(trace, names)[rows]
        states = np.array([machine.path(parsed[row])[-1] for row in rows])
        projection = Projection.fit(points)
        separation = Separation(points)
        clouds[which] = Cloud(
            points=projection(points),
            axis_labels=projection.labels,
            states=states,
            silhouette=separation.silhouette(states),
            nearest_mean=separation.nearest_mean(states),
        )
    return clouds
