"""Inputs that need no finding: the run's own, and those on which machine and task differ."""

from collections import defaultdict, deque

import numpy as np

from probe.analysis.fsa.agreement import Answered
from probe.analysis.fsa.stepper import Stepper
from probe.automata.moore import Moore, Moves
from probe.runs.run import Run
from probe.tasks.base import Tokens

INPUTS_AT_ONCE = 2048
MOST_DIFFERENCES = 2000


def own_inputs(run: Run, stepper: Stepper) -> Answered:
    """Every input of every split, shortest first. One with two targets counts as having none."""
    targets: dict[Tokens, set[Tokens]] = defaultdict(set)
    for split in run.splits.values():
        for example in split:
            targets[example.input].add(example.target)
    labelled = {
        moves: " ".join(*targets[tokens]) if len(targets[tokens]) == 1 else None
        for tokens in sorted(targets, key=len)
        if (moves := stepper.grammar.parse(tokens))
    }
    return answered(stepper, labelled)


def differences(stepper: Stepper, machine: Moore, truth: Moore, length: int) -> Answered:
    """The shortest input by which each pair of their transitions leads to different answers."""
    labelled: dict[Moves, str | None] = {}
    seen = {(0, 0)}
    waiting: deque[tuple[int, int, Moves]] = deque([(0, 0, ())])
    while waiting and len(labelled) < MOST_DIFFERENCES:
        mine, theirs, moves = waiting.popleft()
        for move, target in machine.transitions[mine].items():
            if (true_target := truth.transitions[theirs].get(move)) is None:
                continue
            if machine.outputs[target] not in (None, truth.outputs[true_target]):
                labelled[*moves, move] = truth.outputs[true_target]
            if (target, true_target) not in seen and len(moves) + 1 < length:
                seen.add((target, true_target))
                waiting.append((target, true_target, (*moves, move)))
    return answered(stepper, labelled)


def answered(stepper: Stepper, labelled: dict[Moves, str | None]) -> Answered:
    inputs = list(labelled)
    batches = (inputs[at : at + INPUTS_AT_ONCE] for at in range(0, len(inputs), INPUTS_AT_ONCE))
    answers = np.concatenate([[], *(stepper.last_answers(stepper.encode(b)) for b in batches)])
    return Answered(inputs, [stepper.classes[int(n)] for n in answers], list(labelled.values()))
