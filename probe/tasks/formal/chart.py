"""Which stretches of an input each category derives."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from probe.tasks.base import Tokens
from probe.tasks.formal.normal_form import START, NormalForm

Spans = list[dict[int, int]]
"""For each place and category, the places at which it can end, as the bits of a number."""


class Recogniser:
    """Cocke, Younger and Kasami's, visiting only stretches that some category derives.

    Analyses ask of many thousands of long inputs, for which a parser that builds trees is too slow.
    """

    def __init__(self, form: NormalForm) -> None:
        self._shortest = form.shortest
        self._categories_of = defaultdict(list)
        for category, words in form.words.items():
            for word in words:
                self._categories_of[word].append(category)
        self._by_left, self._by_parent = defaultdict(list), defaultdict(list)
        for parent, left, right in form.branches:
            self._by_left[left].append((parent, right))
            self._by_parent[parent].append((left, right))

    def accepts(self, tokens: Tokens) -> bool:
        return _is_member(self._chart(tokens), len(tokens))

    def distances(self, tokens: Tokens) -> list[int]:
        """After each token, the fewest more that would make a member, for as long as any would."""
        chart = self._chart(tokens)
        distances = []
        # owed[place][category]: if it begins here, the fewest tokens that must follow its end.
        owed: list[dict[int, int]] = [{START: 0}, *({} for _ in tokens)]
        for place in range(len(tokens)):
            for parent, after in self._with_left_corners(owed[place]).items():
                for left, right in self._by_parent[parent]:
                    for end in _bits(chart[place].get(left, 0)):
                        owed[end][right] = min(after, owed[end].get(right, after))
            ways = [self._shortest[each] + after for each, after in owed[place + 1].items()]
            if _is_member(chart, place + 1):
                ways.append(0)
            if not ways:
                break
            distances.append(min(ways))
        return distances

    def _chart(self, tokens: Tokens) -> Spans:
        chart: Spans = [{} for _ in range(len(tokens) + 1)]
        for place in reversed(range(len(tokens))):
            ends = chart[place]
            ends.update(dict.fromkeys(self._categories_of[tokens[place]], 1 << (place + 1)))
            waiting = list(ends.items())
            while waiting:
                left, middles = waiting.pop()
                for parent, right in self._by_left[left]:
                    found = 0
                    for middle in _bits(middles):
                        found |= chart[middle].get(right, 0)
                    if new := found & ~ends.get(parent, 0):
                        ends[parent] = ends.get(parent, 0) | new
                        waiting.append((parent, new))
        return chart

    def _with_left_corners(self, owed: dict[int, int]) -> dict[int, int]:
        """With every category that can begin one of these."""
        least: dict[int, int] = {}
        waiting = sorted((after, category) for category, after in owed.items())
        while waiting:
            after, category = heapq.heappop(waiting)
            if category not in least:
                least[category] = after
                for left, right in self._by_parent[category]:
                    heapq.heappush(waiting, (after + self._shortest[right], left))
        return least


def _is_member(chart: Spans, length: int) -> bool:
    """Whether the start symbol derives the first `length` tokens."""
    return bool(chart[0].get(START, 0) & (1 << length))


def _bits(number: int) -> Iterator[int]:
    while number:
        yield (highest := number.bit_length() - 1)
        number ^= 1 << highest
