"""Erase each variable at each place, check that it is gone, and see what the outputs do.

The eraser is fitted to half of the inputs. That a classifier learns nothing from those is LEACE's
guarantee. The harder test is one that learns from other inputs, whose means the eraser never saw.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from probe.analysis.intervention.erasure import changes, control
from probe.analysis.intervention.erasure.leace import Eraser
from probe.analysis.intervention.erasure.verdict import Aftermath, Erasure
from probe.analysis.intervention.given_pairs import read_given_pairs
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.passes import vectors_for
from probe.analysis.intervention.place_names import Place, figures_at
from probe.analysis.intervention.places import (
    SiteGroup,
    from_start,
    missing_position,
    vector_groups,
)
from probe.analysis.intervention.task_state import TASK_STATE, task_state
from probe.analysis.tools.linear import LinearReader
from probe.analysis.tools.progress import doing
from probe.analysis.tools.variables import variables_in
from probe.errors import NotApplicable
from probe.models.adapter.wrapped import Wrapped
from probe.models.interface import Model, is_right
from probe.models.sites import At, Edit, Side
from probe.results.wording import counted
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens

FEWEST_INPUTS = 60
MOSTLY_RIGHT = 0.9
GRAIN = 1e-3
"""Of the states' spread. A classifier rescales, and would read the rounding that erasure leaves."""


@dataclass(frozen=True)
class _Labelled:
    """The inputs in which a variable has a value at one position."""

    variable: str
    position: int
    examples: Sequence[Example]
    positions: np.ndarray
    values: Mapping[str, np.ndarray]
    """Of every variable, there."""


def measure(run: Run, options: InterventionOptions) -> list[Erasure]:
    groups = vector_groups(run.network.sites, options.site)
    if not (chosen := options.chosen() or dict.fromkeys(filter(None, [run.task.state_variable]))):
        raise NotApplicable(
            "its task has no variable to erase by default; name one with --variable"
        )
    examples = _examples(run, options)
    trace = run.states(examples, lambda name: False)
    cases = []
    for group in groups:
        values, offsets = variables_in(trace, chosen, group.side), trace[f"{group.side}/offsets"]
        values |= task_state(run.task, examples, trace, group.side)
        for name in chosen:
            labelled = _labelled(name, examples, values, offsets, group.side, options.position)
            cases += [(group, each) for each in labelled]
    return [_erasure(run, *case, options.seed) for case in cases]


def _examples(run: Run, options: InterventionOptions) -> list[Example]:
    """In a random order."""
    if options.has_pairs:
        given: Any = options.input
        inputs = [list(tokens) for pair in read_given_pairs(run, given) for tokens in pair]
        options = replace(options, input=inputs, method=("erasure",), step=None, dimensions=None)
    examples = options.examples(run)
    return [examples[at] for at in np.random.default_rng(options.seed).permutation(len(examples))]


def _labelled(
    variable: str,
    examples: Sequence[Example],
    values: Mapping[str, np.ndarray],
    offsets: np.ndarray,
    side: Side,
    chosen: Sequence[int],
) -> Iterator[_Labelled]:
    """By default at the encoder's last position, or at the decoder's first."""
    starts, lengths = offsets[:-1], np.diff(offsets)
    for position in dict.fromkeys(chosen or [-1 if side == "encoder" else 0]):
        if (in_rows := from_start(position, lengths, side)).max() < 0:
            raise missing_position(position, {side: int(lengths.max())})
        rows = np.flatnonzero((in_rows >= 0) & (values[variable][starts + in_rows] != ""))
        there = {name: each[starts[rows] + in_rows[rows]] for name, each in values.items()}
        if (distinct := len(set(there[variable]))) < 2 or len(rows) < FEWEST_INPUTS:
            raise NotApplicable(
                f"at position {position} the {variable} has {counted(distinct, 'value')} in "
                f"{counted(len(rows), 'input')}, and to test an erasure takes two values and "
                f"{FEWEST_INPUTS} inputs"
            )
        having = [examples[row] for row in rows.tolist()]
        yield _Labelled(variable, position, having, in_rows[rows], there)


