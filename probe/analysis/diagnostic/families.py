"""Inputs that are variants of one item, such as minimal pairs that differ only near the end.

Their states are nearly the same, so a reader that was fitted to one would recognise the others.
"""

from collections import Counter
from collections.abc import Sequence

from probe.tasks.base import Tokens

STRETCH = 5
MOST_GROWTH = 1.1
LARGEST_SHARE = 0.1
"""An opening that more of the inputs have is a frame, and no item."""


def openings(inputs: Sequence[Tokens]) -> list[Tokens]:
    """Each input's first words, up to where the next few words would hardly tell more apart."""
    for length in range(1, max(map(len, inputs)) - STRETCH + 1):
        longer = {each[: length + STRETCH] for each in inputs if len(each) >= length + STRETCH}
        if len(longer) > MOST_GROWTH * len({each[:length] for each in longer}):
            continue
        found = [each[:length] for each in inputs]
        if max(Counter(found).values()) <= LARGEST_SHARE * len(inputs):
            return found
    return list(inputs)
