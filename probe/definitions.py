"""A hash of what a class or a function does, for code that has no file to be hashed.

A notebook's cell can be edited and run again under the same name, and its runs must not then be
taken for seeds of the earlier ones.
"""

import dataclasses
import functools
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any


def definition_sha256(thing: object, module: str) -> str:
    """Of `thing`, and of all that it refers to in `module`. Anything else counts by its name."""
    return hashlib.sha256("\n".join(_facts(thing, module, seen={})).encode()).hexdigest()


def _facts(thing: Any, module: str, seen: dict[int, object]) -> Iterator[str]:
    if thing is None or isinstance(thing, str | bytes | int | float):
        yield repr(thing)
    elif hasattr(thing, "tolist") and not isinstance(thing, type):  # an array or a tensor
        yield repr(thing.tolist())
    elif id(thing) not in seen:
        seen[id(thing)] = thing  # held, so that its id is not used again
        yield getattr(thing, "__name__", type(thing).__name__)
        for part in _parts(thing, module):
            yield from _facts(part, module, seen)


def _parts(thing: Any, module: str) -> list[Any]:
    if isinstance(thing, type | FunctionType) and thing.__module__ != module:
        return []
    match thing:
        case type():
            return [*thing.__bases__, *filter(_is_written_by_hand, sorted(vars(thing).items()))]
        case FunctionType():
            used = [thing.__globals__.get(name) for name in _names_in(thing.__code__)]
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, _closed(thing)]
        case CodeType():
            return [thing.co_code, thing.co_names, thing.co_consts]
        case property():
            return [thing.fget]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case functools.cached_property():
            return [thing.func]
        case functools.partial():
            return [thing.func, thing.args, thing.keywords]
        case Mapping():
            return list(thing.items())
        case list() | tuple() | range():
            return list(thing)
        case set() | frozenset():
            return sorted(thing, key=repr)
    if dataclasses.is_dataclass(thing):
        return [getattr(thing, field.name) for field in dataclasses.fields(thing)]
    return [thing.__wrapped__] if hasattr(thing, "__wrapped__") else []


def _is_written_by_hand(member: tuple[str, Any]) -> bool:
    """Python adds some attributes to a class as it is used, as when it is first copied."""
    name, value = member
    return isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _closed(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            values.append(cell.cell_contents)
    return values
