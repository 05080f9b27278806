"""Erase each variable at each place, check that it is gone, and see what the outputs do.

The eraser is fitted to half of the inputs. That a classifier learns nothing from those is LEACE's
guarantee. The harder test is one that learns from other inputs, whose means the eraser never saw.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from probe.analysis.intervention.erasure.leace import Eraser
from probe.analysis.intervention.given_pairs import read_given_pairs
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.passes import vectors_for
from probe.analysis.intervention.places import (
    SiteGroup,
    from_start,
    missing_position,
    vector_groups,
)
from probe.analysis.intervention.thresholds import (
    FEWEST_FOR_NO_EFFECT,
    NO_EFFECT,
    is_clear,
    is_decodable,
)
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.linear import LinearReader
from probe.analysis.tools.progress import doing
from probe.analysis.tools.variables import variables_in
from probe.errors import NotApplicable
from probe.models.interface import Model, is_right
from probe.models.sites import At, Edit, Side
from probe.results.wording import counted
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens

Verdict = Literal["needed", "not-needed", "not-decodable", "cannot-tell"]
FEWEST_INPUTS = 60
FEWEST_UNCOMMON = 20
LEAD_LEFT = 0.15
"""A variable is gone if a new classifier keeps at most this share of the lead over a guess."""
GRAIN = 1e-3
"""Of the states' spread. A classifier rescales, and would read the rounding that erasure leaves."""


@dataclass(frozen=True)
class Aftermath:
    """Of one eraser, or of none, on held-out inputs."""

    decoded: float
    """The accuracy of a new linear classifier, trained on the eraser's inputs."""
    relearned: float
    """The same, trained on half of the held-out inputs."""
    changed: float
    """The share of outputs that are no longer the network's own."""
    lost: float
    """That share, of what would change if the new outputs were unrelated to the old: 1 − kappa.

    A network that is left with one answer has lost all, however seldom it gave another.
    """
    right: float | None
    """The share that are right, if all have targets."""

    @property
    def best_reading(self) -> float:
        return max(self.decoded, self.relearned)


@dataclass(frozen=True, kw_only=True)
class Erasure:
    variable: str
    site: str
    position: int
    dimensions: int
    inputs: int
    """Held out from the eraser. Classifiers are scored on half of them."""
    uncommon: int
    """Those of them that do not get the network's commonest output."""
    guessed: float
    before: Aftermath
    erased: Aftermath
    shuffled: Aftermath

    @property
    def name(self) -> str:
        return f"{self.variable} in {self.site} at {self.position}"

    @property
    def is_gone(self) -> bool:
        """From held-out inputs too. With few inputs for each value, the eraser's means are off."""
        lead = self.erased.best_reading - self.guessed
        return lead <= LEAD_LEFT * (self.before.decoded - self.guessed)

    @property
    def outputs_vary(self) -> bool:
        return self.uncommon >= FEWEST_UNCOMMON

    @property
    def are_enough_scored(self) -> bool:
        return self.inputs // 2 >= FEWEST_FOR_NO_EFFECT

    @property
    def verdict(self) -> Verdict:
        if not is_decodable(self.before.decoded, self.guessed):
            return "not-decodable"
        if not self.outputs_vary:
            return "cannot-tell"
        if is_clear(self.erased.lost, self.shuffled.lost):
            return "needed"
        if self.are_enough_scored and self.is_gone and self.erased.lost <= NO_EFFECT:
            return "not-needed"
        return "cannot-tell"


@dataclass(frozen=True)
class _Labelled:
    """The inputs in which a variable has a value at one position."""

    variable: str
    position: int
    examples: Sequence[Example]
    positions: np.ndarray
    labels: np.ndarray


