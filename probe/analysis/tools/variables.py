"""The inputs and variables of an analysis of states: the task's own, and a user's."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from probe.analysis.tools.base import Options
from probe.analysis.tools.points import prefixes
from probe.errors import ProbeError, unknown
from probe.models.architecture import END
from probe.recording.alone import Recording, Sample
from probe.recording.capture import Keep, everything, spread
from probe.recording.sample import SAMPLE_TOKENS, bounded_sample
from probe.recording.trace import Trace, texts
from probe.results.wording import counted
from probe.runs.run import Run
from probe.runs.stimuli import read_stimuli
from probe.settings import option
from probe.tasks.base import Example, Tokens
from probe.usercode import load_named, names_code

Function = Callable[[Tokens], Any]
"""A user's variable: its value after a prefix, or None if it has none yet."""
NO_TWIN = (
    "A recording has no untrained network to compare with, so nothing here is shown to come from "
    "training; `probe.wrap` adds that control."
)


@dataclass(frozen=True)
class StateOptions(Options):
    variable: tuple[object, ...] = option(
        (), "A variable by name, or your own function of a prefix as FILE.py:NAME. May be repeated."
    )
    input: object | None = option(None, "A file of inputs to use; its extra columns are variables.")
    sample: int = option(SAMPLE_TOKENS, "About how many tokens to use.", minimum=10, maximum=10**6)

    def examples(self, run: Run) -> list[Example]:
        given: Any = self.input
        splits = {"given": read_stimuli(run, given)} if given is not None else run.splits
        return bounded_sample(splits, self.sample)

    def sample_of(self, recording: Recording, keep: Keep = everything) -> Sample:
        if self.input is not None:
            raise ProbeError(
                f"{recording.name} is a recording, which cannot be given new inputs. Record them, "
                "or make a run of the model with `probe.wrap`."
            )
        return recording.sample(self.sample, self.seed, keep)

    @property
    def source(self) -> str:
        """Where the inputs come from, in words."""
        if self.input is None:
            return "the run’s data"
        return str(self.input) if isinstance(self.input, str | os.PathLike) else "the given inputs"

    def chosen(self) -> dict[str, Function | None]:
        """The variables asked for, each with its function if it is the user's own."""
        return dict(pair for given in self.variable for pair in _named(given))


def described(sample: Sample) -> str:
    """For a methods section."""
    tokens, inputs = len(sample.trace["encoder/tokens"]), len(sample.trace.rows())
    cut = f" (the first {sample.cut_at:,} tokens of each)" if sample.cut_at else ""
    return f"{counted(tokens, 'token')} of {counted(inputs, 'recorded input')}{cut}"


def _named(given: object) -> Iterable[tuple[str, Function | None]]:
    if isinstance(given, Mapping):
        return given.items()
    if callable(given):
        return [(getattr(given, "__name__", "variable").strip("<>"), given)]
    if not names_code(str(given)):
        return [(str(given), None)]
    if not callable(function := load_named(str(given))):
        raise ProbeError(f"{given} is not a function.")
    return [(str(given).rpartition(":")[2], function)]


def variables_in(
    trace: Trace, chosen: Mapping[str, Function | None], side: str = "encoder"
) -> dict[str, np.ndarray]:
    """A value for each row, by variable: all that the trace has, and the user's functions."""
    start = f"{side}/variables/"
    found = {name.removeprefix(start): trace[name] for name in trace if name.startswith(start)}
    for name, function in chosen.items():
        if function is not None:
            values = _applied(name, function, trace)
            by_input = [values[rows].tolist() for rows in trace.rows()]
            found[name] = spread(by_input, trace, side)
        elif name not in found:
            raise unknown("variable", name, found)
    return found


def _applied(name: str, function: Function, trace: Trace) -> np.ndarray:
    read = prefixes(trace)
    if "decoder" in trace.sides:  # its encoder may have added an end token
        read = [prefix[:-1] if prefix[-1] == END else prefix for prefix in read]
    values = {}
    for prefix in dict.fromkeys(read):
        try:
            values[prefix] = function(prefix)
        except Exception as error:  # the user's own code
            raise ProbeError(
                f"The variable {name} failed on {prefix}: {type(error).__name__}: {error}. It is "
                "given the tokens read so far, and returns a value or None."
            ) from error
    return texts(["" if values[prefix] is None else str(values[prefix]) for prefix in read])
