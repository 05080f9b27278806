"""The swaps on which a subspace is trained and scored, and the outputs that should follow.

A *name* is whatever the two inputs of a pair differ in. An input gets the subspace from any
other input that has its partner's name, and should then give its partner's output. Since the
donor may differ in more than the name, swapping everything does not pass.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from probe.analysis.intervention.minimal_pairs import MinimalPairs, partners
from probe.tasks.offers import Tokens

HELD_OUT = 0.25
FEWEST_NAMES = 8
FEWEST_SCORED = 10


@dataclass(frozen=True)
class Design:
    """Each set of pairs is an array of their rows, with a pair's two side by side."""

    fitted: np.ndarray
    new_pairs: np.ndarray
    """Of the names that were fitted."""
    new_names: np.ndarray
    """Each with a name that no fitted pair or donor has. Empty if there are too few."""
    held_out: Sequence[Tokens]
    donors: np.ndarray
    """For each row, one with its partner's name."""
    wrong_donors: np.ndarray
    """For each row, one with the name that a wrong logic takes for its partner's."""


def designed(pairs: MinimalPairs, rows: np.ndarray, rng: np.random.Generator) -> Design:
    """From the pairs that have these `rows`."""
    names = {row: pairs.name(row) for row in rows}
    held_out = _names_to_hold_out(list(names.values()), rng)
    by_pair = rng.permutation(rows.reshape(-1, 2))
    is_new = np.array([any(names[row] in held_out for row in pair) for pair in by_pair])
    if is_new.sum() < FEWEST_SCORED:
        held_out, is_new = [], np.zeros_like(is_new)
    usual, scored = by_pair[~is_new], round(HELD_OUT * (~is_new).sum())
    # Names stand for others of their own set, so that none that is held out is seen in fitting.
    others = [name for name in dict.fromkeys(names.values()) if name not in held_out]
    mistaken = _each_for_another(others, rng) | _each_for_another(held_out, rng)
    wanted = {row: names[other] for row, other in zip(rows, partners(rows), strict=True)}
    return Design(
        fitted=usual[scored:].ravel(),
        new_pairs=usual[:scored].ravel(),
        new_names=by_pair[is_new].ravel(),
        held_out=held_out,
        donors=_donors(pairs, names, wanted, rng),
        wrong_donors=_donors(pairs, names, {row: mistaken[wanted[row]] for row in rows}, rng),
    )


def _names_to_hold_out(names: Sequence[Tokens], rng: np.random.Generator) -> list[Tokens]:
    """All that have one of some words, so that such a word is not fitted within another name.

    Never for a word that half of the pairs have, such as a reflexive that names are set against.
    """
    counts = Counter(word for name in names for word in dict.fromkeys(name))
    rare = [word for word, count in counts.items() if count < len(names) / 4]
    if len(rare) < FEWEST_NAMES:
        return []
    longest = max(map(len, names))
    chosen = rng.permutation(len(rare))[: max(2, round(HELD_OUT * len(rare) / longest))]
    distinct = list(dict.fromkeys(names))
    having = (name for index in chosen for name in distinct if rare[index] in name)
    return list(dict.fromkeys(having))


def _each_for_another(names: Sequence[Tokens], rng: np.random.Generator) -> dict[Tokens, Tokens]:
    circle = [names[index] for index in rng.permutation(len(names))]
    return dict(zip(circle, circle[1:] + circle[:1], strict=True))


def _donors(
    pairs: MinimalPairs,
    names: Mapping[int, Tokens],
    wanted: Mapping[int, Tokens],
    rng: np.random.Generator,
) -> np.ndarray:
    having = defaultdict(list)
    for row, name in names.items():
        having[name].append(row)
    donors = np.zeros(len(pairs.inputs), int)
    for row, name in wanted.items():
        donors[row] = having[name][rng.integers(len(having[name]))]
    return donors
