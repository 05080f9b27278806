"""A control from rewritten inputs, by folding their prefix tree where few answers conflict.

`fsa` merges two states by putting the same continuations to both. That cannot be done here: what
the control sees of a continuation depends on the store, which differs between the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Votes = tuple[float, ...]
"""The weight of each answer. The first is the usual one."""
Undo = tuple[dict[int, Any], int, Any]
"""A table, a key, and what it held before; None if nothing."""


@dataclass(eq=False, slots=True)
class PrefixNode:
    children: dict[int, "PrefixNode"] = field(default_factory=dict)
    votes: dict[int, Votes] = field(default_factory=dict)
    """Of the inputs that end here, by the sign of their level."""
    weight: float = 0
    """Of the inputs that pass through."""
    members: float = 0
    """Of those of them whose answer is not the usual one."""


DEAD = PrefixNode()


def folded(
    rows: Sequence[Sequence[int]],
    signs: np.ndarray,
    votes: np.ndarray,
    tolerance: float,
    most_states: int,
) -> list[dict[int, int]]:
    """Each state's transitions, less those that kill the machine. The busiest is settled first."""
    kept = [_prefix_tree(rows, signs, votes)]
    while fringe := [
        (node, symbol, child)
        for node in kept
        for symbol, child in node.children.items()
        if child is not DEAD and child not in kept
    ]:
        parent, symbol, child = max(fringe, key=lambda edge: edge[2].weight)
        if child.members <= tolerance * child.weight:
            parent.children[symbol] = DEAD
            continue
        supports = [_fold(parent, symbol, node, tolerance, keep=False) for node in kept]
        if max(supports) >= 0 or len(kept) == most_states:
            _fold(parent, symbol, kept[np.argmax(supports)], tolerance, keep=True)
        else:
            kept.append(child)
    return [
        {symbol: kept.index(child) for symbol, child in node.children.items() if child is not DEAD}
        for node in kept
    ]


def _prefix_tree(rows: Sequence[Sequence[int]], signs: np.ndarray, votes: np.ndarray) -> PrefixNode:
    root = PrefixNode()
    for row, sign, own in zip(rows, signs.tolist(), votes.tolist(), strict=True):
        node, weight, members = root, sum(own), sum(own[1:])
        for symbol in row:
            if symbol not in node.children:
                node.children[symbol] = PrefixNode()
            node = node.children[symbol]
            node.weight += weight
            node.members += members
        node.votes[sign] = _summed(node.votes.get(sign, [0] * len(own)), own)
    return root


def _fold(
    parent: PrefixNode, symbol: int, target: PrefixNode, tolerance: float, keep: bool
) -> float:
    """Lead the edge to `target`. Gives the conflicts that are tolerated, less those there are."""
    undo: list[Undo] = []

    def put(table: dict[int, Any], key: int, value: Any) -> None:
        undo.append((table, key, table.get(key)))
        table[key] = value

    conflicts = overlap = 0.0
    waiting = [(target, parent.children[symbol])]
    put(parent.children, symbol, target)
    while waiting:
        staying, going = waiting.pop()
        if staying is DEAD:
            conflicts += going.members
            overlap += going.weight
            continue
        if keep:
            staying.weight += going.weight
            staying.members += going.members
        for sign, votes in going.votes.items():
            if there := staying.votes.get(sign):
                overlap += min(sum(there), sum(votes))
                together = _summed(there, votes)
                conflicts += max(there) + max(votes) - max(together)
                votes = together
            put(staying.votes, sign, votes)
        for onward, child in going.children.items():
            if onward in staying.children:
                waiting.append((staying.children[onward], child))
            else:
                put(staying.children, onward, child)
    if not keep:
        _restore(undo)
    return tolerance * overlap - conflicts


def _restore(undo: Sequence[Undo]) -> None:
    for table, key, value in reversed(undo):
        if value is None:
            del table[key]
        else:
            table[key] = value


def _summed(first: Sequence[float], second: Sequence[float]) -> Votes:
    return tuple(a + b for a, b in zip(first, second, strict=True))
