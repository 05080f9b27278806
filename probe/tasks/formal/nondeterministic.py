"""A nondeterministic machine that can look ahead, and the subset construction for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from probe.automata.moore import Moore, TooManyStates
from probe.formats.transitions import acceptance

MAX_NODES = 50_000
MAX_STEPS = 1_000_000

Promise = tuple["Threads", bool]
"""A look-ahead that is under way, and whether it must accept in the end."""
Thread = tuple[int, frozenset[Promise]]
Threads = frozenset[Thread]


@dataclass
class _Node:
    following: list[int] = field(default_factory=list)
    reads: frozenset[str] | None = None
    """None for a node that is passed without reading."""
    only_at_start: bool = False
    ahead: int | None = None
    """The node at which a look-ahead begins here."""
    must_accept: bool = True


class Nfa:
    """Each method that adds a node gives its number."""

    def __init__(self, alphabet: Sequence[str]) -> None:
        self.alphabet = alphabet
        self._nodes: list[_Node] = []
        self._steps = 0
        self.end = self._added(_Node(reads=frozenset()))
        self.anything = self.loop(lambda again: self.reading(frozenset(alphabet), again), self.end)
        self._reads_anything = self._nodes[self.anything].following[-1]

    def reading(self, tokens: frozenset[str], after: int) -> int:
        return self._added(_Node([after], reads=tokens))

    def either(self, nodes: list[int]) -> int:
        return self._added(_Node(nodes))

    def loop(self, body: Callable[[int], int], after: int) -> int:
        start = self.either([after])
        self._nodes[start].following.append(body(start))
        return start

    def at_start(self, after: int) -> int:
        return self._added(_Node([after], only_at_start=True))

    def provided(self, ahead: int, *, accepts: bool, after: int) -> int:
        """Go on only if the rest of the input is, or is not, accepted from the node `ahead`."""
        return self._added(_Node([after], ahead=ahead, must_accept=accepts))

    def determinised(self, start: int, limit: int) -> Moore:
        # Tokens that are in all the same sets lead to the same place, so one of them is followed.
        sets = list({node.reads for node in self._nodes if node.reads})
        kinds = {token: tuple(token in each for each in sets) for token in self.alphabet}
        one_of_each = {kind: token for token, kind in kinds.items()}

        def successors(threads: Threads) -> dict[str, Threads]:
            after = {kind: self._after(threads, token) for kind, token in one_of_each.items()}
            return {token: after[kind] for token, kind in kinds.items()}

        first = self._closed([(start, frozenset())], at_start=True)
        return Moore.explore(first, successors, lambda each: acceptance(self._accepts(each)), limit)

    def _added(self, node: _Node) -> int:
        if len(self._nodes) == MAX_NODES:
            raise TooManyStates
        self._nodes.append(node)
        return len(self._nodes) - 1

    def _after(self, threads: Threads, token: str) -> Threads:
        self._spend(len(threads))
        moved = []
        for number, promises in threads:
            node = self._nodes[number]
            if node.reads and token in node.reads:
                open_still = [(self._after(ahead, token), wanted) for ahead, wanted in promises]
                if (kept := self._unsettled(open_still)) is not None:
                    moved.append((node.following[0], kept))
        return self._closed(moved, at_start=False)

    def _unsettled(self, promises: Iterable[Promise]) -> frozenset[Promise] | None:
        """Without those that are kept whatever follows; None if one is broken already."""
        unsettled = set()
        for threads, wanted in promises:
            takes_all = (self._reads_anything, frozenset()) in threads
            if threads and not takes_all:
                unsettled.add((threads, wanted))
            elif takes_all != wanted:
                return None
        return frozenset(unsettled)

    def _closed(self, threads: Sequence[Thread], at_start: bool) -> Threads:
        """Every thread that these lead to without reading, and that waits to read or has ended."""
        seen, waiting, resting = set(threads), list(threads), set()
        while waiting:
            self._spend(1)
            number, promises = waiting.pop()
            node = self._nodes[number]
            if node.reads is not None:
                resting.add((number, promises))
            elif at_start or not node.only_at_start:
                if node.ahead is not None:
                    ahead = self._closed([(node.ahead, frozenset())], at_start)
                    promises |= {(ahead, node.must_accept)}
                new = {(each, promises) for each in node.following} - seen
                seen |= new
                waiting += new
        return frozenset(resting)

    def _accepts(self, threads: Threads) -> bool:
        return any(
            number == self.end and all(self._accepts(ahead) == wanted for ahead, wanted in promises)
            for number, promises in threads
        )

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooManyStates
