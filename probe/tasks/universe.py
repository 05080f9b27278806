"""The people of the possessive task, and how they are related."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

RELATIONS = ("parent", "friend", "enemy", "child")
NAMES = ("Ann", "Bill", "Garry", "Donna", "Eve", "Fred", "Helen", "Ivan", "Julia", "Karl")

Composition = tuple[int, ...]
"""Where a relation, or a chain of them, takes each person."""


@dataclass(frozen=True)
class Universe:
    names: Sequence[str]
    relations: Mapping[str, Sequence[int]]

    @classmethod
    def draw(cls, people: int, relations: int, rng: np.random.Generator) -> Self:
        """Friend and enemy are pairings, parent is one cycle, and child is its inverse."""
        cycle = rng.permutation(people)
        parent = np.empty(people, dtype=int)
        parent[cycle] = np.roll(cycle, -1)
        drawn = {
            "parent": parent,
            "friend": _pairing(people, rng),
            "enemy": _pairing(people, rng),
            "child": parent.argsort(),
        }
        names = [NAMES[n] if n < len(NAMES) else f"Person{n + 1}" for n in range(people)]
        return cls(names, {name: drawn[name].tolist() for name in RELATIONS[:relations]})

    @property
    def identity(self) -> Composition:
        return tuple(range(len(self.names)))

    def describe(self, function: Composition) -> str:
        return "/".join(self.names[person] for person in function)

    def group_size(self) -> int:
        """The number of functions that the relations compose to."""
        from sympy.combinatorics import Permutation, PermutationGroup

        return int(PermutationGroup([Permutation(r) for r in self.relations.values()]).order())


def compose(outer: Sequence[int], inner: Sequence[int]) -> Composition:
    return tuple(outer[person] for person in inner)


def _pairing(people: int, rng: np.random.Generator) -> np.ndarray:
    pairs = rng.permutation(people).reshape(-1, 2)
    partner = np.empty(people, dtype=int)
    partner[pairs] = pairs[:, ::-1]
    return partner
