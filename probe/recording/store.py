"""`states.h5`: written a batch at a time, and read with h5py alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from probe.errors import ProbeError
from probe.files import check_version, replacing
from probe.recording.trace import Trace, select
from probe.tasks.base import Tokens

FORMAT_VERSION = 1
CHUNK_BYTES = 64_000


class StatesWriter:
    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self.attributes = file.attrs

    def append(self, trace: Trace) -> None:
        for name, rows in trace.items():
            if name not in self._file:
                self._create(name, rows)
            elif name.endswith("/offsets"):
                rows = rows[1:] + self._file[name][-1]
            dataset = self._file[name]
            start = len(dataset)
            dataset.resize((start + len(rows), *map(max, dataset.shape[1:], rows.shape[1:])))
            dataset[(slice(start, None), *map(slice, rows.shape[1:]))] = rows

    def _create(self, name: str, like: np.ndarray) -> None:
        self._file.create_dataset(
            name,
            shape=(0, *like.shape[1:]),
            maxshape=(None,) * like.ndim,
            chunks=(max(1, min(1024, CHUNK_BYTES // like[:1].nbytes)), *like.shape[1:]),
            dtype=h5py.string_dtype() if like.dtype == object else like.dtype,
        )


@contextmanager
def write_states(path: Path, weights_sha256: str) -> Iterator[StatesWriter]:
    # Through a Python file, a full disk is a plain OSError; HDF5's own driver can crash on it.
    with replacing(path) as draft, draft.open("wb+") as raw, h5py.File(raw, "w") as file:
        file.attrs.update(format_version=FORMAT_VERSION, weights_sha256=weights_sha256)
        yield StatesWriter(file)


class StatesReader:
    def __init__(self, file: h5py.File) -> None:
        self.weights_sha256 = str(file.attrs["weights_sha256"])
        self._arrays: dict[str, Any] = {}
        file.visititems(self._register)

    def _register(self, name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset):
            self._arrays[name] = item.asstr() if item.dtype == object else item

    def inputs(self) -> list[Tokens]:
        index = Trace(
            {name: self._arrays[name][:] for name in ("encoder/tokens", "encoder/offsets")}
        )
        return [tuple(index["tokens"][rows]) for rows in index.rows()]

    def read(self, examples: Sequence[int], keep: Callable[[str], bool]) -> Trace:
        return Trace(select({n: array for n, array in self._arrays.items() if keep(n)}, examples))


class DamagedStates(ProbeError):
    pass


@contextmanager
def read_states(path: Path) -> Iterator[StatesReader]:
    try:
        # Files are replaced, never changed, so no lock is needed; some file systems have none.
        with h5py.File(path, "r", locking=False) as file:
            check_version(file.attrs["format_version"], FORMAT_VERSION, path)
            yield StatesReader(file)
    except (OSError, KeyError, RuntimeError) as error:
        raise DamagedStates(f"{path} is damaged ({error}).") from error
