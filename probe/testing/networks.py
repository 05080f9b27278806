"""From a task, a strategy and what is to be planted, to a run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from probe.errors import ProbeError, unknown
from probe.files import StrPath, user_path
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.models.compute import computing
from probe.results.machine import Machine
from probe.runs.destination import Destination
from probe.runs.run import Run
from probe.tasks import Automaton
from probe.testing import circuits
from probe.testing.circuits import Circuit
from probe.testing.faults import Fault
from probe.testing.weights import PLAIN_CELLS, weights_of

MARGIN = 8.0
"""By which the right answer's logit leads."""
COPY_SIZE = 0.1
MOST_TRANSITIONS = 1000


def network(
    task: Machine,
    *,
    strategy: Machine | None = None,
    fault: Fault | None = None,
    present: Sequence[Machine] = (),
    cell: str = "lstm",
    nonlinearity: str = "tanh",
    layers: int = 1,
    memory_layer: int = 0,
    rotated: bool = True,
    dead: int = 0,
    noisy: int = 0,
    max_length: int | None = None,
    examples: int = 1000,
    seed: int = 0,
    out: StrPath | None = None,
) -> Run:
    """A run whose weights are compiled, so that what it computes is known.

    Args:
        task: The machine that labels its data.
        strategy: The machine that it follows, if not the task's.
        fault: A `Trigger`, a `Leak` or a `Clock`.
        present: Machines whose states it keeps too, although no answer depends on them.
        cell, nonlinearity, layers: As in `probe.train`.
        memory_layer: The layer that runs the machines. Those below it pass the word up, and those
            above it the machines' states.
        rotated: Spread each state over many units, so that no unit stands for one.
        dead, noisy: Units in each layer that are always 0, or echo its input. Nothing reads them.
        max_length, examples: Of its data, as in `probe.Automaton`.
        out: A folder to save it in. By default it stays in memory.
    """
    shape = Architecture(cell=cell, nonlinearity=nonlinearity, layers=layers, one_hot=True)
    if (plain := PLAIN_CELLS.get((shape.cell, nonlinearity))) is None:
        raise unknown("cell", cell, [name for name, _ in PLAIN_CELLS])
    if not 0 <= memory_layer < layers or min(dead, noisy) < 0:
        raise ProbeError("`memory_layer` counts the layers from 0, and no count can be negative.")
    machines = [strategy or task, *present]
    _check(task, machines, fault)
    words, classes = task.words, task.moore.answers
    rng = np.random.default_rng([seed, 2])
    turning = rng if rotated else None
    activation = plain.activation

    working = [circuits.following(each.moore, words, activation, turning) for each in machines]
    if fault:
        working.append(fault.circuit(words, activation))
    memory = Circuit.side_by_side(working)
    size = COPY_SIZE / np.sqrt(layers)  # so that depth adds no error
    passed_on = [len(words)] * memory_layer + [len(memory.read)] * (layers - memory_layer - 1)
    stack = [circuits.copying(signals, size, activation, turning) for signals in passed_on]
    stack.insert(memory_layer, memory)
    width = max(len(layer.bias) for layer in stack) + dead + noisy
    stack = [_padded(layer, width, noisy, rng) for layer in stack]
    if rotated:
        stack = [layer.shuffled(rng) for layer in stack]

    scores = _scores(machines[0], fault, classes, signals=len(memory.read))
    model = build_network(replace(shape, hidden=width), Vocabulary(words, classes), seed)
    model.load_state_dict(weights_of(stack, scores, plain))

    described = Automaton(
        "generated",
        max_length=max_length,
        examples=examples,
        inputs=words,
        classes=classes,
        definition=task.moore,
    )
    destination = Destination("generated", user_path(out) if out else None, save=bool(out))
    with computing():
        return destination.keep(model.requires_grad_(False), *described.build(seed), seed=seed)


def _scores(
    followed: Machine, fault: Fault | None, classes: Sequence[str], signals: int
) -> np.ndarray:
    """[classes, signals]. The followed machine's states come first, and a fault's signal last."""
    scores = np.zeros((len(classes), signals))
    for state, answer in enumerate(followed.outputs):
        if answer in classes:
            scores[classes.index(answer), state] = MARGIN
    if fault:
        scores[classes.index(fault.answer), -1] = MARGIN
    return scores


def _padded(layer: Circuit, width: int, noisy: int, rng: np.random.Generator) -> Circuit:
    signals, spare = layer.from_signals.shape[1], width - len(layer.bias) - noisy
    return Circuit.side_by_side(
        [layer, circuits.noisy(noisy, signals, rng), circuits.dead(spare, signals)]
    )


def _check(task: Machine, machines: Sequence[Machine], fault: Fault | None) -> None:
    for each in (task, *machines):
        if not isinstance(each, Machine):
            raise ProbeError(f"Expected a machine, as `random_machine` makes, not {each!r:.60}.")
        if any(set(row) != set(task.words) for row in each.transitions):
            raise ProbeError("Each machine needs a move on each of the task's words in each state.")
    if (size := sum(len(each.states) for each in machines) * len(task.words)) > MOST_TRANSITIONS:
        raise ProbeError(f"That is {size:,} transitions; the limit is {MOST_TRANSITIONS:,}.")
    said = {*machines[0].moore.answers, *([fault.answer] if fault else [])}
    if strange := said - set(task.moore.answers):
        raise unknown("answer", min(strange), task.moore.answers)
