"""Turn parsed JSON or TOML into dataclasses, by their annotations.

A field that the data lacks takes its default, at any depth. Nothing is coerced: "3" is no number.
"""

import functools
import json
from collections.abc import Callable, Sequence
from datetime import date, time
from typing import Any, Literal, TypeVar

from pydantic import PlainValidator, TypeAdapter, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails

from probe.errors import ProbeError

MAX_DEPTH = 20
EXPECTED = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a table",
    "dataclass_type": "a table",
}
"""Our words for pydantic's kinds of error."""

Shape = TypeVar("Shape")
Place = Sequence[str | int]
"""The keys and indices that lead to a value."""


class Misfit(ProbeError):
    """A value is not what its place calls for. The caller adds the file's name."""

    def __init__(self, place: Place, complaint: str) -> None:
        super().__init__(place, complaint)
        self.place, self.complaint = place, complaint

    def __str__(self) -> str:
        return f"{place_name(self.place)} {self.complaint}"


class UnknownKey(Misfit):
    pass


def place_name(place: Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".") or "the content"


def structured(
    shape: type[Shape], data: Any, unknown_keys: Literal["forbid", "ignore"] = "forbid"
) -> Shape:
    """`data` as an instance of `shape`, or a `Misfit` that names the first place at fault."""
    _check_plain(data)
    # Only from JSON does pydantic's strict mode take a table for a dataclass.
    text = json.dumps(data)
    try:
        return _adapter(shape).validate_json(text, strict=True, extra=unknown_keys)
    except ValidationError as error:
        raise _misfit(error.errors(), data) from error


def read_by(read: Callable[[Any], Any]) -> PlainValidator:
    """For `Annotated[…, read_by(f)]`: a field whose shape depends on what it holds."""

    def placed(data: Any, field: ValidationInfo) -> Any:
        try:
            return read(data)
        except Misfit as misfit:
            raise Misfit([str(field.field_name), *misfit.place], misfit.complaint) from misfit

    return PlainValidator(placed)


def _check_plain(data: Any, place: Place = ()) -> None:
    if isinstance(data, date | time):  # TOML has them, and JSON does not
        raise Misfit(place, "should not be a date or time; text needs quotes")
    if len(place) > MAX_DEPTH:
        raise Misfit(place[:6], "is nested too deeply")
    if isinstance(data, dict | list):
        members = data.items() if isinstance(data, dict) else enumerate(data)
        for step, inner in members:
            _check_plain(inner, [*place, step])


_adapter: Callable[[Any], TypeAdapter] = functools.cache(TypeAdapter)


def _misfit(errors: Sequence[ErrorDetails], data: Any) -> Misfit:
    """A union fails once for each of its members: the one that got furthest says the most."""
    places = [_place(error, data) for error in errors]
    first = places[0]
    within_first = [each for each in places if each[: len(first)] == first]
    place = max(within_first, key=len)
    here = [error for error, at in zip(errors, places, strict=True) if at == place]
    error = here[0]
    if error["type"] == "missing":
        return Misfit(place, "is missing")
    if error["type"] == "unexpected_keyword_argument":
        return UnknownKey(place, "is not a known key")
    if error["type"] not in EXPECTED:
        return Misfit(place, f"is not valid: {error['msg'].removeprefix('Value error, ')}")
    kinds = dict.fromkeys(EXPECTED[each["type"]] for each in here if each["type"] in EXPECTED)
    return Misfit(place, f"should be {' or '.join(kinds)}, not {_shown(error['input'])}")


def _place(error: ErrorDetails, data: Any) -> list[str | int]:
    """Pydantic's path, without the names that it gives to the members of a union."""
    place = []
    for step in error["loc"]:
        is_key = isinstance(data, dict) and step in data
        is_index = isinstance(data, list) and step in range(len(data))
        if is_key or is_index:
            place.append(step)
            data = data[step]
    return [*place, error["loc"][-1]] if error["type"] == "missing" else place


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:40]}…"
