"""Put a user's module behind the interface."""

from typing import Any

from torch import nn

from probe.errors import ProbeError
from probe.models.adapter.copies import private_copy
from probe.models.adapter.sequences import WrappedSequences
from probe.models.adapter.wrapped import Wrapped
from probe.models.adapter.wrapping import Functions, Wrapping
from probe.models.architecture import Vocabulary
from probe.models.compute import seeded


def adapted(
    module: nn.Module, wrapping: Wrapping, vocabulary: Vocabulary, functions: Functions
) -> Wrapped:
    kind = WrappedSequences if wrapping.output == "sequence" else Wrapped
    return kind(module, wrapping, vocabulary, functions)


def built(given: Any) -> nn.Module:
    """A copy of a module, or of what a class or function gives when it is called."""
    if isinstance(given, nn.Module) or not callable(given):
        return private_copy(given)
    try:
        with seeded(0):
            module = given()
    except Exception as error:  # the user's own code
        raise ProbeError(
            f"{getattr(given, '__name__', given)}() failed: {type(error).__name__}: {error}. Name "
            "a function that builds the model and takes no arguments, as FILE.py:build; or from "
            "Python give the module itself, as probe.load(run, model=…)."
        ) from error
    return private_copy(module)
