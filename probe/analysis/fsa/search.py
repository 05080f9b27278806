"""Look for an input on which the network leaves a machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from probe.analysis.fsa.stepper import NONE, Stepper, states_along
from probe.automata.moore import Moore, Moves
from probe.automata.sampling import choose
from probe.tasks.grammar import spell

BEAM_MOVES = 640
"""How many moves the beam tries at each step."""
PUMPED_PAIRS = 36
PUMPED_RUNS = (8, 16, 32, 64, 99)


@dataclass(frozen=True)
class Walks:
    """Long random inputs, with the network's answer at every length.

    Where a prefix is not a whole input, as `the child of` is not, one more move ends it.
    """

    moves: np.ndarray  # [walks, steps]
    endings: np.ndarray
    """The last move of the input of each length."""
    answers: np.ndarray

    def input(self, walk: int, step: int) -> list[int]:
        return [*self.moves[walk, :step], self.endings[walk, step]]

    def machine_answers(self, transitions: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        before = np.pad(states_along(transitions, self.moves), [(0, 0), (1, 0)])[:, :-1]
        return np.where(self.answers == NONE, NONE, outputs[transitions[before, self.endings]])


def walk(stepper: Stepper, count: int, length: int, rng: np.random.Generator) -> Walks:
    moves, endings = random_moves(stepper.allowed, stepper.answering, count, length, rng)
    stepper.expect(moves)
    answers, before = np.full(moves.shape, NONE), stepper.start(count)
    for step, (rows, states, places) in enumerate(stepper.prefixes(moves)):
        answers[rows, step] = stepper.answers(states, places)
        if len(unended := rows[endings[rows, step] != moves[rows, step]]):
            ended = stepper.advance(before[unended], endings[unended, step])
            answers[unended, step] = stepper.logits(ended).argmax(axis=1)
        before[rows] = states
    return Walks(moves, endings, answers)


def random_moves(
    allowed: np.ndarray, answering: np.ndarray, count: int, length: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A walk's moves and endings. It keeps away from dead ends for as long as it can."""
    ends = np.append(answering, False)
    endless = np.append(np.ones(len(allowed), dtype=bool), False)
    for _ in allowed:
        endless[:-1] = endless[allowed].any(axis=1)
    moves, endings = np.full((count, length), NONE), np.full((count, length), NONE)
    rows, places = np.arange(count), np.zeros(count, dtype=int)
    for step in range(length):
        going = (allowed[places] != NONE).any(axis=1)
        rows, places = rows[going], places[going]
        if not len(rows):
            return moves[:, :step], endings[:, :step]
        targets = allowed[places]
        onward = np.where(endless[places, None], endless[targets], targets != NONE)
        moves[rows, step] = endings[rows, step] = choose(onward, rng)
        places = allowed[places, moves[rows, step]]
        if (unended := ~ends[places] & ends[targets].any(axis=1)).any():
            endings[rows[unended], step] = choose(ends[targets[unended]], rng)
    return moves, endings


def departures(stepper: Stepper, machine: Moore, walks: Walks) -> Iterator[Moves]:
    """The walks' inputs on which network and machine disagree, shortest first."""
    wrong = walks.machine_answers(*stepper.tables(machine)) != walks.answers
    for step, row in np.argwhere(wrong.T):
        yield stepper.decode(walks.input(row, step))


def pumped(
    stepper: Stepper, machine: Moore, length: int, rng: np.random.Generator
) -> Iterator[Moves]:
    """Disagreements on a long run of one move and then of another.

    Counters show themselves there, and neither chance nor small margins lead to such inputs.
    """
    grammar, inputs = stepper.grammar, []
    for state, opening in grammar.shortest_inputs().items():
        loops = [move for move, target in grammar.transitions[state].items() if target == state]
        pairs = list(product(loops, loops))
        for first, second in (pairs[at] for at in rng.permutation(len(pairs))[:PUMPED_PAIRS]):
            runs = (opening + (first,) * n + (second,) * (n + 2) for n in PUMPED_RUNS)
            inputs += [moves[:length] for moves in runs]
    if inputs:
        moves = stepper.encode(list(dict.fromkeys(inputs)))
        yield from shortest_departures(stepper, machine, moves, stepper.prefix_answers(moves))


