"""Typed settings that check themselves. Flags, study keys and keyword arguments come from them."""

import dataclasses
import functools
import inspect
import math
import numbers
import os
import types
import typing
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from probe.errors import ProbeError, unknown

KINDS = (bool, int, float, str, object)


@dataclass(frozen=True)
class Option:
    """A field of a `Settings` class that users may set."""

    help: str
    choices: Collection[str] = ()
    minimum: float | None = None
    maximum: float | None = None
    positional: bool = False
    name: str = ""
    kind: Any = str
    repeats: bool = False
    default: Any = None

    def checked(self, value: Any) -> Any:
        if value is None and self.default is None:
            return None
        if not self.repeats:
            return self._checked_item(value)
        items = value if isinstance(value, list | tuple | range) else [value]
        return tuple(self._checked_item(item) for item in items)

    def _checked_item(self, value: Any) -> Any:
        value = self._converted(value)
        if self.choices and value not in self.choices:
            raise unknown(self.name, value, self.choices)
        if self.minimum is not None and value < self.minimum:
            raise ProbeError(f"{self.name} must be at least {self.minimum:,}, not {value}.")
        if self.maximum is not None and value > self.maximum:
            raise ProbeError(f"{self.name} must be at most {self.maximum:,}, not {value}.")
        return value

    def _converted(self, value: Any) -> Any:
        if self.kind is object:
            return value
        if isinstance(value, bool):
            if self.kind is bool:
                return value
        elif self.kind is str and isinstance(value, str | os.PathLike | numbers.Integral):
            return str(value)
        elif self.kind is int and isinstance(value, numbers.Integral):
            return int(value)
        elif self.kind is float and isinstance(value, numbers.Real) and math.isfinite(value):
            return float(value)
        wanted = {bool: "true or false", str: "text", int: "a whole number", float: "a number"}
        raise ProbeError(f"{self.name} must be {wanted[self.kind]}, not {value!r}.")


def option(default: Any, help: str, **limits: Any) -> Any:
    """Declare a field of a task, or of an analysis's options, as a flag, a keyword and a study key.

    Annotate it as `int`, `float`, `str` or `bool`, perhaps `| None`; or as `tuple[…, ...]` for a
    flag that may be repeated. `limits` are any of `choices`, `minimum` and `maximum`.
    """
    return dataclasses.field(default=default, metadata={"option": Option(help, **limits)})


def _options_of(cls: type) -> dict[str, Option]:
    if any(isinstance(value, dataclasses.Field) for value in vars(cls).values()):
        raise ProbeError(f"{cls.__name__} has options, so put @dataclass(frozen=True) above it.")
    _refuse_ignored_defaults(cls)
    hints = typing.get_type_hints(cls)
    options = {}
    for field in dataclasses.fields(cls):
        if "option" in field.metadata:
            hint = hints[field.name]
            kind = _innermost(hint)
            if kind not in KINDS:
                raise ProbeError(
                    f"The option {field.name} of {cls.__name__} must be an int, a float, a str, a "
                    "bool, or a tuple of one of them."
                )
            options[field.name] = dataclasses.replace(
                field.metadata["option"],
                name=field.name,
                kind=kind,
                repeats=typing.get_origin(hint) is tuple,
                default=field.default,
            )
    return options


def _innermost(hint: Any) -> Any:
    """`int`, of `int | None` or of `tuple[int, ...]`."""
    is_wrapped = typing.get_origin(hint) in (tuple, types.UnionType, typing.Union)
    return typing.get_args(hint)[0] if is_wrapped else hint


def _refuse_ignored_defaults(cls: type) -> None:
    """A subclass's plain `length = 9` leaves the field `length` with its parent's default."""
    for field in dataclasses.fields(cls):
        name = field.name
        nearest = next(c for c in cls.__mro__ if name in vars(c) or _declares(c, name))
        value = vars(nearest).get(name)
        if field.init and not _declares(nearest, name) and value != field.default:
            raise ProbeError(
                f"`{name} = {value!r:.40}` in {cls.__name__} would be ignored. Declare it as "
                "its parent does, with its type, and put @dataclass(frozen=True) above the class."
            )


def _declares(cls: type, name: str) -> bool:
    return "__dataclass_fields__" in vars(cls) and name in inspect.get_annotations(cls)


options_of: Callable[[type], dict[str, Option]] = functools.cache(_options_of)


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for name, declared in options_of(type(self)).items():
            object.__setattr__(self, name, declared.checked(getattr(self, name)))

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in options_of(type(self))}

    def differences(self, other: "Settings | None" = None) -> dict[str, Any]:
        """The settings that are not as in `other`, or by default not as declared."""
        declared = {name: each.default for name, each in options_of(type(self)).items()}
        usual = declared if other is None else other.settings()
        return {name: value for name, value in self.settings().items() if value != usual[name]}


def default_of(field: dataclasses.Field[Any]) -> Any:
    """`dataclasses.MISSING` if it has none."""
    if field.default_factory is dataclasses.MISSING:
        return field.default
    return field.default_factory()


def deal(given: Mapping[str, Any], *classes: type) -> list[dict[str, Any]]:
    """Deal a flat mapping out to the classes that declare its keys, and refuse the rest."""
    known = [name for cls in classes for name in options_of(cls)]
    for name in given:
        if name not in known:
            raise unknown("setting", name, known)
    return [{name: given[name] for name in options_of(cls) if name in given} for cls in classes]


def refuse_taken_names(cls: type, taken: Collection[str]) -> None:
    """A user's option would otherwise share its flag with one of probe's."""
    for name in options_of(cls):
        if name in taken:
            raise ProbeError(f"probe has its own {flag(name)}. Rename that of {cls.__name__}.")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
