"""The sentences with which analyses ask how a reflexive is bound."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from probe.tasks.base import Example, Splits
from probe.tasks.offers import Analogy, Binding, Clause, InputPair, Junction, Swap, Tokens
from probe.tasks.sentences import OBJECT_STEP, TRANSITIVE, Sentence, gender_of

OTHER_OBJECTS = 200
OBJECTS_IN_ANALOGY = 4


def around_the_subject(
    names: Sequence[str], count: int, rng: np.random.Generator
) -> list[Junction]:
    """Two reflexives that differ in their subject, swapped at the subject and at the end."""
    pairs = [
        (Sentence.reflexive(first, verb).tokens, Sentence.reflexive(second, verb).tokens)
        for first, second in permutations(names, 2)
        for verb in TRANSITIVE
        if gender_of(first) == gender_of(second)
    ]
    return _junctions(pairs, count, rng)


def among_reflexives(
    inputs: Sequence[Tokens], count: int, rng: np.random.Generator
) -> list[Junction]:
    """Each reflexive that begins with its subject, and the same with another one's subject."""
    parsed = filter(None, map(Sentence.parse, inputs))
    reflexives = [each for each in parsed if each.is_reflexive and not each.fronted]
    subjects = dict.fromkeys(each.subject for each in reflexives)
    pairs = [
        (sentence.tokens, replace(sentence, subject=other).tokens)
        for sentence in reflexives
        for other in subjects
        if other != sentence.subject and gender_of(other) == gender_of(sentence.subject)
    ]
    return _junctions(pairs, count, rng)


def _junctions(pairs: Sequence[InputPair], count: int, rng: np.random.Generator) -> list[Junction]:
    chosen = [pairs[index] for index in rng.permutation(len(pairs))[: 2 * count]]

    def swaps_at(position: int) -> list[Swap]:
        return [Swap(base, position, source, position, source) for base, source in chosen]

    written = Sentence.written_object
    return [
        Junction("at the subject", swaps_at(0), lambda prefix, _: len(prefix) == 1, written),
        Junction("at the end", swaps_at(-1), lambda _, is_whole: is_whole, written),
    ]


def binding(
    names: Sequence[str], withheld: Sequence[str], splits: Splits, rng: np.random.Generator
) -> Binding:
    reflexives = [Sentence.reflexive(name, verb) for name in names for verb in TRANSITIVE]
    others = [s for s in _parsed(splits["train"]) if s.object in names and s.object != s.subject]
    kinds = {
        "withheld": [each for each in reflexives if each.subject in withheld],
        "trained": [each for each in reflexives if each.subject not in withheld],
        "distractor": _parsed(splits.get("distractor", [])),
        "non-reflexive": [others[index] for index in rng.permutation(len(others))[:OTHER_OBJECTS]],
    }
    clauses = {
        kind: [Clause(s.tokens, s.example.target, s.subject, s.subject_position) for s in sentences]
        for kind, sentences in kinds.items()
    }
    return Binding(OBJECT_STEP, clauses, withheld, _minimal_pairs(reflexives, names))


def _minimal_pairs(
    reflexives: Sequence[Sentence], names: Sequence[str]
) -> dict[str, list[InputPair]]:
    """Each reflexive with another subject of its gender, and with a name as its object."""
    return {
        "subject": [
            (first.tokens, second.tokens)
            for first, second in combinations(reflexives, 2)
            if (first.verb, first.object) == (second.verb, second.object)
        ],
        "object": [
            (each.tokens, (each.subject, each.verb, name))
            for each in reflexives
            for name in names
            if name != each.subject
        ],
    }


def analogy(names: Sequence[str], withheld: Sequence[str], gender: str) -> Analogy:
    """Is "alice sees herself" at "alice sees bob" plus what "herself" adds for the other names?"""
    subjects = [name for name in names if gender_of(name) == gender]
    objects = [name for name in names if name not in subjects][:OBJECTS_IN_ANALOGY]
    return Analogy(
        withheld=[name in withheld for name in subjects],
        targets=[[Sentence.reflexive(s, verb).tokens for s in subjects] for verb in TRANSITIVE],
        bases=[[[(s, verb, o) for o in objects] for s in subjects] for verb in TRANSITIVE],
    )


def _parsed(examples: Sequence[Example]) -> list[Sentence]:
    return [sentence for each in examples if (sentence := Sentence.parse(each.input))]
