"""Recorded states in memory, laid out as in `states.h5`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Self, get_args

import numpy as np

from probe.errors import unknown
from probe.models.sites import Side, Sites

ROWS_AT_ONCE = 20_000


class Trace(Mapping[str, np.ndarray]):
    """Arrays by name, such as `encoder/layer0/forget_gate`.

    Sequences lie end to end, and row t is the state after token t. A short name such as
    `hidden` or `tokens` stands for the encoder's, and for its top layer.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], sites: Sites | None = None) -> None:
        self._arrays = dict(arrays)
        self.sites = sites or Sites()
        """Those of the model, whether or not they were kept."""

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self._arrays:
            return self._arrays[name]
        site = self.sites.find(name)
        places = [f"encoder/{name}", site.name if site else ""]
        places += [f"{group}/{name}" for group in ("encoder/variables", "decoder", "examples")]
        for place in places:
            if place in self._arrays:
                return self._arrays[place]
        raise KeyError(str(unknown("array", name, self._arrays)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        shapes = (f"  {name}: {list(array.shape)}" for name, array in self.items())
        return "\n".join(["Trace", *shapes])

    @property
    def sides(self) -> list[Side]:
        return [side for side in get_args(Side) if f"{side}/offsets" in self._arrays]

    def rows(self, side: str = "encoder") -> list[slice]:
        """Where each input's rows lie."""
        return [slice(*ends) for ends in pairwise(self[f"{side}/offsets"].tolist())]

    @classmethod
    def joined(cls, traces: Sequence["Trace"], order: Sequence[int] | None = None) -> Self:
        """End to end, or with the inputs in `order`: one array at a time, to spare memory."""
        offsets = {
            name: np.cumsum(np.concatenate([[0], *(np.diff(trace[name]) for trace in traces)]))
            for name in (f"{side}/offsets" for side in traces[0].sides)
        }
        arrays = {}
        for name in traces[0]:
            parts = [trace[name] for trace in traces]
            if len({part.shape[1:] for part in parts}) > 1:  # attention, over inputs that differ
                widest = max(part.shape[1] for part in parts)
                parts = [np.pad(part, [(0, 0), (0, widest - part.shape[1])]) for part in parts]
            whole = {name: np.concatenate(parts)} | offsets
            arrays[name] = (whole if order is None else select(whole, order))[name]
        return cls(arrays, traces[0].sites)


def select(
    arrays: Mapping[str, np.ndarray], examples: Sequence[int], longest: int | None = None
) -> dict[str, np.ndarray]:
    """Cut out some inputs' rows, or the first `longest` of each. Arrays may be HDF5 datasets."""
    chosen = np.asarray(examples, dtype=int)
    rows, selection = {"examples": chosen}, {}
    for side in ("encoder", "decoder"):
        if f"{side}/offsets" in arrays:
            offsets = arrays[f"{side}/offsets"][:]
            spans = [np.arange(offsets[index], offsets[index + 1])[:longest] for index in chosen]
            rows[side] = np.concatenate(spans)
            selection[f"{side}/offsets"] = np.cumsum([0, *map(len, spans)])
    for name, array in arrays.items():
        if name not in selection:
            selection[name] = _rows_of(array, rows[name.split("/")[0]])
    return selection


def _rows_of(array: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Read a stretch at a time: HDF5 is slow with lists of rows, and a file may not fit memory."""
    if isinstance(array, np.ndarray):
        return array[wanted]
    distinct, places = np.unique(wanted, return_inverse=True)
    stretches = np.split(distinct, np.flatnonzero(np.diff(distinct // ROWS_AT_ONCE)) + 1)
    parts = [array[rows[0] : rows[-1] + 1][rows - rows[0]] for rows in stretches]
    return np.concatenate(parts)[places]


def texts(values: Sequence[str]) -> np.ndarray:
    return np.array(values, dtype=object)
