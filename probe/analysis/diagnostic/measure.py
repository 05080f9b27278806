"""Decode each of a run's variables: now, over training, and on inputs that it was not given."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.decoding import Decoded, decode
from probe.analysis.diagnostic.readers import Reader, validated_reader
from probe.analysis.diagnostic.rows import Layout, Rows, numbers_in, top_hidden, usable_rows
from probe.analysis.tools.points import prefixes
from probe.analysis.tools.variables import Function, StateOptions, variables_in
from probe.errors import NotApplicable
from probe.models.sites import Side, Sites
from probe.recording.capture import Keep
from probe.recording.trace import Trace
from probe.runs.run import Run
from probe.tasks.base import Example

DEEPER_INPUTS = 100
MOST_EPOCHS = 25


@dataclass(frozen=True)
class Diagnostic:
    variables: dict[str, Decoded]
    skipped: dict[str, str]
    curriculum: dict[int, int]
    """The epoch at which each complexity came in."""
    named_sites: list[str] = field(default_factory=list, kw_only=True)


def measure(run: Run, options: StateOptions) -> Diagnostic:
    examples, chosen = options.examples(run), options.chosen()
    trace = run.states(examples)
    untrained = run.states(examples, _on_top(trace.sites), untrained=True, like=trace)
    deeper = _deeper(run, np.random.default_rng(options.seed))
    variables, skipped, used = {}, {}, {}
    for side in filter(trace.sites.top, trace.sides):
        layout = Layout.of(trace, side)
        for key, name, values in wanted_variables(trace, chosen, side):
            rng = np.random.default_rng(options.seed)
            try:
                used[key] = rows = usable_rows(
                    trace, side, layout, values, options.sample // 4, rng
                )
            except NotApplicable as refusal:
                skipped[key] = str(refusal)
                continue
            variables[key] = decoded = decode(trace, layout, rows, rng, untrained=untrained)
            reader = validated_reader(
                top_hidden(trace, side)[rows.rows], rows.labels, rows.split.groups
            )
            unseen = layout.distinct[layout.withheld[layout.distinct]]
            decoded.scores["withheld"] = _transfer(
                reader, top_hidden(trace, side)[unseen], values[unseen]
            )
            decoded.scores["deeper"] = deeper and _on_deeper(run, deeper, reader, name, chosen)
    if not variables:
        causes = "; ".join(f"{name}: {cause}" for name, cause in skipped.items())
        raise NotApplicable(f"no variable can be decoded ({causes})")
    curriculum = _over_training(run, examples, trace, used, variables)
    named = [site.short_name for site in trace.sites.top() if trace.sites.top_needs_naming]
    return Diagnostic(variables, skipped, curriculum, named_sites=named)


def summary(found: Diagnostic) -> dict[str, Any]:
    variables = {name: each.summary() for name, each in found.variables.items()}
    return {"variables": variables, "skipped_variables": found.skipped}


def wanted_variables(
    trace: Trace, chosen: Mapping[str, Function | None], side: Side
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each one's key in the results, its name, and its value at each row."""
    is_restricted = None in chosen.values()
    for name, values in variables_in(trace, chosen, side).items():
        if (name in chosen or not is_restricted) and (side, name) != ("decoder", "previous"):
            yield name if side == "encoder" else f"decoder/{name}", name, values


def _on_top(sites: Sites) -> Keep:
    return {site.name for site in (*sites.top("encoder"), *sites.top("decoder"))}.__contains__


def _transfer(reader: Reader, states: np.ndarray, values: np.ndarray) -> float | None:
    """The score on other rows, as far as their values are numbers, or classes that it has met."""
    if reader.classes is None:
        labels = numbers_in(values)
        known = np.isfinite(labels)
    else:
        labels = values.astype(str)
        known = np.isin(labels, reader.classes)
    known &= np.isfinite(states).all(axis=1)
    if not known.any() or (reader.classes is None and np.ptp(labels[known]) == 0):
        return None
    return scoring.score(scoring.credit(reader.predict(states[known]), labels[known], known[known]))


def _deeper(run: Run, rng: np.random.Generator) -> Trace | None:
    deepest = max(run.task.complexity_of(e.input) for split in run.splits.values() for e in split)
    drawn = run.task.sample(deepest + 2, DEEPER_INPUTS, rng)
    examples = [example for example in drawn if run.network.takes(example.input)]
    return run.states(examples, _on_top(run.network.sites)) if examples else None


def _on_deeper(
    run: Run, trace: Trace, reader: Reader, name: str, chosen: Mapping[str, Function | None]
) -> float | None:
    own = {key: function for key, function in chosen.items() if function}
    if (values := variables_in(trace, own).get(name)) is None:
        return None
    depths = np.array([run.task.complexity_of(prefix) for prefix in prefixes(trace)])
    beyond = depths > depths.max() - 2
    return _transfer(reader, top_hidden(trace, "encoder")[beyond], values[beyond])


def _over_training(
    run: Run,
    examples: list[Example],
    final: Trace,
    used: Mapping[str, Rows],
    variables: Mapping[str, Decoded],
) -> dict[int, int]:
    """Fill in each variable's score at the epochs that were kept; return the curriculum."""
    epochs = run.epochs if run.epoch is None else []
    for epoch in epochs[:: max(1, math.ceil(len(epochs) / MOST_EPOCHS))]:
        trace = run.at(epoch).states(examples, _on_top(final.sites), like=final)
        for name, rows in used.items():
            states = top_hidden(trace, rows.side)[rows.rows]
            variables[name].by_epoch[epoch] = scoring.held_out_score(
                states, rows.labels, rows.split
            )
    if not epochs:
        return {}
    return run.history.groupby("complexity")["epoch"].min().iloc[1:].to_dict()
