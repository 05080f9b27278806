"""The rule, for every writer: `check_outputs` before the work, and `write_outputs` after it.

Probe shows that it wrote a file by the receipt that it left in the same folder. A file that no
receipt names, such as one from an earlier release, is known by its signature.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from probe.errors import ProbeError
from probe.hashes import sha256_of_lines
from probe.schema import structured
from probe.writing import locked, write_together, write_whole

RECEIPT = ".probe-wrote.json"

Signature = Callable[[Path], bool]
"""Whether a file's content shows it to be probe's."""
Receipt = dict[str, list[str]]
"""For each path below the folder, the SHA-256 that it may have."""


class NotOurs(ProbeError):
    def __init__(self, path: Path, reason: str = "is not something that probe wrote") -> None:
        super().__init__(path, reason)

    def __str__(self) -> str:
        path, reason = self.args
        return f"{path} {reason}, so it is left as it is. Move it, or choose another --out."


def unsigned(path: Path) -> bool:
    return False


def check_outputs(folder: Path, names: Iterable[str], signature: Signature = unsigned) -> None:
    """Refuse unless each of these paths below `folder` is free, or holds probe's own file."""
    receipt = _read_receipt(folder)
    for name in names:
        path = folder / name
        nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
        if nearest != path:
            if not nearest.is_dir():
                raise NotOurs(nearest, "is not a folder")
        elif not path.is_file():
            raise NotOurs(path)
        elif name in receipt:
            if sha256_of_lines(path.read_bytes()) not in receipt[name]:
                raise NotOurs(path, "has been changed since probe wrote it")
        elif not signature(path):
            raise NotOurs(path)


def write_outputs(
    folder: Path,
    contents: Mapping[str, str | bytes],
    signature: Signature = unsigned,
    outdated: Callable[[], Iterable[str]] = tuple,
) -> None:
    """Write all of these files below `folder` or none, and remove the `outdated` ones.

    Commands that write to one folder take turns, and `outdated` is asked within the turn.
    """
    files = {
        name: content.encode() if isinstance(content, str) else content
        for name, content in contents.items()
    }
    check_outputs(folder, files, signature)
    with locked(folder / RECEIPT):
        removed = set(outdated()) - files.keys()
        check_outputs(folder, [*files, *removed], signature)
        before = _read_receipt(folder)
        new = {name: [sha256_of_lines(content)] for name, content in files.items()}
        # A kill can leave some files old and some new, so meanwhile the receipt admits both.
        either = {name: new[name] + _sha256s(folder / name) for name in files}
        meanwhile = {folder / RECEIPT: _as_json(before | either)}
        write_together(meanwhile | {folder / name: content for name, content in files.items()})
        for name in removed:
            (folder / name).unlink(missing_ok=True)
        kept = {name: sha256s for name, sha256s in before.items() if name not in removed}
        write_whole(folder / RECEIPT, _as_json(kept | new))


def _read_receipt(folder: Path) -> Receipt:
    path = folder / RECEIPT
    if not path.exists():
        return {}
    try:
        return structured(Receipt, json.loads(path.read_bytes()))
    except (ValueError, RecursionError, ProbeError) as error:
        raise NotOurs(path, "is not probe's list of the files that it wrote") from error


def _as_json(receipt: Receipt) -> str:
    return json.dumps(receipt, indent=1, sort_keys=True) + "\n"


def _sha256s(path: Path) -> list[str]:
    return [sha256_of_lines(path.read_bytes())] if path.exists() else []
