"""`failure` on networks with a known strategy.

The judge goes by the two machines, over every input of the lengths tested, and not by how the
network was drawn: two strategies may be the same function. Where some strategy describes the
network exactly and the task does not allow it, only that verdict is right, with its very length or
groups. Otherwise a verdict must be nearly true of a fresh sample. One answer to all but 1 in 10,000
inputs counts as a constant too.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

import probe
from known.drawing import Trial, one_of, seed_from, some_shape, some_task
from probe import Machine, testing
from probe.automata.sampling import sample
from probe.errors import NotApplicable

KINDS = [
    *("exact", "constant", "last words", "first words", "bag of words", "merged classes"),
    *("unrelated", "mostly right"),
]
MOST_TRANSITIONS = 120
LONGEST_WINDOW = 8
SURELY_BELOW, SURELY_ABOVE = 0.81, 0.89
"""The analysis asks for .85 of a sample, and these allow three standard errors."""
NEARLY_ALL = 0.95
NEGLIGIBLE = 1e-4

Claim = tuple[str, Hashable]
"""A strategy, with its length, answer or groups."""


def trial(rng: np.random.Generator) -> Trial:
    kind = one_of(KINDS, rng)
    task, strategy = _drawn(kind, rng)
    run = testing.network(task, strategy=strategy, examples=150, **some_shape(rng))
    try:
        result = probe.analyze("failure", run, seed=seed_from(rng))
    except NotApplicable as refusal:
        return Trial(kind, "refused", "cannot tell", str(refusal))
    found, sentence = result.runs[0], result.findings[0]
    if found["strategy"] == "cannot-tell":
        return Trial(kind, "cannot-tell", "cannot tell", sentence)
    is_right = is_true(_claim(found), task, strategy, found["complexities"], rng)
    return Trial(kind, found["strategy"], "right" if is_right else "false", sentence)


def is_true(
    claim: Claim, task: Machine, network: Machine, lengths: Sequence[int], rng: np.random.Generator
) -> bool:
    strategy, detail = claim
    if strategy == "majority" and _is_all_but_constant(detail, task, network, lengths):
        return True
    if exact := _exact_claims(task, network, lengths):
        return claim in exact
    inputs = [
        tokens
        for length in lengths
        for answer in task.moore.answers
        for tokens in sample(task.moore, length, 500, rng, [answer])
    ]
    answers = [network.moore.answer(tokens) for tokens in inputs]
    accuracy = _agreement(answers, [task.moore.answer(tokens) for tokens in inputs])
    if strategy == "compositional":
        return accuracy >= SURELY_BELOW
    if strategy == "unexplained":
        return accuracy < SURELY_ABOVE
    if strategy == "merged-classes" or accuracy >= SURELY_ABOVE:
        return False
    if strategy == "majority":
        return answers.count(str(detail)) >= NEARLY_ALL * len(answers)
    altered = [_altered(tokens, claim, task.words, rng) for tokens in inputs]
    return _agreement(answers, [network.moore.answer(each) for each in altered]) >= NEARLY_ALL


def _drawn(kind: str, rng: np.random.Generator) -> tuple[Machine, Machine]:
    while True:  # a small machine keeps the trial quick
        task = some_task(rng)
        strategy = _strategy(kind, task, rng)
        if strategy and len(strategy.states) * len(task.words) <= MOST_TRANSITIONS:
            return task, strategy


def _strategy(kind: str, task: Machine, rng: np.random.Generator) -> Machine | None:
    classes = list(task.moore.answers)
    match kind:
        case "constant":
            return testing.constant(task, one_of(classes, rng))
        case "last words":
            return testing.last_words(task, int(rng.integers(1, 5)))
        case "first words":
            return testing.first_words(task, int(rng.integers(1, 5)))
        case "bag of words":
            return testing.bag_of_words(task, int(rng.integers(2, 4)))
        case "merged classes":
            lost, kept = map(str, rng.permutation(classes)[:2])
            return testing.merged_classes(task, {lost: kept}) if len(classes) > 2 else None
        case "unrelated":
            states = int(rng.integers(len(classes), 9))
            return testing.random_machine(states, len(task.words), len(classes), seed_from(rng))
        case "mostly right":
            return _mostly_right(task, rng)
    return task


def _mostly_right(task: Machine, rng: np.random.Generator) -> Machine:
    """Errs in about a tenth of the pairs of its own state and another machine's."""
    other = testing.random_machine(int(rng.integers(3, 7)), len(task.words), seed=seed_from(rng))
    classes = task.moore.answers
    slips = rng.random((len(task.states), len(other.states))) < 0.1

    def step(states: tuple[int, int], word: str) -> tuple[int, int]:
        return task.transitions[states[0]][word], other.transitions[states[1]][word]

    def answer(states: tuple[int, int]) -> str:
        true = classes.index(task.outputs[states[0]])
        return classes[(true + int(slips[states])) % len(classes)]

    return testing.machine((0, 0), step, answer, task.words)


