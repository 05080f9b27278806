"""A context-free grammar in Chomsky's normal form, which derives the same non-empty strings."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from probe.errors import ProbeError
from probe.formats.cfg import Production, is_word
from probe.formats.closures import grounded, reached

START = 0
MAX_RULES = 50_000

Branch = tuple[int, int, int]
"""A category, and the two that it is rewritten as."""
ShortRule = tuple[int, tuple[int, ...]]
"""A category, and at most two symbols that it is rewritten as."""


@dataclass(frozen=True)
class NormalForm:
    """Categories are numbers, and each one but `START` derives some string."""

    size: int
    branches: Sequence[Branch]
    words: Mapping[int, Sequence[str]]
    """Those that each category is rewritten as."""

    @cached_property
    def shortest(self) -> dict[int, int]:
        """The length of the shortest string that each category derives (Knuth 1977)."""
        users = defaultdict(list)
        for branch in self.branches:
            for child in branch[1:]:
                users[child].append(branch)
        lengths: dict[int, int] = {}
        waiting = [(1, category) for category in sorted(self.words)]
        while waiting:
            length, category = heapq.heappop(waiting)
            if category not in lengths:
                lengths[category] = length
                for parent, left, right in users[category]:
                    if left in lengths and right in lengths:
                        heapq.heappush(waiting, (lengths[left] + lengths[right], parent))
        return lengths


def normal_form(rules: Sequence[Production]) -> NormalForm:
    numbers, short = _in_pairs(rules)
    same_as = _single_steps(short)
    pairs = defaultdict(list)
    for parent, children in short:
        if len(children) == 2:
            pairs[parent].append(children)
    word_at = {number: name[1:] for name, number in numbers.items() if is_word(name)}
    branches: set[Branch] = set()
    words = {}
    seen, waiting = {START}, [START]
    work = 0
    while waiting:
        # A category takes over the rules of all that it can become by single steps.
        category = waiting.pop()
        alike = sorted(reached(category, same_as))
        if own := [word_at[each] for each in alike if each in word_at]:
            words[category] = own
        for left, right in (pair for each in alike for pair in pairs[each]):
            branches.add((category, left, right))
            waiting += {left, right} - seen
            seen |= {left, right}
        work += len(alike)
        if work + len(branches) > MAX_RULES:
            raise ProbeError(f"The grammar takes more than {MAX_RULES:,} rules in normal form.")
    return _without_endless(NormalForm(len(numbers), sorted(branches), words))


def _in_pairs(rules: Sequence[Production]) -> tuple[dict[str, int], list[ShortRule]]:
    """A number for each symbol, and rules with at most two on the right."""
    numbers = {rules[0].left: START}

    def number(name: str) -> int:
        return numbers.setdefault(name, len(numbers))

    short: list[ShortRule] = []
    for rule in rules:
        children = [number(symbol) for symbol in rule.right]
        while len(children) > 2:
            last_two = tuple(children[-2:])
            children[-2:] = [number(str(last_two))]
            short.append((children[-1], last_two))
        short.append((number(rule.left), tuple(children)))
    return numbers, short


def _single_steps(rules: Sequence[ShortRule]) -> dict[int, list[int]]:
    """The symbols that each category can become in one step, if all beside them vanishes."""
    vanishing = grounded(rules)
    steps = defaultdict(list)
    for parent, children in rules:
        for place, child in enumerate(children):
            if vanishing.issuperset(children[:place] + children[place + 1 :]):
                steps[parent].append(child)
    return steps


def _without_endless(form: NormalForm) -> NormalForm:
    ending = set(form.shortest)
    return replace(form, branches=[each for each in form.branches if ending.issuperset(each)])
