"""A model that takes only so many tokens."""

from dataclasses import replace

from probe.errors import ProbeError
from probe.models.architecture import Vocabulary
from probe.tasks.base import Splits


def within_context(vocabulary: Vocabulary, splits: Splits, context: int, model: str) -> Vocabulary:
    """The vocabulary of a model that reads, and writes, no more than `context` tokens."""
    written = vocabulary.longest_output
    end_tokens = 1 if written else 0
    examples = (example for split in splits.values() for example in split)
    needed = max(max(len(each.input), len(each.target) + end_tokens) for each in examples)
    if needed > context:
        raise ProbeError(
            f"The task has an example of {needed} tokens, but {model} can take no more than "
            f"{context}."
        )
    longest_output = min(written, context) if written else None
    return replace(vocabulary, longest_input=context, longest_output=longest_output)
