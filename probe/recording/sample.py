"""Which inputs are recorded by default."""

import numpy as np

from probe.tasks.base import Example, Splits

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
