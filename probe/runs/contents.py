"""The weights, data and history files of a run folder."""

import csv
import io
import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from probe.errors import ProbeError
from probe.hashes import sha256_of
from probe.tasks.base import Example, Splits
from probe.writing import write_whole

if TYPE_CHECKING:
    import pandas as pd

WEIGHTS, STATES, HISTORY = "weights.pt", "states.h5", "history.csv"
LOAD_ERRORS = (RuntimeError, EOFError, OSError, ValueError, LookupError, pickle.UnpicklingError)
"""What `torch.load` raises for a damaged file."""


def write_tensors(path: Path, tensors: Mapping[str, Any]) -> None:
    write_whole(path, _as_bytes(tensors))


def write_weights(folder: Path, weights: Mapping[str, Any]) -> str:
    """Returns the file's SHA-256."""
    content = weights_as_bytes(weights)
    write_whole(folder / WEIGHTS, content)
    return sha256_of(content)


def weights_as_bytes(weights: Mapping[str, Any]) -> bytes:
    """A module's other state is left out, as only tensors are sure to load without code."""
    tensors = {name: value for name, value in weights.items() if hasattr(value, "cpu")}
    return _as_bytes({name: tensor.cpu().clone() for name, tensor in tensors.items()})


def _as_bytes(tensors: Mapping[str, Any]) -> bytes:
    import torch

    buffer = io.BytesIO()
    torch.save(tensors, buffer)
    return buffer.getvalue()


def split_file(name: str) -> str:
    """Its path from the run's folder."""
    return f"data/{name}.tsv"


def write_splits(folder: Path, splits: Splits) -> None:
    """Nothing is quoted: no token or column holds a tab or a line end."""
    for name, examples in splits.items():
        columns = list(examples[0].columns) if examples else []
        rows = [["input", "target", *columns]]
        for example in examples:
            values = [example.columns[column] for column in columns]
            rows.append([example.text, " ".join(example.target), *values])
        write_whole(folder / split_file(name), "".join("\t".join(row) + "\n" for row in rows))


def read_split(folder: Path, name: str) -> list[Example]:
    path = folder / split_file(name)
    with _reading(path):
        lines = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
        header, *rows = (line.split("\t") for line in lines)
        return [
            Example(
                input=tuple(text.split()),
                target=tuple(target.split()),
                split=name,
                columns=dict(zip(header[2:], values, strict=True)),
            )
            for text, target, *values in rows
        ]


def write_history(folder: Path, history: Sequence[Mapping[str, float]]) -> str:
    """Returns the file's SHA-256."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(history[0]) if history else ["epoch"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(history)
    write_whole(folder / HISTORY, text.getvalue())
    return sha256_of(text.getvalue())


def read_history(folder: Path, sha256: str, epochs: int | None) -> "pd.DataFrame":
    """Earlier releases stored no checksum, so their files are only checked for being whole."""
    import pandas as pd

    path = folder / HISTORY
    with _reading(path):
        text = path.read_text(encoding="utf-8-sig")  # with any line ends as they were written
        history = pd.read_csv(io.StringIO(text))
        if sha256 and sha256_of(text) != sha256:
            raise ValueError("it has changed since the run was made")
        if not text.endswith("\n") or epochs not in (None, len(history)):
            raise ValueError("it is cut short")
    return history


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise ProbeError(
            f"{path} is missing or damaged ({error}). Restore it, or train the run again."
        ) from error
