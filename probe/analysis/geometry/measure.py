"""Project the states, and measure in the full space how each variable groups them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from probe.analysis.geometry.clusters import FEWEST_POINTS, Clusters, clustering
from probe.analysis.geometry.conjectures import Encode, Nearness, analogy, coreference
from probe.analysis.geometry.stack import StackPath, as_data, stack_paths
from probe.analysis.tools.points import (
    Projection,
    first_of_each,
    last_rows,
    prefixes,
    side_by_side,
)
from probe.analysis.tools.variables import StateOptions, variables_in
from probe.errors import NotApplicable, log, unknown
from probe.models.sites import Site, Sites
from probe.recording.trace import Trace
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.base import Example, Tokens

MOST_POINTS_DRAWN = 3000
READABLE_LENGTH = 8
UMAP_NEIGHBOURS = 15


@dataclass(frozen=True)
class GeometryOptions(StateOptions):
    part: str = option("hidden", "A state or gate of the top layer, or of another: layer0/cell.")
    text: str | None = option(None, "The input whose path is drawn.")
    umap: bool = option(False, "Draw with UMAP rather than PCA.")


@dataclass(frozen=True)
class Geometry:
    part: str
    points: np.ndarray
    axis_labels: list[str]
    explained: list[float]
    colourings: dict[str, np.ndarray]
    path: np.ndarray
    path_tokens: Tokens
    clusters: dict[str, Clusters]
    coreference: Nearness
    analogy: Nearness
    names_its_part: bool = field(default=False, kw_only=True)
    stacks: Sequence[StackPath] = field(default=(), kw_only=True)


def measure(run: Run, options: GeometryOptions) -> Geometry:
    examples, chosen = options.examples(run), options.chosen()
    inputs = [example.input for example in examples]
    followed = readable(inputs) if options.text is None else run.tokenize(options.text)
    site = part_of(run.network.sites, options.part)
    name = site.name
    trace = run.states(examples, name.__eq__)
    variables = variables_in(trace, chosen)
    found = laid_out(
        trace,
        site,
        variables,
        coloured=list(chosen) or [run.task.state_variable or list(variables)[-1]],
        path=side_by_side(run.states([Example(followed)], name.__eq__), [name]),
        path_tokens=followed + run.network.closing,
        options=options,
        untrained=run.states(examples, name.__eq__, untrained=True),
    )

    def encode(inputs: Sequence[Tokens], untrained: bool) -> np.ndarray:
        ends = run.states([Example(tokens) for tokens in inputs], name.__eq__, untrained=untrained)
        return side_by_side(ends, [name])[last_rows(ends)]

    encoders: dict[str, Encode] = {
        "trained": partial(encode, untrained=False),
        "untrained": partial(encode, untrained=True),
    }
    sites = run.network.sites
    return replace(
        found,
        coreference=coreference(run, examples, encoders) if run.task.answers_are_names else {},
        analogy=analogy(offered, encoders) if (offered := run.task.analogy()) else {},
        stacks=stack_paths(run, followed),
        names_its_part=sites.top_needs_naming or site != sites.find("hidden"),
    )


def laid_out(
    trace: Trace,
    site: Site,
    variables: Mapping[str, np.ndarray],
    *,
    coloured: Sequence[str],
    path: np.ndarray,
    path_tokens: Tokens,
    options: GeometryOptions,
    untrained: Trace | None = None,
) -> Geometry:
    """All that takes only states: the picture, and the clusters."""
    read = prefixes(trace)
    rows = first_of_each(read)
    if len(rows) < FEWEST_POINTS:
        raise NotApplicable(f"it has {len(rows)} distinct states, and it takes {FEWEST_POINTS}")
    states = side_by_side(trace, [site.name])[rows]
    before = None if untrained is None else side_by_side(untrained, [site.name])[rows]
    drawn = np.random.default_rng(options.seed).permutation(len(rows))[:MOST_POINTS_DRAWN]
    projection, together = Projection.fit(states), np.vstack([states[drawn], path])
    points, labels = projection(together), projection.labels
    if options.umap:
        points, labels = _umap(together, options.seed), ["UMAP 1", "UMAP 2"]
    rivals = {
        "current word": trace["encoder/tokens"][rows],
        "position": np.array([len(read[row]) for row in rows]),
    }
    inputs = np.searchsorted(trace["encoder/offsets"], rows, side="right")
    clusters = {
        key: clustering(states, before, values[rows], rivals, inputs)
        for key, values in variables.items()
    }
    return Geometry(
        part=site.short_name,
        points=points[: len(drawn)],
        axis_labels=labels,
        explained=projection.explained.tolist(),
        colourings={key: variables[key][rows][drawn] for key in coloured},
        path=points[len(drawn) :],
        path_tokens=path_tokens,
        clusters={key: found for key, found in clusters.items() if found},
        coreference={},
        analogy={},
    )


def summary(found: Geometry) -> dict[str, Any]:
    def keyed(scores: Nearness) -> Nearness | None:
        return {label.replace(" ", "_"): each for label, each in scores.items()} or None

    return {
        "part": found.part,
        "explained_variance": found.explained,
        "variables": found.clusters,
        "coreference": keyed(found.coreference),
        "analogy": keyed(found.analogy),
        **({"stacks": [as_data(path) for path in found.stacks]} if found.stacks else {}),
    }


def readable(inputs: Sequence[Tokens]) -> Tokens:
    """The input whose path is of the handiest length to draw."""
    return min(inputs, key=lambda tokens: abs(len(tokens) - READABLE_LENGTH))


def part_of(sites: Sites, part: str) -> Site:
    site = sites.find(part)
    if site is None or site not in sites.states():
        raise unknown("part", part, [each.short_name for each in sites.states()])
    return site


def _umap(points: np.ndarray, seed: int) -> np.ndarray:
    log.info("Loading and compiling UMAP, which can take a minute or two…")
    import umap

    neighbours = min(UMAP_NEIGHBOURS, len(points) - 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "compatibility_layout", FutureWarning)
        reducer = umap.UMAP(n_neighbors=neighbours, random_state=seed, n_jobs=1, init="pca")
        return reducer.fit_transform(points)