def _claim(found: dict[str, Any]) -> Claim:
    groups = found["merged_classes"] and frozenset(map(frozenset, found["merged_classes"]))
    details = (found["suffix_length"], found["prefix_length"], found["constant_answer"], groups)
    return found["strategy"], next((each for each in details if each is not None), None)


def _shares(task: Machine, network: Machine, length: int) -> Counter[tuple[str, str]]:
    """Of all inputs of that length, by the true answer and the network's."""
    pairs = {(0, 0): 1.0}
    for _ in range(length):
        before, pairs = pairs, defaultdict(float)
        for (ours, theirs), share in before.items():
            for word in task.words:
                after = task.transitions[ours][word], network.transitions[theirs][word]
                pairs[after] += share / len(task.words)
    shares: Counter[tuple[str, str]] = Counter()
    for (ours, theirs), share in pairs.items():
        shares[task.outputs[ours], network.outputs[theirs]] += share
    return shares


def _is_all_but_constant(
    answer: Hashable, task: Machine, network: Machine, lengths: Sequence[int]
) -> bool:
    """A bag of two words often is: it differs only on the input that lacks one of them."""
    return all(
        sum(share for (_, said), share in _shares(task, network, n).items() if said != answer)
        < NEGLIGIBLE
        for n in lengths
    )


def _exact_claims(task: Machine, network: Machine, lengths: Sequence[int]) -> set[Claim]:
    said = {length: set(_shares(task, network, length)) for length in lengths}
    confusions = set().union(*(said[length] for length in lengths))
    if all(truth == answer for truth, answer in confusions):
        return {("compositional", None)}
    if len(answers := {answer for _, answer in confusions}) == 1:
        return {("majority", answers.pop())}
    if all(len({answer for _, answer in said[length]}) == 1 for length in lengths):
        return {("length", None)}

    claims: set[Claim] = set()
    for strategy, suffices in (("suffix", _suffix_suffices), ("prefix", _prefix_suffices)):
        enough = (n for n in range(1, LONGEST_WINDOW + 1) if suffices(network, n, lengths))
        if (shortest := next(enough, None)) and not suffices(task, shortest, lengths):
            claims.add((strategy, shortest))
    if _ignores_order(network, lengths) and not _ignores_order(task, lengths):
        claims.add(("bag-of-words", None))
    if len(said_for := dict(confusions)) == len(confusions):  # one answer for each true class
        groups = defaultdict(set)
        for truth, answer in said_for.items():
            groups[answer].add(truth)
        if all(said_for.get(answer, answer) == answer for answer in groups):
            merged = frozenset(frozenset({answer, *truths}) for answer, truths in groups.items())
            claims.add(("merged-classes", merged))
    return claims


def _reached(machine: Machine, steps: int, start: int = 0) -> set[int]:
    states = {start}
    for _ in range(steps):
        states = {to for state in states for to in machine.transitions[state].values()}
    return states


def _suffix_suffices(machine: Machine, count: int, lengths: Sequence[int]) -> bool:
    """Whether every state that the earlier words lead to gives the same after any `count` more."""
    behaviours: list[Hashable] = list(machine.outputs)
    for _ in range(count):
        rows = [tuple(behaviours[row[w]] for w in machine.words) for row in machine.transitions]
        behaviours = [rows.index(row) for row in rows]
    before = set().union(*(_reached(machine, length - count) for length in lengths))
    return len({behaviours[state] for state in before}) == 1


def _prefix_suffices(machine: Machine, count: int, lengths: Sequence[int]) -> bool:
    return all(
        len({machine.outputs[end] for n in lengths for end in _reached(machine, n - count, state)})
        == 1
        for state in _reached(machine, count)
    )


def _ignores_order(machine: Machine, lengths: Sequence[int]) -> bool:
    bags: dict[tuple[str, ...], set[int]] = {(): {0}}
    for length in range(1, max(lengths) + 1):
        longer = defaultdict(set)
        for bag, states in bags.items():
            for word in machine.words:
                longer[tuple(sorted((*bag, word)))] |= {
                    machine.transitions[s][word] for s in states
                }
        bags = longer
        answers = ({machine.outputs[state] for state in states} for states in bags.values())
        if length in lengths and any(len(each) > 1 for each in answers):
            return False
    return True


def _altered(
    tokens: Sequence[str], claim: Claim, words: Sequence[str], rng: np.random.Generator
) -> list[str]:
    """With all that the claim says is ignored drawn anew."""
    strategy, count = claim
    if strategy == "bag-of-words":
        return rng.permutation(tokens).tolist()
    altered = rng.choice(words, len(tokens)).tolist()
    if isinstance(count, int):
        kept = slice(-count, None) if strategy == "suffix" else slice(count)
        altered[kept] = tokens[kept]
    return altered


def _agreement(first: Sequence[str | None], second: Sequence[str | None]) -> float:
    return sum(a == b for a, b in zip(first, second, strict=True)) / len(first)
