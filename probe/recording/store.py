"""`states.h5`: written a batch at a time, and read with h5py alone."""

import errno
import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from probe.errors import ProbeError
from probe.files import too_new
from probe.models.sites import Site, Sites
from probe.ownership.rule import check_outputs
from probe.ownership.signatures import is_recording
from probe.recording.heaps import heaps_are_whole
from probe.recording.trace import Trace, select
from probe.recording.undescribed import sites_by_name
from probe.tasks.base import Tokens
from probe.writing import replacing

FORMAT_VERSION = 1
CHUNK_BYTES = 64_000
HDF5_VERSION = "v110"
"""The first whose indexes have checksums."""
CHECKED = {"compression": "gzip", "compression_opts": 0}
"""Gzip at level 0 only adds a checksum. Unlike Fletcher's, it notices a chunk wiped to zeros."""
TEXT_CHECKSUM = "crc32"
"""An attribute of each dataset of strings, which lie outside its chunks and their checksums."""
SITE = "site"
"""An attribute of each dataset of states: its `Site` as JSON, with its place among the others."""
CHANGING = "changing"
"""In place of the weights' hash, if they changed during a recording."""


class StatesWriter:
    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self.attributes = file.attrs

    def append(self, trace: Trace) -> None:
        self._reserve(sum(_most_bytes(rows) for rows in trace.values()))
        for name, rows in trace.items():
            if name not in self._file:
                self._create(name, rows)
                if name in trace.sites:
                    described = asdict(trace.sites[name]) | {"order": [*trace.sites].index(name)}
                    self._file[name].attrs[SITE] = json.dumps(described)
            elif name.endswith("/offsets"):
                rows = rows[1:] + self._file[name][-1]
            _extend(self._file[name], rows)
        self._file.flush()

    def _reserve(self, size: int) -> None:
        """Meet a full disk here, as a plain error: HDF5 can crash after a write that fails."""
        if hasattr(os, "posix_fallocate"):
            try:
                os.posix_fallocate(
                    self._file.id.get_vfd_handle(), self._file.id.get_filesize(), size
                )
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP):
                    raise

    def _create(self, name: str, like: np.ndarray) -> None:
        rows = min(max(len(like), 64), max(1, CHUNK_BYTES // like[:1].nbytes))
        self._file.create_dataset(
            name,
            shape=(0, *like.shape[1:]),
            maxshape=(None,) * like.ndim,
            chunks=(rows, *like.shape[1:]),
            dtype=h5py.string_dtype() if like.dtype == object else like.dtype,
            fletcher32=like.dtype != object,
            **CHECKED,
        )


def _extend(dataset: h5py.Dataset, rows: np.ndarray) -> None:
    """Attention over longer inputs widens it, and narrower rows are left with zeros."""
    start = len(dataset)
    widths = map(max, dataset.shape[1:], rows.shape[1:])
    dataset.resize((start + len(rows), *widths))
    columns = [slice(width) for width in rows.shape[1:]]
    dataset[(slice(start, None), *columns)] = rows
    if rows.dtype == object:
        so_far = int(dataset.attrs.get(TEXT_CHECKSUM, 0))
        dataset.attrs.modify(TEXT_CHECKSUM, _crc32(rows, so_far))


def _crc32(texts: np.ndarray, so_far: int = 0) -> int:
    return zlib.crc32("".join(f"{text}\0" for text in texts).encode(), so_far)


def _most_bytes(rows: np.ndarray) -> int:
    text = sum(48 + 4 * len(each) for each in rows) if rows.dtype == object else 0
    return 2 * (rows.nbytes + CHUNK_BYTES) + text


@contextmanager
def write_states(path: Path, weights_sha256: str) -> Iterator[StatesWriter]:
    check_outputs(path.parent, [path.name], is_recording)
    with replacing(path) as draft:
        draft.write_bytes(bytes(CHUNK_BYTES))  # is there room to begin?
        with h5py.File(draft, "w", libver=HDF5_VERSION, locking=False) as file:
            file.attrs.update(format_version=FORMAT_VERSION, weights_sha256=weights_sha256)
            yield StatesWriter(file)
            file.flush()
            size = file.id.get_filesize()
        os.truncate(draft, size)


class StatesReader:
    def __init__(self, file: h5py.File) -> None:
        self.weights_sha256 = str(file.attrs["weights_sha256"])
        self.had_dropout = bool(file.attrs.get("dropout", False))
        self._arrays: dict[str, Any] = {}
        self._described: list[tuple[int, Site]] = []
        self._register("", file)
        self.is_described = bool(self._described)
        """Earlier releases stored no sites."""
        described = (site for _, site in sorted(self._described, key=lambda each: each[0]))
        self.sites = Sites.of(described) or sites_by_name(self._arrays)

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def _register(self, name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Group):  # HDF5's own `visititems` can crash on a damaged file
            for key in item:
                self._register(f"{name}/{key}".lstrip("/"), item[key])
            return
        self._arrays[name] = item.asstr() if item.dtype == object else item
        if SITE in item.attrs:
            self._described.append(_site(item.attrs[SITE]))
        checksum = item.attrs.get(TEXT_CHECKSUM)  # earlier releases stored none
        if checksum is not None and checksum != _crc32(self._arrays[name][:]):
            raise OSError(f"{name} does not match its checksum")

    def inputs(self) -> list[Tokens]:
        index = Trace(
            {name: self._arrays[name][:] for name in ("encoder/tokens", "encoder/offsets")}
        )
        tokens = index["tokens"]
        return [tuple(tokens[rows]) for rows in index.rows()]

    def read(
        self, examples: Sequence[int], keep: Callable[[str], bool], longest: int | None = None
    ) -> Trace:
        kept = {name: array for name, array in self._arrays.items() if keep(name)}
        return Trace(select(kept, examples, longest), self.sites)


def _site(text: str) -> tuple[int, Site]:
    try:
        stored = json.loads(text)
        known = {each.name: stored[each.name] for each in fields(Site) if each.name in stored}
        return int(stored["order"]), Site(**known)
    except (ValueError, TypeError) as error:
        raise OSError(f"a site's description cannot be read: {error}") from error


class DamagedStates(ProbeError):
    pass


@contextmanager
def read_states(path: Path) -> Iterator[StatesReader]:
    try:
        # Given a path, HDF5 takes a lock, which some file systems lack, or else refuses a file
        # that the user has open with one. Files are replaced, never changed, so none is needed.
        with path.open("rb") as raw, h5py.File(raw) as file:
            if not heaps_are_whole(raw):
                raise OSError("a block of its strings is broken")
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise too_new(path, version, FORMAT_VERSION)
            yield StatesReader(file)
    except (OSError, KeyError, RuntimeError, UnicodeError) as error:
        raise DamagedStates(f"{path} is damaged ({error}).") from error
