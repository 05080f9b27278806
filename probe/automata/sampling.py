"""Draw inputs uniformly from those that lead a machine to given answers."""

from collections.abc import Collection

import numpy as np

from probe.automata.moore import Moore, Moves


def sample(
    machine: Moore,
    length: int,
    count: int,
    rng: np.random.Generator,
    answers: Collection[str] | None = None,
) -> list[Moves]:
    """`count` inputs of `length` moves, with repeats; none if no such input exists."""
    table = machine.table(machine.moves)
    wanted = set(machine.answers if answers is None else answers)
    # ways[k][s] is proportional to the number of k-move paths from s to a wanted answer.
    # Its extra last entry is the zero that a missing transition, -1, picks out.
    ways = [np.array([output in wanted for output in machine.outputs] + [False], dtype=float)]
    for _ in range(length):
        counts = np.append(ways[-1][table].sum(axis=1), 0)
        ways.append(counts / (counts.max() or 1))
    if ways[length][0] == 0:
        return []
    states = np.zeros(count, dtype=int)
    chosen = np.empty((count, length), dtype=int)
    for step in range(length):
        chosen[:, step] = draw_columns(ways[length - step - 1][table[states]], rng)
        states = table[states, chosen[:, step]]
    return [tuple(machine.moves[move] for move in row) for row in chosen.tolist()]


def draw_columns(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column for each row, with chances in proportion to the row's weights."""
    running = weights.cumsum(axis=1)
    return (running > rng.random((len(weights), 1)) * running[:, -1:]).argmax(axis=1)
