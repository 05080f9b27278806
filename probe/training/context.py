"""A model that takes only so many tokens."""

from dataclasses import replace

from probe.errors import ProbeError
from probe.models.architecture import Vocabulary
from probe.tasks.base import Splits


def within_context(vocabulary: Vocabulary, splits: Splits, context: int, model: str) -> Vocabulary:
    """The vocabulary of a model that reads, and writes, no more than `context` tokens."""
    written = vocabulary.longest_output
    examples = (example for split in splits.values() for example in split)
    needed = max(max(len(each.input), len(each.target) + bool(written)) for each in examples)
    if needed > context:
        raise ProbeError(
            f"The task has an example of {needed} tokens, but {model} can take no more than "
            f"{context}."
        )
    return replace(
        vocabulary, longest_input=context, longest_output=written and min(written, context)
    )
