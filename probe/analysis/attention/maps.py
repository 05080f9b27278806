"""Heat maps of attention, as the network decodes freely."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from probe.models.sites import Site
from probe.recording.trace import Trace
from probe.results.parts import HeatMap
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens
from probe.tasks.offers import Binding

ADDED = "(added tokens)"
"""The column for a start token, or for others that a user's model adds."""
LEAST_SHOWN = 0.01
"""The weight from which that column is shown."""


def maps_of_heads(
    run: Run, sites: Sequence[Site], inputs: Sequence[Tokens]
) -> dict[str, list[HeatMap]]:
    """By site, a map for each input."""
    trace = _traced(run, sites, inputs)
    return {site.name: _maps(trace, [site], inputs) for site in sites}


def maps_of_decoder(run: Run, inputs: Sequence[Tokens]) -> list[HeatMap]:
    """For each input, the mean of the heads with which the decoder looks at it."""
    if not inputs:
        return []
    sites = run.network.sites.attention()
    return _maps(_traced(run, sites, inputs), sites, inputs)


def with_object_marked(run: Run, binding: Binding | None, heat: HeatMap) -> HeatMap:
    """For a decoder's map. A sentence with no object has no such row."""
    if binding is None:
        return heat
    target = run.task.answer(tuple(heat.label.split())) or ()
    has_row = binding.step < min(len(target), len(heat.rows))
    return replace(heat, marked_row=binding.step) if has_row else heat


def largest_weights(heat: HeatMap) -> list[float]:
    """Of each row, on a word."""
    words = len(heat.columns) - 1 if heat.columns[-1] == ADDED else len(heat.columns)
    return [max(row[:words]) for row in heat.values]


def mean_peak(maps: Sequence[HeatMap]) -> float:
    return float(np.mean([weight for heat in maps for weight in largest_weights(heat)]))


def _traced(run: Run, sites: Sequence[Site], inputs: Sequence[Tokens]) -> Trace:
    names = {site.name for site in sites}
    return run.states([Example(tokens) for tokens in inputs], names.__contains__)


def _maps(trace: Trace, sites: Sequence[Site], inputs: Sequence[Tokens]) -> list[HeatMap]:
    """Of the mean of some heads, which all look from one side over one side."""
    side, over = sites[0].side, sites[0].over
    row_names = trace["decoder/outputs" if side == "decoder" else "encoder/tokens"]
    maps = []
    for tokens, steps, source in zip(inputs, trace.rows(side), trace.rows(over), strict=True):
        columns = trace[f"{over}/tokens"][source].tolist()
        weights = np.mean([trace[site.name][steps, : len(columns)] for site in sites], axis=0)
        elsewhere = 1 - weights.sum(axis=1, keepdims=True)
        if elsewhere.max() > LEAST_SHOWN:
            columns.append(ADDED)
            weights = np.hstack([weights, elsewhere.clip(0)])
        values = weights.astype(float).round(4).tolist()
        maps.append(HeatMap(" ".join(tokens), columns, row_names[steps].tolist(), values))
    return maps
