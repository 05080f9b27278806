"""Which methods are asked for, and with what."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from probe.analysis.intervention.given_pairs import is_table_of_pairs
from probe.analysis.intervention.thresholds import FEWEST_PAIRS
from probe.analysis.tools.variables import StateOptions
from probe.errors import ProbeError
from probe.settings import flag, option

METHODS = ("shift", "map", "subspace", "erasure")
TAKEN_BY = {
    "variable": ("shift", "erasure"),
    "layer": ("shift",),
    "units": ("shift",),
    "site": ("map", "subspace", "erasure"),
    "position": ("map", "subspace", "erasure"),
    "step": ("map", "subspace"),
    "dimensions": ("subspace",),
}
"""The options that only some methods heed."""


@dataclass(frozen=True)
class InterventionOptions(StateOptions):
    input: object | None = option(
        None,
        "A file of inputs, whose extra columns are variables; or of pairs, in columns named base "
        "and source.",
    )
    layer: int | None = option(None, "The one layer to edit, from 0, if not all.", minimum=0)
    units: str | None = option(None, "Hidden units to edit as well, such as 0,4,10-19.")
    pairs: int = option(300, "Most pairs of inputs.", minimum=FEWEST_PAIRS, maximum=20_000)
    method: tuple[str, ...] = option(
        (),
        "Shift a variable (the default), map what patches do, train a subspace, or erase a "
        "variable. May be repeated.",
        choices=METHODS,
    )
    answers: str = option(
        "task",
        "Whose answers a shift should give: the task's, on the pairs that the network gets right, "
        "or the network's own, right or wrong.",
        choices=("task", "own"),
    )
    site: tuple[str, ...] = option(
        (), "A site to patch, fit or erase at, or several as hidden+cell. May be repeated."
    )
    position: tuple[int, ...] = option(
        (), "A position to do so at, from 0; -1 is the encoder's last. May be repeated."
    )
    step: int | None = option(
        None, "The step of a written output, from 0, whose word is the answer.", minimum=0
    )
    dimensions: int | None = option(
        None, "Of the trained subspace: by default a quarter of the site's, up to 32.", minimum=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.input, Iterator):  # it is read more than once
            object.__setattr__(self, "input", list(self.input))
        for name, takers in TAKEN_BY.items():
            if getattr(self, name) not in (None, ()) and set(takers).isdisjoint(self.methods):
                raise ProbeError(
                    f"{flag(name)} has no effect on --method {' or '.join(self.methods)}. Give "
                    f"--method {' or '.join(takers)}."
                )
        if self.has_pairs and "shift" in self.methods:
            raise ProbeError(
                "--method shift makes its own pairs from a list of inputs, and the other methods "
                "take --input for a table of pairs here. Ask for them one at a time."
            )

    @cached_property
    def methods(self) -> list[str]:
        if self.method:
            return [name for name in METHODS if name in self.method]
        return ["map" if self.site or self.position or self.has_pairs else "shift"]

    @cached_property
    def has_pairs(self) -> bool:
        """Whether `input` is to be read as pairs, and not as single inputs."""
        given: Any = self.input
        if given is None:
            return False
        needs_pairs = self.method or (["map"] if self.site or self.position else [])
        return bool({"map", "subspace"} & set(needs_pairs)) or is_table_of_pairs(given)
