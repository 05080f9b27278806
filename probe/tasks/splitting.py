"""Hold out drawn examples, even out their classes, or keep those that are sentences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

import numpy as np

from probe.errors import ProbeError
from probe.tasks.base import MAX_EXAMPLES, Example, Splits, Task, Tokens

HELD_OUT_SHARE = 0.1
SMALLEST_CLASS_TO_SPLIT = 5


def refuse_too_much(examples: int, longest: int) -> None:
    if longest * examples > 50 * MAX_EXAMPLES:
        raise ProbeError("That is too much data. Lower --examples or --max-length.")


def split_by_class(examples: Iterable[Example], rng: np.random.Generator) -> Splits:
    """A tenth of each class for dev, and a tenth for test. Its first two always train."""
    by_class: dict[Tokens, list[Example]] = defaultdict(list)
    for example in examples:
        by_class[example.target].append(example)
    splits: Splits = {"train": [], "dev": [], "test": []}
    for alike in by_class.values():
        for name, part in zip(splits, _split(alike, rng), strict=True):
            splits[name] += part
    return splits


def evened(examples: list[Example], kind: Callable[[Example], Hashable]) -> list[Example]:
    """With each rare kind repeated until it is about as common as any."""
    counts = Counter(map(kind, examples))
    most = max(counts.values(), default=0)
    return [each for each in examples for _ in range(round(most / counts[kind(each)]))]


def sentences_of(task: Task, splits: Splits) -> Splits:
    """A language model reads the strings of the language, and no answers."""
    sentences = {
        name: [replace(example, target=()) for example in split if task.is_sentence(example)]
        for name, split in splits.items()
    }
    if not sentences["train"]:
        raise ProbeError("The task has no strings in its language for a language model to read.")
    return sentences


def _split(examples: list[Example], rng: np.random.Generator) -> list[list[Example]]:
    held = max(1, int(HELD_OUT_SHARE * len(examples)))
    if len(examples) < SMALLEST_CLASS_TO_SPLIT:
        held = 0
    rest = [examples[2 + index] for index in rng.permutation(max(len(examples) - 2, 0))]
    return [examples[:2] + rest[2 * held :], rest[:held], rest[held : 2 * held]]
