"""The states to which a variable is fitted: one for each prefix that ends at a junction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from probe.analysis.intervention.shift.layers import Layers
from probe.analysis.tools.points import first_of_each, last_rows, prefixes, side_by_side
from probe.errors import NotApplicable
from probe.recording.trace import Trace
from probe.tasks.offers import Junction


@dataclass(frozen=True)
class Points:
    states: np.ndarray  # [points, units]
    values: Mapping[str, np.ndarray]
    sentences: np.ndarray
    """The number of the input that each is from."""
    lengths: np.ndarray

    @classmethod
    def at(
        cls, junction: Junction, trace: Trace, layers: Layers, values: Mapping[str, np.ndarray]
    ) -> Self:
        read, ends = prefixes(trace), last_rows(trace)
        last = set(ends.tolist())
        fitting = [row for row in range(len(read)) if junction.holds(read[row], row in last)]
        if not fitting:
            raise NotApplicable("none of the inputs has a state at which to intervene")
        rows = np.array(fitting)[first_of_each([read[row] for row in fitting])]
        return cls(
            states=side_by_side(trace, layers.names)[rows],
            values={name: each[rows] for name, each in values.items()},
            sentences=np.searchsorted(ends, rows),
            lengths=np.array([len(read[row]) for row in rows]),
        )

    def knowing(self, name: str) -> Self:
        """Those at which the variable has a value."""
        known = self.values[name] != ""
        return type(self)(
            states=self.states[known],
            values={name: each[known] for name, each in self.values.items()},
            sentences=self.sentences[known],
            lengths=self.lengths[known],
        )
