"""Examples given from Python: strings, lists of tokens, pairs, dicts or a DataFrame."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from probe.errors import ProbeError
from probe.formats.limits import MAX_EXAMPLES
from probe.formats.origin import Origin
from probe.formats.rows.base import INPUT_AND_TARGET, Sheet, too_many_rows
from probe.formats.rows.records import as_built_in, column_sheet, record_sheet, value_sheet


def memory_sheet(
    given: object,
    name: str | None = None,
    pairs: bool | None = None,
    parts: tuple[str, str] = INPUT_AND_TARGET,
) -> Sheet:
    """`pairs` says if an item of two is a pair of these `parts`; by default, only a tuple is."""
    if hasattr(given, "itertuples"):
        return _frame_sheet(Origin(name or "the DataFrame", "row"), given)
    origin = Origin(name or "the list", "item")
    if isinstance(given, Mapping):
        return column_sheet(origin, {key: _items(origin, each) for key, each in given.items()})
    items = dict(enumerate(_items(origin, given), 1))
    if any(isinstance(item, Mapping) for item in items.values()):
        return record_sheet(origin, items)
    if all(_is_pair(item, pairs) for item in items.values()):
        values = {number: list(pair) for number, pair in items.items()}
        return value_sheet(origin, values, list(parts))
    _refuse_a_mixture(origin, items)
    return value_sheet(origin, {number: [item] for number, item in items.items()}, ["input"])


def without_false_pairs(given: Any, words: Collection[str], classes: Collection[str]) -> Any:
    """Inputs that all have two tokens, as `product("ab", repeat=2)` gives, look like pairs."""
    if isinstance(given, Iterator):
        given = list(islice(given, MAX_EXAMPLES + 1))
    items = given
    if hasattr(given, "itertuples") and list(given.columns) == [0, 1]:
        items = list(given.itertuples(index=False, name=None))
    if not isinstance(items, Collection) or isinstance(items, str | Mapping) or not len(items):
        return given
    known = set(words)
    if not all(_is_two_words(item, known) for item in items):
        return given
    if {str(second) for _, second in items} <= set(classes):
        first, second = map(str, next(iter(items)))
        raise ProbeError(
            f"{(first, second)} could be an input of two tokens, or an input and its target. "
            f"Give each as a list, {[first, second]}, or as {([first], second)}."
        )
    return [list(item) for item in items]


def _is_two_words(item: object, words: set[str]) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and words.issuperset(map(str, item))


def _items(origin: Origin, given: object) -> list[Any]:
    if not isinstance(given, Iterable) or isinstance(given, str | bytes):
        raise ProbeError(f"Expected a file, a list of examples or a DataFrame, not {given!r:.60}.")
    items = [_plain_item(item) for item in islice(given, MAX_EXAMPLES + 1)]
    if len(items) > MAX_EXAMPLES:
        raise too_many_rows(origin)
    return items


def _plain_item(item: Any) -> Any:
    """The examples of a run's own splits are taken too."""
    if hasattr(item, "input") and hasattr(item, "target"):
        return {**getattr(item, "columns", {}), "input": item.input, "target": item.target}
    return as_built_in(item)


def _is_pair(item: object, pairs: bool | None) -> bool:
    if not isinstance(item, list | tuple) or len(item) != 2:
        return False
    if pairs is not None:
        return pairs
    return isinstance(item, tuple) or _is_nested(item)


def _is_nested(item: Iterable[object]) -> bool:
    return any(isinstance(as_built_in(part), list | tuple) for part in item)


def _refuse_a_mixture(origin: Origin, items: Mapping[int, Any]) -> None:
    """A pair among other things would have its target joined to its input."""
    all_tuples = all(isinstance(item, tuple) for item in items.values())
    for number, item in items.items():
        if not isinstance(item, list | tuple):
            continue
        has_a_phrase = any(isinstance(part, str) and " " in part for part in item)
        if _is_nested(item) or (isinstance(item, tuple) and (has_a_phrase or not all_tuples)):
            raise origin.error(
                number,
                "give every item as a string, as a list of tokens, or as an (input, target) pair.",
            )


def _frame_sheet(origin: Origin, frame: Any) -> Sheet:
    if len(frame) > MAX_EXAMPLES:
        raise too_many_rows(origin)
    numbered_by_pandas = list(frame.columns) == list(range(frame.shape[1]))
    header = [] if numbered_by_pandas else list(frame.columns)
    values = frame.astype(object).where(frame.notna(), None)
    rows = map(list, values.itertuples(index=False, name=None))
    return value_sheet(origin, dict(enumerate(rows, 1)), header)
