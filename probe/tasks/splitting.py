"""Hold out drawn examples, even out their classes, or keep those that are sentences."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

import numpy as np

from probe.errors import ProbeError
from probe.formats.limits import MAX_EXAMPLES
from probe.tasks.base import USUAL_SPLITS, Example, Splits, Task, Tokens
from probe.tasks.chance import shuffled

HELD_OUT_SHARE = 0.1
SMALLEST_CLASS_TO_SPLIT = 5
MOST_TOKENS_TO_DRAW = 50 * MAX_EXAMPLES


def empty_splits() -> Splits:
    return {name: [] for name in USUAL_SPLITS}


def refuse_too_much(examples: int, longest: int) -> None:
    if longest * examples > MOST_TOKENS_TO_DRAW:
        raise ProbeError("That is too much data. Lower --examples or --max-length.")


def split_by_class(examples: Iterable[Example], rng: np.random.Generator) -> Splits:
    """A tenth of each class for dev, and a tenth for test. Its first two always train."""
    by_class: dict[Tokens, list[Example]] = defaultdict(list)
    for example in examples:
        by_class[example.target].append(example)
    splits = empty_splits()
    for alike in by_class.values():
        can_spare = len(alike) >= SMALLEST_CLASS_TO_SPLIT
        held = max(1, int(HELD_OUT_SHARE * len(alike))) if can_spare else 0
        splits["train"] += alike[:2]
        deal_out(shuffled(alike[2:], rng), held, splits)
    return splits


def deal_out(examples: list[Example], held: int, splits: Splits) -> None:
    """Add the first `held` to dev, as many to test, and the rest to train."""
    splits["dev"] += examples[:held]
    splits["test"] += examples[held : 2 * held]
    splits["train"] += examples[2 * held :]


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


def with_split_names(splits: Splits) -> Splits:
    """Each example says which split it is of."""
    return {name: [replace(each, split=name) for each in split] for name, split in splits.items()}
