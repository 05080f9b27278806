"""Make a run of foreign weights, by rebuilding the stock network that they fit."""

from collections.abc import Mapping, Sequence

import torch

from probe.errors import ProbeError
from probe.importing.doubts import doubts_of_weights
from probe.importing.names import Names, by_row, ids_by_name, usual_vocabulary
from probe.importing.row_order import Guess
from probe.importing.stock import Foreign, Sizes, recognise
from probe.models.compute import computing
from probe.runs.destination import Destination
from probe.runs.run import Run
from probe.tasks.base import Splits, Task


def import_weights(
    weights: Mapping[str, torch.Tensor],
    task: Task,
    destination: Destination,
    *,
    inputs: Names | None = None,
    classes: Names | None = None,
    nonlinearity: str = "tanh",
    command: str = "",
) -> Run:
    task, splits = task.loaded().build(0)
    destination.check(splits)
    with computing():
        foreign, guess = read_as_stock(weights, task, splits, inputs, classes, nonlinearity)
        return keep_rebuilt(foreign, guess, task, splits, destination, command=command)


def read_as_stock(
    weights: Mapping[str, torch.Tensor],
    task: Task,
    splits: Splits,
    inputs: Names | None,
    classes: Names | None,
    nonlinearity: str,
) -> tuple[Foreign, Guess]:
    usual = usual_vocabulary(task, splits, classes=0)
    foreign = recognise(weights, Sizes(len(inputs or usual.inputs), len(classes or usual.outputs)))
    if task.writes_sequences:
        raise ProbeError(
            "This task's targets are sequences, and only a classifier can be rebuilt from its "
            "weights. Give the model's code with --model FILE.py:build, and --output sequence."
        )
    foreign = foreign.with_two_logits()
    usual = usual_vocabulary(task, splits, foreign.output_rows)
    input_ids = ids_by_name("inputs", inputs, usual.inputs, foreign.input_rows)
    class_ids = ids_by_name("classes", classes, usual.outputs, foreign.output_rows)
    guess = Guess(
        inputs=by_row(input_ids, foreign.input_rows),
        classes=by_row(class_ids, foreign.output_rows),
        nonlinearity=nonlinearity,
    )
    for needed, named in ((usual.inputs, guess.inputs), (usual.outputs, guess.classes)):
        if hidden := set(needed) - set(named):
            raise ProbeError(f"{min(hidden)!r} shares its id with another name.")
    return foreign, guess


def keep_rebuilt(
    foreign: Foreign,
    guess: Guess,
    task: Task,
    splits: Splits,
    destination: Destination,
    *,
    command: str,
    warnings: Sequence[str] = (),
    context: int | None = None,
) -> Run:
    examples = [example for split in splits.values() for example in split]
    network = guess.network(foreign, context)
    warnings = [*warnings, *doubts_of_weights(foreign, guess, examples)]
    return destination.keep(network, task, splits, warnings=warnings, command=command)
