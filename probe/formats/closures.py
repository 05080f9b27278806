"""What follows from a graph's edges or a grammar's rules, in time linear in their size."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)


def reached(start: Name, steps: Mapping[Name, Iterable[Name]]) -> set[Name]:
    seen, waiting = {start}, [start]
    while waiting:
        new = set(steps.get(waiting.pop(), ())) - seen
        seen |= new
        waiting += new
    return seen


def grounded(rules: Sequence[tuple[Name, Iterable[Name]]]) -> set[Name]:
    """The symbols that can be rewritten until nothing is left."""
    lacking = [set(needed) for _, needed in rules]
    users = defaultdict(list)
    for index, needed in enumerate(lacking):
        for symbol in needed:
            users[symbol].append(index)
    found = set()
    waiting = [left for (left, _), needed in zip(rules, lacking, strict=True) if not needed]
    while waiting:
        found.add(symbol := waiting.pop())
        for index in users.pop(symbol, []):
            lacking[index].remove(symbol)
            if not lacking[index]:
                waiting.append(rules[index][0])
    return found
