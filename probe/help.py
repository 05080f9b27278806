"""Functions whose `help` lists their options, from where those are declared."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, cast

from probe.errors import listing
from probe.settings import Option

Function = TypeVar("Function", bound=Callable[..., Any])
Sections = Mapping[str, Mapping[str, Option]]
"""Options by name, under their headings."""


def lists_options(sections: Callable[[], Sections]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        return cast(Function, _WithOptionsInHelp(function, sections))

    return decorate


class _WithOptionsInHelp:
    # A function's docstring is fixed when it is defined, and these would have to load torch then.

    def __init__(self, function: Callable[..., Any], sections: Callable[[], Sections]) -> None:
        copied = ("__module__", "__name__", "__qualname__", "__annotations__")
        functools.update_wrapper(self, function, copied)
        self._function, self._sections = function, sections

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """With this, `help` takes it for a function."""
        return self

    def __reduce__(self) -> str:
        """It is pickled by name, as a function is."""
        return self._function.__qualname__

    def __repr__(self) -> str:
        return repr(self._function)

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        paragraphs = [inspect.getdoc(self._function) or ""]
        for heading, options in self._sections().items():
            paragraphs.append("\n".join([f"{heading}:", *map(_described, options.values())]))
        return "\n\n".join(paragraphs)


def _described(option: Option) -> str:
    text = f"{option.name}={option.default!r}: {option.help}"
    if option.choices:
        text += f" One of: {listing(option.choices)}."
    return textwrap.fill(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
