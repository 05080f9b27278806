"""How often the network, a machine and the task agree, pair by pair and by length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from probe.analysis.fsa.evidence import thinned
from probe.analysis.fsa.search import Walks
from probe.analysis.fsa.stepper import NONE, Stepper
from probe.automata.moore import Moore, Moves
from probe.automata.sampling import sample
from probe.tasks.base import Task
from probe.tasks.grammar import spell

FRESH_INPUTS = 1500
NEXT_LENGTH_INPUTS = 256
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
                "machine": [machine.answer(moves) if machine else None for moves in self.inputs],
                "task": self.task,
            }
        )

    def departures(self, machine: Moore) -> Iterator[Moves]:
        pairs = zip(self.inputs, self.network, strict=True)
        return (moves for moves, answer in pairs if machine.answer(moves) != answer)


def fresh(task: Task, stepper: Stepper, trained: int, rng: np.random.Generator) -> Answered:
    """The task's own inputs up to twice the trained length, or else the grammar's."""
    labelled: dict[Moves, str | None] = {}
    longest = max(trained, stepper.within_context(2 * trained))
    lengths = sorted({*thinned(range(1, longest + 1)), min(trained + 1, longest)})
    for length in lengths:
        count = max(FRESH_INPUTS // len(lengths), NEXT_LENGTH_INPUTS * (length == trained + 1), 20)
        if examples := task.sample(length, count, rng):
            labelled |= {stepper.grammar.parse_prefix(e.input): e.target[0] for e in examples}
        else:
            labelled |= dict.fromkeys(sample(stepper.grammar, length, count, rng))
    labelled = {moves: t for moves, t in labelled.items() if stepper.model.takes(spell(moves))}
    answers = stepper.last_answers(stepper.encode(list(labelled)))
    return Answered(list(labelled), [stepper.classes[n] for n in answers], list(labelled.values()))


def long_ones(task: Task, stepper: Stepper, walks: Walks, beyond: int) -> Answered:
    """The walks' inputs at a few lengths past `beyond`."""
    steps = [length - 1 for length in LONG_LENGTHS if beyond < length <= walks.moves.shape[1]]
    cells = [
        (row, step)
        for step in steps
        for row in np.flatnonzero(walks.answers[:, step] != NONE).tolist()
    ]
    inputs = [stepper.decode(walks.input(*cell)) for cell in cells]
    truth = (
        task.machine.answer if task.machine else lambda m: "".join(task.answer(spell(m))) or None
    )
    network = [stepper.classes[walks.answers[cell]] for cell in cells]
    return Answered(inputs, network, list(map(truth, inputs)))


def by_length(answers: pd.DataFrame) -> pd.DataFrame:
    """`constant` is the best agreement with the network that one answer gets. `by_class` is that of
    network and machine, averaged over the machine's answers."""

    def agreement(rows: pd.DataFrame, first: str, second: str) -> float:
        both = rows[[first, second]].dropna()
        return float((both[first] == both[second]).mean())

    return pd.DataFrame(
        {
            "length": length,
            "inputs": len(rows),
            "network_machine": agreement(rows, "network", "machine"),
            "network_task": agreement(rows, "network", "task"),
            "machine_task": agreement(rows, "machine", "task"),
            "constant": float(rows["network"].value_counts(normalize=True).max()),
            "by_class": float(
                (rows["network"] == rows["machine"]).groupby(rows["machine"]).mean().mean()
            ),
        }
        for length, rows in answers.groupby("length")
    )
