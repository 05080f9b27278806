"""A hash of what a class or a function does, for code that has no file to be hashed.

A notebook's cell can be edited and run again under the same name, and its runs must not then be
taken for seeds of the earlier ones.
"""

import copyreg
import dataclasses
import dis
import functools
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from probe.hashes import sha256_of

GENERATORS = ("Generator", "RandomState", "Random")
"""Their state moves on with every draw, which is no edit."""


def definition_sha256(thing: object, modules: Collection[str]) -> str:
    """Of `thing`, and of all that it refers to. Code outside `modules` counts by its name."""
    return sha256_of("\n".join(_facts(thing, modules)))


def _facts(root: object, modules: Collection[str]) -> Iterator[str]:
    order: dict[int, int] = {}
    held: list[object] = []  # so that no id is used again
    waiting: list[Any] = [root]
    while waiting:
        thing = waiting.pop()
        if thing is None or isinstance(thing, str | bytes | int | float):
            yield repr(thing)
        elif hasattr(type(thing), "tolist"):  # an array or a tensor
            yield repr(thing.tolist())
        elif id(thing) in order:
            yield f"as {order[id(thing)]}"
        else:
            order[id(thing)] = len(held)
            held.append(thing)
            parts = _parts(thing, modules)
            yield f"{getattr(thing, '__name__', type(thing).__name__)} of {len(parts)}"
            waiting += reversed(parts)


def _parts(thing: Any, modules: Collection[str]) -> list[Any]:
    if isinstance(thing, type | FunctionType) and thing.__module__ not in modules:
        return []
    match thing:
        case type():
            return [*thing.__bases__, *filter(_is_written_by_hand, sorted(vars(thing).items()))]
        case FunctionType():
            used = [thing.__globals__.get(name) for name in _globals_in(thing.__code__)]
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
        own_class = [type(thing)] if type(thing).__module__ in modules else []
        return [*own_class, *(getattr(thing, field.name) for field in dataclasses.fields(thing))]
    if hasattr(type(thing), "itertuples"):  # a DataFrame, whose layout changes as it is used
        return [list(thing.columns), *map(tuple, thing.itertuples())]
    return [thing.__wrapped__] if hasattr(thing, "__wrapped__") else _state_of(thing)


def _state_of(thing: Any) -> list[Any]:
    """What a pickle would hold of any other object, such as a pattern, a path or a layer."""
    if type(thing).__name__ in GENERATORS or isinstance(thing, Iterator):
        return []
    reduce = copyreg.dispatch_table.get(type(thing), lambda each: each.__reduce_ex__(4))
    try:
        reduced = reduce(thing)
    except Exception:  # a module, a lock or an open file counts by its name
        return []
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _is_written_by_hand(member: tuple[str, Any]) -> bool:
    """Python adds some attributes to a class as it is used, as when it is first copied."""
    name, value = member
    return isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))


def _globals_in(code: CodeType) -> Iterator[str]:
    """`co_names` would have the names of attributes too, such as `hidden` in `self.hidden`."""
    loading = ("LOAD_GLOBAL", "LOAD_NAME")
    yield from (each.argval for each in dis.get_instructions(code) if each.opname in loading)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_in(inner)


def _closed(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            values.append(cell.cell_contents)
    return values
