"""Pairs of inputs that differ in one thing, and to which the network gives two answers.

The answers are the network's own, right or wrong: a patch can only bring over what the network
does with the other input. That is what lets a network that fails be studied.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from probe.analysis.intervention.given_pairs import read_given_pairs
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.places import editable_sites
from probe.analysis.tools.substitution import substituted
from probe.errors import NotApplicable, ProbeError
from probe.models.interface import Model
from probe.models.sites import Edit
from probe.results.wording import counted
from probe.runs.run import Run
from probe.tasks.offers import InputPair, Tokens

GIVEN = "given"
TRIES_FOR_EACH = 5
SHORT = 12
"""A map costs the square of the length, so inputs of up to so many words are preferred."""


@dataclass(frozen=True)
class MinimalPairs:
    """Row 2n is the base of pair n, and row 2n + 1 its source."""

    difference: str
    """What they differ in, such as `subject`."""
    inputs: Sequence[Tokens]
    outputs: Sequence[Tokens]
    """With the end of a written output."""
    steps: np.ndarray
    """For each row, the step of the output that is its answer."""
    tried: int
    """With those that were left out, as the network gives both inputs one answer."""
    right: float | None
    """The share of pairs with two right outputs, if the task knows."""

    def __len__(self) -> int:
        return len(self.inputs) // 2

    @property
    def what(self) -> str:
        return in_words(self.difference)

    @property
    def described(self) -> str:
        count = counted(len(self), "given pair" if self.difference == GIVEN else "pair")
        return count if self.difference == GIVEN else f"{count} with another {self.difference}"

    @property
    def line_up(self) -> bool:
        """Whether a position is the same place in every pair."""
        rows = range(len(self.inputs))
        shapes = {(len(self.inputs[row]), self.differing_positions(row)[0]) for row in rows}
        return len(shapes) <= 1 and len(set(self.steps)) <= 1

    def answer(self, row: int) -> str:
        return self.outputs[row][self.steps[row]]

    def name(self, row: int) -> Tokens:
        """The words in which it differs from its partner."""
        return tuple(self.inputs[row][at] for at in self.differing_positions(row))

    def inputs_in(self, rows: np.ndarray) -> list[Tokens]:
        return [self.inputs[row] for row in rows]

    def differing_positions(self, row: int) -> list[int]:
        return _differing(self.inputs[row], self.inputs[row ^ 1])


def in_words(difference: str) -> str:
    return "what the given pairs differ in" if difference == GIVEN else f"the {difference}"


def partners(rows: np.ndarray) -> np.ndarray:
    """The other row of each one's pair."""
    return rows ^ 1


def minimal_pairs(run: Run, options: InterventionOptions) -> list[MinimalPairs]:
    """The user's, or else each kind that the task offers, or else inputs with a word replaced."""
    rng, step = np.random.default_rng(options.seed), options.step
    if step is not None and not run.network.ending:
        raise ProbeError("--step is for a network that writes sequences; this one gives a label.")
    given: Any = options.input
    choices: Iterable[Mapping[str, Sequence[InputPair]]]
    if given is not None:
        choices = [{GIVEN: read_given_pairs(run, given)}]
    elif (binding := run.task.binding(run.splits, rng)) and binding.minimal_pairs:
        choices, step = [binding.minimal_pairs], binding.step if step is None else step
    else:
        choices = _with_a_word_replaced(run, TRIES_FOR_EACH * options.pairs, rng)
    tried = 0
    for kinds in choices:
        found = [_answered(run, *kind, step, options.pairs, rng) for kind in kinds.items()]
        if any(found):
            return found
        tried += sum(each.tried for each in found)
    where = "" if step is None else f" at step {step}"
    raise NotApplicable(
        f"in none of {counted(tried, 'pair')} does it give two different answers{where}, so a "
        "patch has nothing to carry; give other pairs with --input"
    )


def _with_a_word_replaced(
    run: Run, count: int, rng: np.random.Generator
) -> Iterator[dict[str, list[InputPair]]]:
    """Inputs of one length, each with another word in one place: a kind of pair for each place."""
    inputs = list(dict.fromkeys(each.input for split in run.splits.values() for each in split))
    lengths = Counter(map(len, inputs))
    length = max((n for n in lengths if n <= SHORT), key=lengths.__getitem__, default=min(lengths))
    inputs = [tokens for tokens in inputs if len(tokens) == length]
    bases = [inputs[index] for index in rng.permutation(len(inputs))[:count]]
    for position in range(min(length, SHORT)):
        pairs = [(base, other) for base in bases for other in substituted(run, base, position, rng)]
        if pairs:
            yield {"first word" if position == 0 else f"word at position {position}": pairs}


def _answered(
    run: Run,
    difference: str,
    pairs: Sequence[InputPair],
    step: int | None,
    count: int,
    rng: np.random.Generator,
) -> MinimalPairs:
    # Each is patched both ways, so the same two inputs in the other order add nothing.
    distinct = list({frozenset(pair): pair for pair in reversed(pairs)}.values())[::-1]
    if len(distinct) > count:
        drawn = rng.permutation(len(distinct))[: TRIES_FOR_EACH * count]
        distinct = [distinct[index] for index in drawn]
    model = run.network
    own = _own_outputs(model, list(dict.fromkeys(tokens for pair in distinct for tokens in pair)))
    right = {tokens: answer + model.ending for tokens in own if (answer := run.task.answer(tokens))}
    kept: dict[InputPair, int] = {}
    tried = 0
    for base, source in distinct:
        if len(kept) == count:
            break
        tried += 1
        differing = _differing(own[base], own[source])
        should_differ = _differing(right.get(base, ()), right.get(source, ()))
        at = max(should_differ or differing, default=0) if step is None else step
        if at in differing:
            kept[base, source] = at
    inputs = [tokens for pair in kept for tokens in pair]
    are_right = [all(own[tokens] == right.get(tokens) for tokens in pair) for pair in kept]
    return MinimalPairs(
        difference=difference,
        inputs=inputs,
        outputs=[own[tokens] for tokens in inputs],
        steps=np.repeat(list(kept.values()), 2),
        tried=tried,
        right=float(np.mean(are_right)) if kept and set(inputs) <= right.keys() else None,
    )


def _own_outputs(model: Model, inputs: Sequence[Tokens]) -> dict[Tokens, Tokens]:
    # With an edit that changes nothing, a model whose way of writing cannot follow one says so.
    idle = Edit(editable_sites(model.sites)[0].name, lambda values, at: values)
    longest = model.vocabulary.longest_output
    outputs = [(output + model.ending)[:longest] for output in model.outputs(inputs, [idle])]
    return dict(zip(inputs, outputs, strict=True))


def _differing(first: Tokens, second: Tokens) -> list[int]:
    return [at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other]
