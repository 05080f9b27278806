"""What a user asked of some runs, and how to ask it again as a command or as a call."""

import ast
import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from probe.analysis.driver import DETAILED_RUNS, Epoch
from probe.analysis.driver.calls import LEFT_OUT, shown, shown_call
from probe.analysis.tools.base import Options
from probe.analysis.tools.naming import AnyAnalysis
from probe.settings import Option, deal, flag, options_of
from probe.usercode import Code


@dataclass(frozen=True)
class Inquiry:
    analysis: AnyAnalysis | None = None
    """None for every one that applies."""
    given: str | AnyAnalysis | None = None
    """The analysis as the user gave it."""
    options: Mapping[str, Any] = field(default_factory=dict)
    compare: str | None = None
    every_epoch: bool = False
    details: int = DETAILED_RUNS
    typed: str = ""
    """The command line, if it came from one."""

    def checked_options(self) -> Options:
        assert self.analysis is not None
        (own,) = deal(self.options, self.analysis.options)
        return self.analysis.options(**own)

    @cached_property
    def name(self) -> str | None:
        """What names the analysis in a command. One that has no file has no such name."""
        if self.given is None or isinstance(self.given, str):
            return self.given
        code = Code.defining(self.given)
        return code.reference if code.file or code.plugin else None

    @property
    def unwritten(self) -> list[str]:
        """The options that were given as objects, such as functions or tables."""
        return [name for name, value in self.options.items() if not _can_be_written(value)]

    def as_command(self, subjects: Sequence[str], epoch: Epoch) -> list[str] | None:
        """The command's words, or None if only Python can ask this."""
        words = ["probe", "report", *subjects]
        if self.analysis:
            if self.name is None:
                return None
            words = ["probe", "analyze", self.name, *subjects]
            declared = options_of(self.analysis.options)
            for name, value in self.options.items():
                if (flags := _as_flags(declared[name], value)) is None:
                    return None
                words += flags
        for name, value in self._settings(epoch).items():
            words += [flag(name), str(value)]
        return words

    def as_call(self, subject: str, epoch: Epoch) -> str:
        keywords = self._settings(epoch)
        keywords |= {k: ... if k in self.unwritten else v for k, v in self.options.items()}
        if self.given is None:
            return shown_call("report", [subject], keywords)
        named = repr(self.name) if self.name else Code.defining(self.given).name
        return shown_call("analyze", [named, subject], keywords)

    def _settings(self, epoch: Epoch) -> dict[str, Any]:
        """Those besides the analysis's own that are off their defaults."""
        settings = {
            "compare": self.compare,
            "epoch": "all" if self.every_epoch else epoch,
            "details": None if self.details == DETAILED_RUNS else self.details,
        }
        return {name: value for name, value in settings.items() if value is not None}


def _as_flags(option: Option, value: Any) -> list[str] | None:
    if value is None:
        return []
    if option.kind is bool:
        return [flag(option.name if value else f"no_{option.name}")]
    values = value if option.repeats and isinstance(value, list | tuple | range) else [value]
    words = []
    for each in values:
        is_number = isinstance(each, numbers.Real) and option.kind is not object
        if not (is_number or isinstance(each, str | os.PathLike)):
            return None
        words += [str(each)] if option.positional else [flag(option.name), str(each)]
    return words


def _can_be_written(value: Any) -> bool:
    text = shown(value)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return False
    return text != LEFT_OUT