def shortest_departures(
    stepper: Stepper, machine: Moore, moves: np.ndarray, answers: np.ndarray
) -> Iterator[Moves]:
    """The distinct prefixes that the machine answers otherwise than `answers`, shortest first."""
    transitions, outputs = stepper.tables(machine)
    wrong = (outputs[states_along(transitions, moves)] != answers) & (moves != NONE)
    for step in np.flatnonzero(wrong.any(axis=0)):
        yield from map(stepper.decode, np.unique(moves[wrong[:, step], : step + 1], axis=0))


def beam_width(stepper: Stepper) -> int:
    return max(64, BEAM_MOVES // int((stepper.allowed != NONE).sum(axis=1).max()))


def beam_search(stepper: Stepper, machine: Moore, length: int) -> Iterator[Moves]:
    """Follow the inputs on which the network is least sure, some for each machine state."""
    transitions, outputs = stepper.tables(machine)
    states, at, paths = stepper.start(), np.zeros(1, dtype=int), np.empty((1, 0), dtype=int)
    for _ in range(length):
        parents, moves = np.nonzero(transitions[at] != NONE)
        if not len(parents):
            return
        states, at = stepper.advance(states[parents], moves), transitions[at[parents], moves]
        paths = np.column_stack([paths[parents], moves])
        margins = _margins(stepper.logits(states), outputs[at])
        yield from (stepper.decode(path) for path in paths[margins < 0][:3])
        # A prefix with no answer is judged by its siblings that have one.
        family = np.full(parents[-1] + 1, np.inf)
        np.minimum.at(family, parents, margins)
        margins = np.where(outputs[at] == NONE, family[parents], margins)
        keep = _smallest_by_state(margins, at, (transitions[at] != NONE).any(axis=1))
        keep = keep[: beam_width(stepper)]
        states, at, paths = states[keep], at[keep], paths[keep]


def _margins(logits: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    rows, rivals = np.arange(len(logits)), logits.copy()
    rivals[rows, wanted] = -np.inf
    return np.where(wanted == NONE, np.inf, logits[rows, wanted] - rivals.max(axis=1))


def _smallest_by_state(margins: np.ndarray, at: np.ndarray, can_go_on: np.ndarray) -> np.ndarray:
    order = np.lexsort((margins, at))
    order = order[can_go_on[order]]
    rank = np.arange(len(order)) - np.searchsorted(at[order], at[order])
    return order[np.argsort(rank, kind="stable")]


def shortened(stepper: Stepper, machine: Moore, moves: Moves) -> Moves:
    """Cut stretches out, the longest first, for as long as the disagreement stays."""
    transitions, outputs = stepper.tables(machine)
    size = max(1, len(moves) // 2)
    while size:
        starts = range(0, len(moves) - size + 1, max(1, size // 4))
        cuts = dict.fromkeys(moves[:start] + moves[start + size :] for start in starts)
        trials = [cut for cut in cuts if machine.answer(cut) is not None]
        found = []
        if trials:
            encoded = stepper.encode(trials)
            expected = outputs[states_along(transitions, encoded)[:, -1]]
            found = np.flatnonzero(stepper.last_answers(encoded) != expected).tolist()
        if found and confirmed(stepper, machine, trials[found[0]]):
            moves = trials[found[0]]
        else:
            size = size - 1 if size <= 4 else size // 2
    return moves


def confirmed(stepper: Stepper, machine: Moore, moves: Moves) -> bool:
    """By a plain forward pass on that input alone, as `probe predict` makes it."""
    return stepper.model.outputs([spell(moves)]) != [(machine.answer(moves),)]
