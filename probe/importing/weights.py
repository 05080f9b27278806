"""Make a run of foreign weights."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from probe.errors import ProbeError, listing, log
from probe.files import slug
from probe.importing.row_order import Reading, doubts
from probe.importing.stock import Foreign, recognise
from probe.models.architecture import Vocabulary
from probe.models.compute import computing
from probe.runs.run import Run
from probe.runs.save import save_run
from probe.runs.staging import clear, reserve, staging
from probe.tasks.automaton import Automaton
from probe.tasks.base import Splits, Task


def import_weights(
    weights: Mapping[str, torch.Tensor],
    task: Task,
    *,
    name: str,
    inputs: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    nonlinearity: str = "tanh",
    out: Path | None = None,
    force: bool = False,
    command: str = "",
) -> Run:
    foreign = recognise(weights)
    task, splits = task.loaded().build(0)
    if task.writes_sequences:
        raise ProbeError("Only classifiers can be imported, and this task's targets are sequences.")
    usual = _usual_vocabulary(task, splits, foreign.output_rows)
    reading = Reading(
        _checked("inputs", inputs, usual.inputs, foreign.input_rows),
        _checked("classes", classes, usual.outputs, foreign.output_rows),
        nonlinearity,
    )
    if foreign.output_rows == 1:
        foreign = _with_two_logits(foreign)
    network = reading.network(foreign)
    folder = out.resolve() if out else reserve(slug(name))
    with staging(folder, force, splits) as partial, computing():
        clear(partial)
        examples = [example for split in splits.values() for example in split]
        warnings = doubts(foreign, reading, examples)
        save_run(partial, network, task, splits, warnings=warnings, command=command)
    for warning in warnings:
        log.warning(warning)
    return Run(folder)


def _usual_vocabulary(task: Task, splits: Splits, rows: int) -> Vocabulary:
    """Inputs in the order of the task's file, and classes sorted, as numbers if they all are."""
    usual = Vocabulary.of(getattr(task, "tables", splits), writes_sequences=False)
    if isinstance(task, Automaton):
        # The network may or may not have a row for an output that no input reaches.
        reached = task.machine.answers if task.machine else usual.outputs
        usual = Vocabulary(task.inputs, task.classes if len(task.classes) == rows else reached)
    if all(output.isdecimal() for output in usual.outputs):
        return replace(usual, outputs=sorted(usual.outputs, key=int))
    return usual


def _checked(kind: str, given: Sequence[str] | None, needed: Sequence[str], rows: int) -> list[str]:
    names = list(needed) if given is None else ["_".join(str(name).split()) for name in given]
    spelling = {name.casefold(): name for name in needed if name not in names}
    names = [name if name in needed else spelling.get(name.casefold(), name) for name in names]
    if len(names) != (2 if kind == "classes" and rows == 1 else rows):
        source = "the task has" if given is None else f"--{kind} names"
        raise ProbeError(
            f"The network has {rows} {kind}, but {source} {len(names)}: {listing(names)}. Name "
            f"every row in order with --{kind}, giving any name to an unused one such as padding."
        )
    if missing := [name for name in needed if name not in names]:
        raise ProbeError(f"--{kind} leaves out {listing(missing)}, which the task uses.")
    if len(set(names)) < len(names) or "" in names:
        raise ProbeError(f"--{kind} has an empty or repeated name: {listing(names)}.")
    return names


def _with_two_logits(foreign: Foreign) -> Foreign:
    """A single logit is the second class's, against zero for the first."""
    padded = {
        name: torch.cat([torch.zeros_like(value), value]) if name.startswith("readout") else value
        for name, value in foreign.weights.items()
    }
    return replace(foreign, weights=padded)
