"""Which moves might push, and which pop: guesses from how often each move occurs in an input.

Roles are a vector w of 1, −1 and 0. If the store ends alike in all the inputs with some answer,
then w · counts is constant among them, so w is in the null space of their counts' covariance.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.linalg import qr

from probe.analysis.memory.evidence import AnsweredInputs
from probe.automata.moore import Moves
from probe.automata.store import Store

NEARLY_ALL, ALL_BUT_SLIPS, CONSTANT = 0.75, 0.9, 0.98
MOST_GUESSES = 4


def guessed_counters(evidence: AnsweredInputs, moves: Moves, usual_answer: str) -> list[Store]:
    """Those in which most moves have a role come first. A stack may have the same roles."""
    stores: list[Store] = []
    for answer in sorted(set(evidence.answers) - {usual_answer}):
        chosen = evidence.answers == answer
        members = [each for each, kept in zip(evidence.inputs, chosen, strict=True) if kept]
        draws = evidence.draws[chosen]
        stores += _balancing(members, draws, moves, mark=None)
        if stores:
            continue
        occurs_once = np.average(_counts(members, moves) == 1, axis=0, weights=draws) >= NEARLY_ALL
        for mark in np.flatnonzero(occurs_once):
            stores += _balancing(members, draws, moves, moves[mark])
    stores = stores or list(_deciding_by_sign(evidence, moves, usual_answer))
    return sorted(dict.fromkeys(stores), key=lambda s: -len(s.push + s.pop))[:MOST_GUESSES]


def _balancing(
    members: list[Moves], draws: np.ndarray, moves: Moves, mark: str | None
) -> Iterator[Store]:
    """With a mark, a move before it and the same move after it are counted apart."""
    if mark is None:
        counts = _counts(members, moves)
        early = _counts([member[: len(member) // 2] for member in members], moves)
    else:
        cuts = [member.index(mark) if mark in member else len(member) for member in members]
        before = _counts([m[:cut] for m, cut in zip(members, cuts, strict=True)], moves)
        counts = np.hstack([before, _counts(members, moves) - before])
        early = np.hstack([before, np.zeros_like(before)])
    # Each balance is turned so that what comes early pushes.
    balances = [w if draws @ early @ w >= 0 else -w for w in _balances(counts, draws)]
    if not balances:
        return
    pairs = [a + sign * b for a, b in combinations(balances, 2) for sign in (1, -1)]
    for roles in [np.sum(balances, axis=0), *balances, *pairs]:
        if np.abs(roles).max() == 1 and (store := _counter(roles, moves, mark)):
            yield store


def _balances(counts: np.ndarray, draws: np.ndarray) -> list[np.ndarray]:
    """A basis in whole numbers for the largest null space that nearly all the inputs keep to."""
    (varying,) = np.nonzero([_steadiness(column, draws) < CONSTANT for column in counts.T])
    if len(varying) < 2 or len(counts) < 2:
        return []
    _, directions = np.linalg.eigh(np.cov(counts[:, varying].T, fweights=draws))
    for rank in range(len(varying) - 1, 0, -1):
        flattest = directions[:, :rank].T
        pivots = qr(flattest, pivoting=True)[2][:rank]
        basis = np.zeros((rank, counts.shape[1]), dtype=int)
        basis[:, varying] = np.linalg.solve(flattest[:, pivots], flattest).round()
        if all(_is_kept(roles, counts, draws) for roles in basis):
            return list(basis)
    return []


def _is_kept(roles: np.ndarray, counts: np.ndarray, draws: np.ndarray) -> bool:
    """Inputs without any of its moves keep a balance for nothing, and do not count."""
    using = counts @ np.abs(roles) > 0
    is_two_sided = roles.min() < 0 < roles.max()
    return is_two_sided and _steadiness(counts[using] @ roles, draws[using]) >= NEARLY_ALL


def _steadiness(values: np.ndarray, draws: np.ndarray) -> float:
    """The share of the commonest value."""
    return np.bincount(values - values.min(), draws).max() / draws.sum()


def _deciding_by_sign(evidence: AnsweredInputs, moves: Moves, usual_answer: str) -> Iterator[Store]:
    """Where members are not balanced, as in majority, the moves that go with being one push."""
    counts, is_member = _counts(evidence.inputs, moves), evidence.answers != usual_answer
    if is_member.all() or not is_member.any():
        return
    with_constant = np.column_stack([counts, np.ones(len(counts))])
    slopes = np.linalg.lstsq(with_constant, is_member.astype(float))[0][:-1]
    roles = (slopes / (np.abs(slopes).max() or 1)).round().astype(int)
    levels = counts @ roles
    # One answer needs the level to be on its side of zero, and the other mostly has it on its own.
    on_own_side = [
        np.average(levels[side] * sign >= 0, weights=evidence.draws[side])
        for side, sign in ((is_member, 1), (~is_member, -1))
    ]
    is_decisive = max(on_own_side) >= ALL_BUT_SLIPS and min(on_own_side) >= NEARLY_ALL
    if is_decisive and (store := _counter(roles, moves, None)):
        yield store


def _counter(roles: np.ndarray, moves: Moves, mark: str | None) -> Store | None:
    before, after = roles[: len(moves)], roles[-len(moves) :]
    push = tuple(move for move, role in zip(moves, before, strict=True) if role > 0)
    pop = tuple(move for move, role in zip(moves, after, strict=True) if role < 0)
    return Store("counter", push, pop, mark) if push and pop else None


def _counts(inputs: list[Moves], moves: Moves) -> np.ndarray:
    return np.array([[each.count(move) for move in moves] for each in inputs], dtype=int)
