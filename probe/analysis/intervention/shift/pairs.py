"""The pairs of inputs between which a state is moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from probe.analysis.intervention.shift.bench import Bench
from probe.analysis.intervention.shift.layers import Layers
from probe.analysis.intervention.task_state import task_state
from probe.analysis.intervention.thresholds import FEWEST_PAIRS
from probe.analysis.tools.points import side_by_side
from probe.analysis.tools.variables import Function, variables_in
from probe.errors import NotApplicable
from probe.recording.trace import texts
from probe.results.wording import counted
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens
from probe.tasks.offers import Junction, Swap

HARDER = 5
"""How many times as many pairs are asked for, if the task first gives under half."""


@dataclass(frozen=True)
class Pairs:
    forth: Bench
    """Each base, whose partner is the source."""
    back: Bench
    """Each spliced input, whose partner is the base."""
    values: Mapping[str, np.ndarray]
    """Of each variable, in the base and in the source: [pairs, 2]."""
    share_kept: float
    """Of those that were drawn, the share that could be used."""

    def __len__(self) -> int:
        return len(self.forth.inputs)

    def only(self, rows: np.ndarray) -> Self:
        values = {name: each[rows] for name, each in self.values.items()}
        return type(self)(self.forth.only(rows), self.back.only(rows), values, self.share_kept)

    def first(self, count: int) -> Self:
        return self.only(np.arange(min(count, len(self))))

    def differing_in(self, name: str) -> Self:
        old, new = self.values[name].T
        return self.only(np.flatnonzero((old != new) & (old != "") & (new != "")))


def junctions_of(
    run: Run, given: Sequence[Example] | None, count: int, rng: np.random.Generator
) -> list[Junction]:
    def drawn(count: int) -> list[Junction]:
        if given is None:
            return run.task.junctions(run.trained_complexities[-1], count, rng)
        return run.task.junctions_among([example.input for example in given], count, rng)

    junctions = drawn(count)
    if any(len(junction.swaps) < count / 2 for junction in junctions):
        junctions = drawn(HARDER * count)
    if (found := min((len(junction.swaps) for junction in junctions), default=0)) < FEWEST_PAIRS:
        raise NotApplicable(
            f"{'its task gives' if given is None else 'the given inputs make'} "
            f"{counted(found, 'pair')} in which a swap should change the answer, and it takes "
            f"{FEWEST_PAIRS} to tell what a swap does"
        )
    return junctions


def _usable(
    run: Run, junction: Junction, by_own_answers: bool
) -> tuple[list[Swap], dict[Tokens, Tokens]]:
    """The swaps whose two inputs get two answers that count, and the network's outputs."""
    inputs = list(dict.fromkeys(t for swap in junction.swaps for t in (swap.base, swap.spliced)))
    outputs = dict(zip(inputs, run.network.outputs(inputs), strict=True))
    if by_own_answers:
        answers = {tokens: junction.answer_in(output) for tokens, output in outputs.items()}
        swaps = [swap for swap in junction.swaps if answers[swap.base] != answers[swap.spliced]]
        does, remedy = "gives two different answers", ""
    else:
        right = {tokens for tokens in inputs if outputs[tokens] == run.task.answer(tokens)}
        swaps = [swap for swap in junction.swaps if {swap.base, swap.spliced} <= right]
        does, remedy = "answers both inputs rightly", "; --answers own takes wrong answers too"
    if len(swaps) < FEWEST_PAIRS:
        raise NotApplicable(
            f"it {does} in {len(swaps)} of {len(junction.swaps)} pairs, and it takes "
            f"{FEWEST_PAIRS} to tell what a swap does{remedy}"
        )
    return swaps, outputs


def recorded_pairs(
    run: Run,
    junction: Junction,
    layers: Layers,
    variables: Mapping[str, Function | None],
    given: Sequence[Example] | None,
    by_own_answers: bool,
) -> Pairs:
    swaps, outputs = _usable(run, junction, by_own_answers)
    # A source and its spliced input begin alike, so one state serves for both.
    inputs = list(dict.fromkeys(tokens for swap in swaps for tokens in (swap.base, swap.source)))
    with_columns = {example.input: example for example in given or ()}
    examples = [with_columns.get(tokens, Example(tokens)) for tokens in inputs]
    trace = run.states(examples, layers.names.__contains__)
    starts = dict(zip(inputs, trace["encoder/offsets"].tolist(), strict=False))

    def from_start(tokens: Tokens, position: int) -> int:
        return position % (len(tokens) + len(run.network.closing))

    def answers(inputs: list[Tokens]) -> np.ndarray:
        return np.array([junction.answer_in(outputs[tokens]) for tokens in inputs])

    bases, spliced = [swap.base for swap in swaps], [swap.spliced for swap in swaps]
    in_base = np.array([from_start(swap.base, swap.position) for swap in swaps])
    in_source = np.array([from_start(swap.source, swap.source_position) for swap in swaps])
    base_rows = in_base + [starts[swap.base] for swap in swaps]
    source_rows = in_source + [starts[swap.source] for swap in swaps]
    states = side_by_side(trace, layers.names)
    # A column of the run's data has no value for new inputs.
    values = dict.fromkeys(variables, texts([""] * len(states)))
    values |= variables_in(trace, {name: own for name, own in variables.items() if own})
    values |= task_state(run.task, examples, trace)
    forth = Bench(
        model=run.network,
        answer_in=junction.answer_in,
        inputs=bases,
        positions=in_base,
        own_states=states[base_rows],
        other_states=states[source_rows],
        original=answers(bases),
        predicted=answers(spliced),
    )
    back = Bench(
        model=run.network,
        answer_in=junction.answer_in,
        inputs=spliced,
        positions=in_source,
        own_states=forth.other_states,
        other_states=forth.own_states,
        original=forth.predicted,
        predicted=forth.original,
    )
    rows = np.column_stack([base_rows, source_rows])
    in_pairs = {name: each[rows] for name, each in values.items()}
    return Pairs(forth, back, in_pairs, share_kept=len(swaps) / len(junction.swaps))
