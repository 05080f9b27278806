"""How often the network, a machine and the task agree, pair by pair and by length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from probe.analysis.fsa.evidence import thinned
from probe.analysis.fsa.search.walks import Walks
from probe.analysis.fsa.stepper import NONE, Stepper, padded, states_along
from probe.automata.moore import Moore, Moves
from probe.automata.sampling import sample
from probe.tasks.base import Task
from probe.tasks.grammar import spell

FRESH_INPUTS = 1500
NEXT_LENGTH_INPUTS = 256
FEWEST_AT_A_LENGTH = 20
LONG_LENGTHS = (8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100, 140, 200, 300, 500, 1000)


@dataclass(frozen=True)
class Answered:
    """Inputs with the network's answer, and the task's where it has one."""

    inputs: Sequence[Moves]
    network: Sequence[str]
    task: Sequence[str | None]

    def frame(self, machine: Moore | None) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "length": list(map(len, self.inputs)),
                "network": self.network,
                "machine": self._answers_of(machine) if machine else None,
                "task": self.task,
            }
        )

    def departures(self, machine: Moore) -> Iterator[Moves]:
        differs = self._answers_of(machine) != np.array(self.network, dtype=object)
        return (self.inputs[row] for row in np.flatnonzero(differs).tolist())

    def _answers_of(self, machine: Moore) -> np.ndarray:
        if not self.inputs:
            return np.empty(0, dtype=object)
        names, moves = self._numbered
        last_states = states_along(machine.table(names), moves)[:, -1]
        return np.array(machine.outputs, dtype=object)[last_states]

    @cached_property
    def _numbered(self) -> tuple[list[str], np.ndarray]:
        numbers: dict[str, int] = {}
        rows = [[numbers.setdefault(m, len(numbers)) for m in moves] for moves in self.inputs]
        return list(numbers), padded(rows)


def longest_fresh(stepper: Stepper, trained: int) -> int:
    return max(trained, stepper.within_context(2 * trained))


def on_fresh_inputs(
    task: Task, stepper: Stepper, trained: int, rng: np.random.Generator
) -> Answered:
    """The task's own inputs up to twice the trained length, or else the grammar's."""
    labelled: dict[Moves, str | None] = {}
    longest = longest_fresh(stepper, trained)
    lengths = sorted({*thinned(range(1, longest + 1)), min(trained + 1, longest)})
    for length in lengths:
        fewest = NEXT_LENGTH_INPUTS if length == trained + 1 else FEWEST_AT_A_LENGTH
        count = max(FRESH_INPUTS // len(lengths), fewest)
        if examples := task.sample(length, count, rng):
            labelled |= {stepper.grammar.parse_prefix(e.input): e.target[0] for e in examples}
        else:
            labelled |= dict.fromkeys(sample(stepper.grammar, length, count, rng))
    labelled = {moves: t for moves, t in labelled.items() if stepper.model.takes(spell(moves))}
    answers = stepper.last_answers(stepper.encode(list(labelled)))
    return Answered(list(labelled), [stepper.classes[n] for n in answers], list(labelled.values()))


@dataclass(frozen=True)
class Further:
    """The network's agreement just past the trained lengths, averaged over the answers."""

    with_machine: float
    with_task: float | None
    guessing: float

    def is_clear(self, agreement: float) -> bool:
        """Nearer 1 than guessing."""
        return agreement >= (1 + self.guessing) / 2


def just_past(
    task: Task, stepper: Stepper, machine: Moore, trained: int, rng: np.random.Generator
) -> Further | None:
    """Each answer is tried at the first of the next two lengths at which the machine gives it.

    Inputs are drawn for each, as a rare answer would otherwise be judged by a handful.
    """
    lengths = range(trained + 1, stepper.within_context(trained + 2) + 1)
    inputs: list[Moves] = []
    for answer in machine.answers:
        drawn = (sample(machine, n, NEXT_LENGTH_INPUTS, rng, [answer]) for n in lengths)
        inputs += next(filter(None, drawn), [])
    if not inputs:
        return None
    network = pd.Series(stepper.classes[n] for n in stepper.last_answers(stepper.encode(inputs)))

    def agreement(answers: pd.Series) -> float | None:
        by_answer = (network == answers).groupby(answers).mean()
        return float(by_answer.mean()) if len(by_answer) else None

    return Further(
        with_machine=agreement(pd.Series(map(machine.answer, inputs))) or 0.0,
        with_task=agreement(pd.Series(" ".join(task.answer(spell(m))) or None for m in inputs)),
        guessing=1 / max(2, len(machine.answers)),
    )


def long_ones(task: Task, stepper: Stepper, walks: Walks, beyond: int) -> Answered:
    """The walks' inputs at a few lengths past `beyond`."""
    steps = [length - 1 for length in LONG_LENGTHS if beyond < length <= walks.moves.shape[1]]
    cells = [
        (row, step)
        for step in steps
        for row in np.flatnonzero(walks.answers[:, step] != NONE).tolist()
    ]
    inputs = [stepper.decode(walks.input(*cell)) for cell in cells]
    network = [stepper.classes[walks.answers[cell]] for cell in cells]
    return Answered(inputs, network, [true_answer(task, moves) for moves in inputs])


def true_answer(task: Task, moves: Moves) -> str | None:
    if task.machine:
        return task.machine.answer(moves)
    return " ".join(task.answer(spell(moves))) or None


def by_length(answers: pd.DataFrame) -> pd.DataFrame:
    """`constant` is the best agreement with the network that one answer gets."""

    def agreement(first: str, second: str) -> pd.Series:
        both = answers[[first, second, "length"]].dropna()
        return (both[first] == both[second]).groupby(both["length"]).mean()

    inputs = answers.groupby("length").size()
    commonest = answers.groupby(["length", "network"]).size().groupby("length").max()
    columns = {
        "inputs": inputs,
        "network_machine": agreement("network", "machine"),
        "network_task": agreement("network", "task"),
        "machine_task": agreement("machine", "task"),
        "constant": commonest / inputs,
    }
    return pd.DataFrame(columns, index=inputs.index).reset_index()
