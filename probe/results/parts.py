"""What a result is made of. These are data; `reporting` decides how they look."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from probe.automata.moore import Moore
from probe.results.rounding import Writer, decimal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from probe.results.machine import Machine

# Laying a machine out takes a second at 30 states, and half a minute at 64.
MOST_DRAWN_STATES, MOST_DRAWN_EDGES = 30, 130


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    """Names the part's exported files."""
    title: str
    caption: str


@dataclass(frozen=True, eq=False)
class Table(Part):
    """A DataFrame in a report, which is exported as CSV and LaTeX too.

    Put the columns that name a row first: a table too wide for a page repeats them in each panel.
    """

    frame: pd.DataFrame
    folded: bool = False
    """Shown only when the reader opens it."""
    numbers: pd.DataFrame | None = None
    """What the CSV holds, where cells put numbers in words. `Estimate`s need none."""
    written: Writer = field(default=decimal, repr=False, kw_only=True)  # internal


@dataclass(frozen=True, eq=False)
class Chart(Part):
    """A figure in a report. `draw` is given an empty matplotlib figure of `size` inches."""

    draw: Callable[[Figure], None]
    """Called only if the chart is shown."""
    size: tuple[float, float] = (6.4, 3.2)


@dataclass(frozen=True)
class Drawing:
    name: str
    title: str
    machine: Moore
    state_names: Sequence[str]
    colours: Sequence[str]

    @property
    def one_line_names(self) -> list[str]:
        return [" ".join(name.split()) for name in self.state_names]

    @property
    def is_drawable(self) -> bool:
        machine = self.machine
        return len(machine) <= MOST_DRAWN_STATES and machine.edge_count <= MOST_DRAWN_EDGES


@dataclass(frozen=True, eq=False)
class Machines(Part):
    """Machines side by side, through which the reader can follow a phrase or the witness."""

    drawings: Sequence[Drawing]
    example: str
    """A phrase to suggest. Without one, the machines are only drawn."""
    witness: Sequence[Mapping[str, Any]] = ()
    """For each `move`: the answers of the `automaton` and the `network`, and its `confidence`."""


@dataclass(frozen=True)
class HeatMap:
    label: str
    columns: Sequence[str]
    rows: Sequence[str]
    values: Sequence[Sequence[float]]
    marked_row: int | None = None
    """The row that the finding is about. It is outlined, and the caption should say why."""


@dataclass(frozen=True, eq=False)
class Picker(Part):
    """Heat maps side by side, each chosen from its own list."""

    choices: Mapping[str, Sequence[HeatMap]]


@dataclass(frozen=True)
class Section:
    title: str
    finding: str
    parts: Sequence[Part]
    notes: Sequence[str] = ()
    """Warnings that the reader should see before the finding is used."""


@dataclass(frozen=True)
class Attachment:
    """A file in a run's summary. Saving writes it, and puts its path in its place."""

    name: str
    text: str
    machine: Machine | None = None
    """What the file describes, to be run from Python."""