def _erasure(run: Run, group: SiteGroup, case: _Labelled, seed: int) -> Erasure:
    doing(f"erasing the {case.variable} from {group.name}")
    model, labels = run.network, case.values[case.variable]
    inputs = [example.input for example in case.examples]
    states = vectors_for(model, inputs, group.names, case.positions).double().numpy()
    half, quarter = len(inputs) // 2, len(inputs) // 4
    fitting, held_out = slice(half), slice(half, None)
    relearning, scoring = slice(half, -quarter), slice(-quarter, None)
    all_own = model.outputs(inputs)
    own, positions = all_own[held_out], case.positions[held_out]
    mean, grain = states.mean(axis=0), GRAIN * (states - states.mean(axis=0)).std() or 1.0

    def outputs_with(eraser: Eraser) -> Sequence[Tokens]:
        return model.outputs(inputs[held_out], [_erasing(eraser, group, positions)])

    needed = {name: each[fitting] for name, each in _needed(run, case, all_own).items()}
    shuffled, within = control.shuffled(labels[fitting], needed, np.random.default_rng(seed))
    eraser, sham = (Eraser.fit(states[fitting], each) for each in (labels[fitting], shuffled))
    erased = outputs_with(eraser)
    at_stake = changes.tags_at_stake(own, erased, positions) if model.output == "tags" else list

    def aftermath(eraser: Eraser | None, outputs: Sequence[Tokens]) -> Aftermath:
        left = np.round(((eraser(states) if eraser else states) - mean) / grain)

        def accuracy(taught_on: slice) -> float:
            reader = LinearReader.fit(left[taught_on], labels[taught_on])
            return float((reader.predict(left[scoring]) == labels[scoring]).mean())

        is_changed = changes.differing(outputs, own)
        by_value = (is_changed[labels[held_out] == value] for value in set(labels[held_out]))
        changed = float(is_changed.mean())
        return Aftermath(
            decoded=accuracy(fitting),
            relearned=accuracy(relearning),
            changed=changed,
            worst_changed=max(float(each.mean()) for each in by_value),
            lost=changes.share_lost(changed, at_stake(outputs), at_stake(own)),
            right=_share_right(model, outputs, case.examples[held_out]),
        )

    return Erasure(
        variable=case.variable,
        place=Place.of(model, group, case.position),
        dimensions=eraser.rank,
        inputs=len(own),
        uncommon=len(own) - _commonest_count(at_stake(own)),
        other_values=len(own) - _commonest_count(labels[held_out]),
        guessed=_commonest_count(labels[scoring]) / quarter,
        shuffled_within=within,
        may_be_copy=_may_be_copy(model, group),
        before=aftermath(None, own),
        erased=aftermath(eraser, erased),
        shuffled=aftermath(sham, outputs_with(sham)),
    )


def _may_be_copy(model: Model, group: SiteGroup) -> bool:
    """No edit can rule it out: an output may be read from a copy that the next step never sees."""
    is_known = all(site.carried or site.role == "embedding" for site in group.sites)
    return isinstance(model, Wrapped) and not is_known


def _needed(run: Run, case: _Labelled, own: Sequence[Tokens]) -> dict[str, np.ndarray]:
    """What any solution must hold; but first, for a network that is none, its own answer."""
    model, state = run.network, case.values.get(TASK_STATE, np.array([]))
    needed = {str(run.task.state_variable): state} if len(set(state)) > 1 else {}
    if needed and model.ending:  # few inputs share a whole written output
        return needed
    targets = [each.target or output for each, output in zip(case.examples, own, strict=True)]
    right, given = (_answers(model, each, case.positions) for each in (targets, own))
    goes_its_own_way = (given == right).mean() < MOSTLY_RIGHT and len(set(given)) > 1
    return ({"output": given} if goes_its_own_way else {}) | needed | {"answer": right}


def _answers(model: Model, outputs: Sequence[Tokens], positions: np.ndarray) -> np.ndarray:
    """A tagger's is its tag at that position, or the one that it has for the whole input."""
    if model.output == "tags":
        outputs = [tags[at:][:1] or tags for tags, at in zip(outputs, positions, strict=True)]
    return np.array([" ".join(words) for words in outputs])


def _commonest_count(items: Iterable[object]) -> int:
    return max(Counter(items).values())


def _erasing(eraser: Eraser, group: SiteGroup, positions: np.ndarray) -> Edit:
    def erase(values: Tensor, at: At) -> Tensor:
        return torch.from_numpy(eraser(values.cpu().double().numpy()))

    return Edit(group.names, erase, positions.tolist())


def _share_right(
    model: Model, outputs: Sequence[Tokens], examples: Sequence[Example]
) -> float | None:
    if not all(example.target for example in examples):
        return None
    pairs = zip(outputs, examples, strict=True)
    return float(np.mean([is_right(output, each.target, model.output) for output, each in pairs]))


def summary(found: Sequence[Erasure]) -> dict[str, Any]:
    return {"erasure": {each.name: _figures(each) for each in found}}


def _figures(found: Erasure) -> dict[str, Any]:
    gone = found.is_gone if found.was_decodable else None
    return {"verdict": found.verdict, "doubt": found.doubt, "gone": gone} | figures_at(found)