def measure(run: Run, options: InterventionOptions) -> list[Erasure]:
    run = as_classifier(run)
    groups = vector_groups(run.network.sites, options.site)
    if not (chosen := options.chosen() or dict.fromkeys(filter(None, [run.task.state_variable]))):
        raise NotApplicable(
            "its task has no variable to erase by default; name one with --variable"
        )
    examples = _examples(run, options)
    trace = run.states(examples, lambda name: False)
    cases = []
    for group in groups:
        values = variables_in(trace, chosen, group.side)
        for name in chosen:
            by_input = [values[name][rows] for rows in trace.rows(group.side)]
            labelled = _labelled(name, examples, by_input, group.side, options.position)
            cases += [(group, each) for each in labelled]
    return [_erasure(run.network, *case, options.seed) for case in cases]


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
    values: Sequence[np.ndarray],
    side: Side,
    chosen: Sequence[int],
) -> Iterator[_Labelled]:
    """By default at the encoder's last position, or at the decoder's first."""
    lengths = np.array([len(each) for each in values])
    for position in dict.fromkeys(chosen or [-1 if side == "encoder" else 0]):
        if (in_rows := from_start(position, lengths, side)).max() < 0:
            raise missing_position(position, {side: int(lengths.max())})
        rows = [row for row, at in enumerate(in_rows) if at >= 0 and values[row][at] != ""]
        labels = np.array([values[row][in_rows[row]] for row in rows])
        if len(rows) < FEWEST_INPUTS or len(set(labels)) < 2:
            has = f"{counted(len(set(labels)), 'value')} in {counted(len(rows), 'input')}"
            raise NotApplicable(
                f"at position {position} the {variable} has {has}, and to test an erasure takes "
                f"two values and {FEWEST_INPUTS} inputs"
            )
        yield _Labelled(variable, position, [examples[row] for row in rows], in_rows[rows], labels)


def _erasure(model: Model, group: SiteGroup, case: _Labelled, seed: int) -> Erasure:
    doing(f"erasing the {case.variable} from {group.name}")
    inputs, labels = [example.input for example in case.examples], case.labels
    states = vectors_for(model, inputs, group.names, case.positions).double().numpy()
    half, quarter = len(inputs) // 2, len(inputs) // 4
    fitting, held_out = slice(half), slice(half, None)
    relearning, scoring = slice(half, -quarter), slice(-quarter, None)
    own = model.outputs(inputs[held_out])
    mean, grain = states.mean(axis=0), GRAIN * (states - states.mean(axis=0)).std() or 1.0

    def aftermath(eraser: Eraser | None) -> Aftermath:
        left = np.round(((eraser(states) if eraser else states) - mean) / grain)

        def accuracy(taught_on: slice) -> float:
            reader = LinearReader.fit(left[taught_on], labels[taught_on])
            return float((reader.predict(left[scoring]) == labels[scoring]).mean())

        outputs = own
        if eraser:
            edit = _erasing(eraser, group, case.positions[held_out])
            outputs = model.outputs(inputs[held_out], [edit])
        changed = float(np.mean([new != old for new, old in zip(outputs, own, strict=True)]))
        return Aftermath(
            decoded=accuracy(fitting),
            relearned=accuracy(relearning),
            changed=changed,
            lost=changed and min(1.0, changed / _changed_by_chance(outputs, own)),
            right=_share_right(model, outputs, case.examples[held_out]),
        )

    eraser = Eraser.fit(states[fitting], labels[fitting])
    control = Eraser.fit(states[fitting], np.random.default_rng(seed).permutation(labels[fitting]))
    return Erasure(
        variable=case.variable,
        site=group.name,
        position=case.position,
        dimensions=eraser.rank,
        inputs=len(own),
        uncommon=len(own) - max(Counter(own).values()),
        guessed=float(np.unique(labels[scoring], return_counts=True)[1].max() / quarter),
        before=aftermath(None),
        erased=aftermath(eraser),
        shuffled=aftermath(control),
    )


def _changed_by_chance(outputs: Sequence[Tokens], own: Sequence[Tokens]) -> float:
    counts = Counter(own)
    return 1 - sum(counts[output] for output in outputs) / len(own) ** 2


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
    gone = None if found.verdict == "not-decodable" else found.is_gone
    return {"verdict": found.verdict, "gone": gone} | asdict(found)
