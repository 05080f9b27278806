"""Which inputs are recorded by default, and streaming them to a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from probe.models.interface import Model, chunks
from probe.recording.capture import capture, labelled
from probe.recording.store import write_states
from probe.tasks.base import Example, Splits, Task

SAMPLE_TOKENS = 8_000


def bounded_sample(splits: Splits, tokens: int = SAMPLE_TOKENS) -> list[Example]:
    """Distinct inputs of about `tokens` tokens in all, taken from the splits in turn."""
    rng = np.random.default_rng(0)
    queues = [[split[i] for i in rng.permutation(len(split))[:tokens]] for split in splits.values()]
    chosen: dict[tuple[str, ...], Example] = {}
    while tokens > 0 and (queues := [queue for queue in queues if queue]):
        for example in (queue.pop() for queue in queues):
            if example.input not in chosen:
                chosen[example.input] = example
                tokens -= len(example.input) + len(example.target)
    return sorted(chosen.values(), key=lambda example: (len(example.input), example.input))


def record(
    path: Path, model: Model, task: Task, examples: Sequence[Example], weights_sha256: str
) -> None:
    # Every batch must carry every column, or the rows of the file would fall out of step.
    blank = {name: "" for example in examples for name in example.columns}
    with write_states(path, weights_sha256) as writer:
        for chunk in chunks(examples):
            filled = [replace(example, columns={**blank, **example.columns}) for example in chunk]
            writer.append(labelled(capture(model, chunk), task, filled))
