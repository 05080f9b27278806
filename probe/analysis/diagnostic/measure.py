"""Decode each of a run's variables: now, over training, and on inputs that it was not given."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.decoding import Decoded, decode
from probe.analysis.diagnostic.readers import VariableReader, validated_reader
from probe.analysis.diagnostic.rows import RowIndex, Rows, numbers_in, top_hidden, usable_rows
from probe.analysis.tools.points import prefixes
from probe.analysis.tools.variables import Function, StateOptions, variables_in
from probe.errors import NotApplicable
from probe.models.sites import Side, Sites
from probe.recording.capture import Keep
from probe.recording.trace import Trace
from probe.results.wording import joined
from probe.runs.run import Run
from probe.tasks.base import Example

DEEPER_INPUTS = 100
DEEPER_BY = 2
MOST_EPOCHS = 25


@dataclass(frozen=True)
class Diagnostic:
    variables: dict[str, Decoded]
    skipped: dict[str, str]
    curriculum: dict[int, int]
    """The epoch at which each complexity came in."""
    named_sites: list[str] = field(default_factory=list, kw_only=True)

    @property
    def source(self) -> str:
        """What was read, in words."""
        if self.named_sites:
            return f"the output of {joined(self.named_sites)}"
        return "the top layer’s hidden state"


@dataclass(frozen=True)
class Variable:
    """One that has rows enough to be decoded."""

    name: str
    values: np.ndarray
    """At every row of its side."""
    index: RowIndex
    rows: Rows
    rng: np.random.Generator


def measure(run: Run, options: StateOptions) -> Diagnostic:
    examples, chosen = options.examples(run), options.chosen()
    trace = run.states(examples)
    untrained = run.states(examples, _on_top(trace.sites), untrained=True, like=trace)
    deeper = _deeper(run, np.random.default_rng(options.seed))
    usable, skipped = usable_variables(trace, chosen, options, withholds=True)
    if not usable:
        raise none_usable(skipped)
    variables = {}
    for key, each in usable.items():
        rows, index = each.rows, each.index
        variables[key] = decoded = decode(trace, index, rows, each.rng, untrained=untrained)
        states = top_hidden(trace, rows.side)
        reader = validated_reader(states[rows.rows], rows.labels, rows.folds.groups)
        unseen = index.distinct[index.withheld[index.distinct]]
        decoded.scores["withheld"] = _transfer(reader, states[unseen], each.values[unseen])
        if deeper is not None and rows.side == "encoder":  # only its rows are prefixes
            decoded.scores["deeper"] = _on_deeper(run, deeper, reader, each.name, chosen)
    curriculum = _over_training(run, examples, trace, usable, variables)
    return Diagnostic(variables, skipped, curriculum, named_sites=named_sites(trace.sites))


def usable_variables(
    trace: Trace, chosen: Mapping[str, Function | None], options: StateOptions, withholds: bool
) -> tuple[dict[str, Variable], dict[str, str]]:
    """By their keys in the results: those that can be decoded, and why the others cannot."""
    usable, skipped = {}, {}
    for side in filter(trace.sites.top, trace.sides):
        index = RowIndex.of(trace, side, withholds=withholds)
        for name, values in _wanted(trace, chosen, side):
            key = name if side == "encoder" else f"decoder/{name}"
            rng = np.random.default_rng(options.seed)
            try:
                rows = usable_rows(trace, side, index, values, options.sample // 4, rng)
            except NotApplicable as refusal:
                skipped[key] = str(refusal)
            else:
                usable[key] = Variable(name, values, index, rows, rng)
    return usable, skipped


def none_usable(skipped: Mapping[str, str]) -> NotApplicable:
    causes = "; ".join(f"{name}: {cause}" for name, cause in skipped.items())
    return NotApplicable(f"no variable can be decoded ({causes})")


def named_sites(sites: Sites) -> list[str]:
    """Those that are read, if they are not simply the top layer's hidden state."""
    return [site.short_name for site in sites.top()] if sites.top_needs_naming else []


def summary(found: Diagnostic) -> dict[str, Any]:
    variables = {name: each.summary() for name, each in found.variables.items()}
    return {"variables": variables, "skipped_variables": found.skipped}


def _wanted(
    trace: Trace, chosen: Mapping[str, Function | None], side: Side
) -> Iterator[tuple[str, np.ndarray]]:
    """Each variable's name, and its value at each row."""
    is_restricted = None in chosen.values()
    for name, values in variables_in(trace, chosen, side).items():
        if (name in chosen or not is_restricted) and (side, name) != ("decoder", "previous"):
            yield name, values


def _on_top(sites: Sites) -> Keep:
    return {site.name for site in (*sites.top("encoder"), *sites.top("decoder"))}.__contains__


def _transfer(reader: VariableReader, states: np.ndarray, values: np.ndarray) -> float | None:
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
    predicted, all_tested = reader.predict(states[known]), np.ones(known.sum(), dtype=bool)
    return scoring.score(scoring.credit(predicted, labels[known], all_tested))


def _deeper(run: Run, rng: np.random.Generator) -> Trace | None:
    deepest = max(run.task.complexity_of(e.input) for split in run.splits.values() for e in split)
    drawn = run.task.sample(deepest + DEEPER_BY, DEEPER_INPUTS, rng)
    examples = [example for example in drawn if run.network.takes(example.input)]
    return run.states(examples, _on_top(run.network.sites)) if examples else None


def _on_deeper(
    run: Run, trace: Trace, reader: VariableReader, name: str, chosen: Mapping[str, Function | None]
) -> float | None:
    own = {key: function for key, function in chosen.items() if function}
    if (values := variables_in(trace, own).get(name)) is None:
        return None
    depths = np.array([run.task.complexity_of(prefix) for prefix in prefixes(trace)])
    beyond = depths > depths.max() - DEEPER_BY
    return _transfer(reader, top_hidden(trace, "encoder")[beyond], values[beyond])


def _over_training(
    run: Run,
    examples: list[Example],
    final: Trace,
    usable: Mapping[str, Variable],
    variables: Mapping[str, Decoded],
) -> dict[int, int]:
    """Fill in each variable's score at the epochs that were kept; return the curriculum."""
    if run.epoch is not None or not run.epochs:
        return {}
    spacing = math.ceil(len(run.epochs) / MOST_EPOCHS)
    for epoch in run.epochs[::spacing]:
        trace = run.at(epoch).states(examples, _on_top(final.sites), like=final)
        for name, variable in usable.items():
            rows = variable.rows
            states = top_hidden(trace, rows.side)[rows.rows]
            variables[name].by_epoch[epoch] = scoring.held_out_score(
                states, rows.labels, rows.folds
            )
    return run.history.groupby("complexity")["epoch"].min().iloc[1:].to_dict()
