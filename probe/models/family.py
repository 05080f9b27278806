"""A user's own architecture, which probe builds at the sizes of a task and trains."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from probe.errors import ProbeError, listing
from probe.models.architecture import Architecture, Vocabulary
from probe.models.sites import Role, check_roles, with_roles

if TYPE_CHECKING:
    from torch import nn

SHAPE = ("hidden", "embedding", "layers", "bidirectional", "nonlinearity", "attention")
SIZES = ("inputs", "outputs", *SHAPE)


@dataclass(frozen=True)
class Family:
    """A whole architecture, to train with `cell=`. A bare `build` will do if that is all.

    Args:
        build: A class or a function that gives an `nn.Module`. It is passed those of these that
            it names: `inputs` and `outputs`, the numbers of words and of logits; and the settings
            `hidden`, `embedding`, `layers`, `bidirectional`, `nonlinearity` and `attention`. Its
            own defaults for the settings are the family's.
        forward, step, sites, context: As in `probe.wrap`. Where a task writes sequences, the last
            of the `outputs` both starts the decoder and ends what it writes.
    """

    build: Callable[..., nn.Module]
    forward: Callable[..., Any] | None = None
    step: Callable[..., Any] | None = None
    sites: Sequence[str] | Mapping[str, Role] = ()
    context: int | None = None

    def __post_init__(self) -> None:
        is_built = hasattr(self.build, "state_dict") and not inspect.isclass(self.build)
        if is_built or not callable(self.build):
            raise ProbeError(
                "A family is an nn.Module's class, or a function that builds a module, and not "
                f"{self.build!r:.60}. A module that is built already goes to probe.wrap."
            )
        for name, parameter in self._parameters.items():
            if name not in SIZES and parameter.default is parameter.empty:
                raise ProbeError(
                    f"A family is built from {listing(SIZES)}, but this one needs {name!r}. "
                    "Rename that argument, or give it a default."
                )
        check_roles(with_roles(self.sites))

    @property
    def takes(self) -> list[str]:
        """The settings that reach it."""
        return [name for name in SHAPE if name in self._parameters]

    @property
    def defaults(self) -> dict[str, Any]:
        given = {name: self._parameters[name].default for name in self.takes}
        return {name: v for name, v in given.items() if v is not inspect.Parameter.empty}

    def arguments(self, architecture: Architecture, vocabulary: Vocabulary) -> dict[str, Any]:
        outputs = len(vocabulary.outputs)
        if vocabulary.longest_output is not None:
            outputs += 1  # the token that starts and ends a sequence
        sizes = architecture.settings() | {
            "inputs": len(vocabulary.inputs),
            "outputs": outputs,
            "embedding": architecture.embedding or architecture.hidden,
        }
        return {name: sizes[name] for name in SIZES if name in self._parameters}

    @property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        """`*args` and `**kwargs` get nothing, as a setting that is passed must be one in use."""
        every = inspect.signature(self.build).parameters.values()
        return {p.name: p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
