"""Pairs of inputs to swap a state between, with what the task's logic says should follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from probe.runs.run import Run
from probe.tasks.base import Tokens
from probe.tasks.grammar import spell
from probe.tasks.reflexive import Reflexive
from probe.tasks.sentences import TRANSITIVE, Sentence, gender_of


@dataclass(frozen=True)
class Pair:
    """The state of `base` after token `position` gets part of that of `source` after its own."""

    base: Tokens
    position: int
    source: Tokens
    source_position: int
    spliced: Tokens
    """The input that the network should then behave as if it had read."""


@dataclass(frozen=True)
class Site:
    """Where in an input the swaps are made."""

    label: str
    pairs: Sequence[Pair]
    holds: Callable[[Tokens], bool]
    """Whether a prefix ends at this site; subspaces are fitted on those that do."""
    answer_in: Callable[[Tokens], str] = " ".join
    """The part of an output that is looked at."""


def sites(run: Run, count: int, rng: np.random.Generator) -> list[Site]:
    if isinstance(run.task, Reflexive):
        return _around_the_subject(run.task, run.network.closing, count, rng)
    return [_between_moves(run, count, rng)]


def _between_moves(run: Run, count: int, rng: np.random.Generator) -> Site:
    """One input's beginning with another's end, cut where the grammar allows."""
    grammar = run.task.grammar
    assert grammar is not None
    top = max(2, run.trained_complexities[-1])
    inputs = [grammar.parse_prefix(each.input) for each in run.task.sample(top, count, rng)]
    pairs = {}
    for _ in range(4 * count):
        base, source = (inputs[index] for index in rng.integers(len(inputs), size=2))
        cut = int(rng.integers(1, top))
        spliced = spell(source[:cut] + base[cut:])
        if run.task.answer(spliced) not in ((), run.task.answer(spell(base))):
            ends = len(spell(base[:cut])) - 1, len(spell(source[:cut])) - 1
            pairs[base, spliced, cut] = Pair(spell(base), ends[0], spell(source), ends[1], spliced)

    def holds(prefix: Tokens) -> bool:
        moves = grammar.parse_prefix(prefix)
        return spell(moves) == prefix and bool(grammar.transitions[grammar.path(moves)[-1]])

    return Site("", list(pairs.values()), holds)


def _around_the_subject(
    task: Reflexive, closing: Tokens, count: int, rng: np.random.Generator
) -> list[Site]:
    """Two reflexives that differ in their subject, swapped at the subject and at the end."""
    sentences = [
        (Sentence.reflexive(first, verb).tokens, Sentence.reflexive(second, verb).tokens)
        for first, second in permutations(task.names, 2)
        for verb in TRANSITIVE
        if gender_of(first) == gender_of(second)
    ]
    chosen = [sentences[index] for index in rng.permutation(len(sentences))[: 2 * count]]
    places: dict[str, tuple[int, Callable[[Tokens], bool]]] = {
        "at the subject": (0, lambda prefix: len(prefix) == 1),
        "at the end": (3, lambda prefix: prefix[-1:] == closing),
    }
    return [
        Site(
            label,
            [Pair(base, at, source, at, source) for base, source in chosen],
            holds,
            Sentence.written_object,
        )
        for label, (at, holds) in places.items()
    ]
