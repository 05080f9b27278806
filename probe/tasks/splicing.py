"""Swaps for any task that has a grammar: one input's beginning with another's end."""

from collections.abc import Callable, Sequence

import numpy as np

from probe.tasks.grammar import Grammar, spell
from probe.tasks.offers import Junction, Swap, Tokens

TRIES_FOR_EACH = 4


def between_moves(
    grammar: Grammar,
    inputs: Sequence[Tokens],
    answer: Callable[[Tokens], Tokens],
    count: int,
    rng: np.random.Generator,
) -> Junction:
    """Two inputs are cut after as many moves. Only splices that change the answer are kept."""
    parsed = [grammar.parse_prefix(tokens) for tokens in inputs]
    swaps = {}  # by what makes one distinct
    for _ in range(TRIES_FOR_EACH * count if parsed else 0):
        base, source = (parsed[index] for index in rng.integers(len(parsed), size=2))
        latest = max(1, min(len(base) - 1, len(source)))  # it leaves the base a move, if it can
        cut = int(rng.integers(1, latest + 1))
        spliced = spell(source[:cut] + base[cut:])
        if answer(spliced) not in ((), answer(spell(base))):
            swaps[base, spliced, cut] = Swap(
                base=spell(base),
                position=len(spell(base[:cut])) - 1,
                source=spell(source),
                source_position=len(spell(source[:cut])) - 1,
                spliced=spliced,
            )

    def can_go_on(prefix: Tokens, is_whole: bool) -> bool:
        moves = grammar.parse_prefix(prefix)
        return spell(moves) == prefix and bool(grammar.transitions[grammar.path(moves)[-1]])

    return Junction("", list(swaps.values()), can_go_on)
