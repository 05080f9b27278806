"""Read a machine from a file in DOT or in AT&T's format."""

import re
from pathlib import Path

from probe.errors import ProbeError, log
from probe.formats.att import is_att, parse_att
from probe.formats.dot import is_dot, parse_dot
from probe.formats.text import read_text
from probe.formats.transitions import MachineFile, MachineKind

MAX_BYTES = 5_000_000
SUFFIXES = (".dot", ".gv", ".att")


def read_machine(path: Path, kind: MachineKind | None = None) -> MachineFile:
    """`kind` settles a file that could be read in two ways."""
    text = read_text(path, MAX_BYTES)
    in_att = not is_dot(text) and (path.suffix.lower() == ".att" or re.match(r"\s*\d", text))
    try:
        read = parse_att(text, kind) if in_att else parse_dot(text, kind)
    except ProbeError as error:
        raise ProbeError(f"{path}: {error}") from error
    log.info(f"Read {path} as {read.summary()}.")
    return read


def holds_a_machine(path: Path) -> bool:
    """By the file's suffix, or else by what it holds."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        text = read_text(path, MAX_BYTES)
    except ProbeError:  # it is missing, large or binary: the reader of tables will say which
        return False
    return is_dot(text) or is_att(text)
