"""The batch among a call's arguments, in whatever form, and whether it is in a certain order."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import product, takewhile
from typing import Any

import numpy as np
from torch import Tensor, nn

Spelling = tuple[str, ...]
FEWEST_TO_LOOK_SORTED = 4


def tensors_among(value: Any) -> Iterator[Tensor]:
    return (each for each in _contents(value) if isinstance(each, Tensor))


def batches_in(value: Any, size: int) -> Iterator[list[Spelling]]:
    """All that could be `size` inputs: rows or columns of ids, lists of words, or sentences."""
    for each in _contents(value):
        if isinstance(each, Tensor | np.ndarray) and each.ndim == 2:
            ways = [each, each.T]
        else:
            ways = [each] if isinstance(each, list | tuple) or _is_array_of_rows(each) else []
        for way in ways:
            if len(way) == size and (rows := _rows(way)):
                yield rows


def is_in_order(
    spellings: Sequence[list[Spelling]], batches: Sequence[list[Spelling]], padding: Collection[str]
) -> bool | None:
    """Whether some inputs, spelt as ids and as words, are in the order of one of the batches.

    They are recognised by their words or, failing that, by their lengths. None if by neither.
    """
    paddings = [padding, {*padding, "0"}]  # beside lengths, 0 often pads without saying so
    read = [_without(each, rows) for rows in spellings for each in paddings]
    given = [_without(each, rows) for rows in batches for each in paddings]
    if (by_words := _agree(map(_own_words, read), map(_own_words, given))) is not None:
        return by_words
    by_lengths = _agree(map(_own_lengths, read), map(_own_lengths, given))
    # Words may be split into pieces, so a few lengths can be swapped by chance.
    return by_lengths if by_lengths or any(map(look_sorted, read)) else None


def look_sorted(rows: Sequence[Sized]) -> bool:
    lengths = [len(row) for row in rows]
    is_monotone = sorted(lengths) in (lengths, lengths[::-1])
    return is_monotone and len(set(lengths)) > 1 and len(lengths) >= FEWEST_TO_LOOK_SORTED


def _agree(read: Iterable[Sequence[Hashable]], given: Iterable[Sequence[Hashable]]) -> bool | None:
    """Of the pairs that hold the same things, whether one has them in the same order."""
    agreements = [
        ours == theirs
        for ours, theirs in product(read, given)
        if Counter(ours) == Counter(theirs) and len(set(ours)) > 1
    ]
    return any(agreements) if agreements else None


def _contents(value: Any, depth: int = 4) -> Iterator[Any]:
    """It, and what is in it. The depth is limited, as objects may refer to one another."""
    yield value
    if not depth or isinstance(value, Tensor | nn.Module):
        return
    parts = value if isinstance(value, Mapping | list | tuple) else getattr(value, "__dict__", ())
    for part in parts.values() if isinstance(parts, Mapping) else parts:
        if not isinstance(part, int | float | str):
            yield from _contents(part, depth - 1)


def _is_array_of_rows(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "OU"


def _rows(batch: Any) -> list[Spelling] | None:
    if all(isinstance(row, str) for row in batch):
        has_spaces = any(" " in row for row in batch)
        return [tuple(row.split() if has_spaces else row) for row in batch]
    rows = [row.tolist() if isinstance(row, Tensor | np.ndarray) else row for row in batch]
    if not all(isinstance(row, list | tuple) for row in rows):
        return None
    are_words = all(isinstance(word, int | str | np.integer) for row in rows for word in row)
    return [tuple(map(str, row)) for row in rows] if are_words else None


def _without(padding: Collection[str], rows: list[Spelling]) -> list[Spelling]:
    return [tuple(word for word in row if word not in padding) for row in rows]


def _own_words(rows: list[Spelling]) -> Sequence[Hashable]:
    """Without the start and end that all share, which the model may have added."""
    for _ in ("start", "end"):
        shared = list(takewhile(lambda words: len(set(words)) == 1, zip(*rows, strict=False)))
        rows = [row[len(shared) :][::-1] for row in rows]
    return rows


def _own_lengths(rows: list[Spelling]) -> Sequence[Hashable]:
    shortest = min(map(len, rows))
    return [len(row) - shortest for row in rows]
