"""Inputs in one file and their targets in another, line for line."""

import os
import re
from pathlib import Path

from probe.errors import ProbeError
from probe.files import user_path
from probe.formats.origin import Origin
from probe.formats.rows.base import INPUT_AND_TARGET, Row, Sheet, check_line_count
from probe.formats.rows.memory import memory_sheet
from probe.formats.sheet import Source
from probe.formats.text import read_text

WORD = re.compile(r"([^\W_]+)")


def parallel_sheet(inputs: Source, targets: Source) -> Sheet:
    """Nothing in a line is special, so a comma or a quote is a token."""
    input_origin, input_lines = _lines(inputs)
    target_origin, target_lines = _lines(targets)
    if len(input_lines) != len(target_lines):
        raise ProbeError(
            f"There are {len(input_lines):,} inputs in {input_origin}, but {len(target_lines):,} "
            f"targets in {target_origin}. They must match {input_origin.unit} for "
            f"{target_origin.unit}, blank ones included."
        )
    rows = []
    for number, (source, target) in enumerate(zip(input_lines, target_lines, strict=True), 1):
        if source and target:
            rows.append(Row(number, [source, target]))
        elif source or target:
            blank = target_origin if source else input_origin
            raise blank.error(number, "it is blank, and its counterpart is not.")
    return Sheet(
        input_origin,
        rows,
        header=list(INPUT_AND_TARGET),
        format=f"parallel to their targets in {target_origin}",
        target_origin=target_origin,
    )


def targets_beside(file: Path, inputs: Path, targets: Path) -> Path | None:
    """The file that is to `file` as `targets` is to `inputs`, if there is one."""
    file, inputs, targets = (user_path(path).absolute() for path in (file, inputs, targets))
    if file == inputs:
        return targets
    candidates = [_renamed(file, inputs, targets), _renamed(targets, inputs, file)]
    others = (path for path in candidates if path and path not in (file, targets))
    return next(filter(Path.is_file, others), None)


def _renamed(path: Path, before: Path, after: Path) -> Path | None:
    """`path` with the change of words that turns `before` into `after`."""
    old, new = WORD.split(str(before)), WORD.split(str(after))
    for end in (0, -1):  # what the two share at either end is no part of the change
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    if not old:
        return None
    head, found, tail = str(path).rpartition("".join(old))
    return Path(head + "".join(new) + tail) if found else None


def _lines(source: Source) -> tuple[Origin, list[str]]:
    if isinstance(source, str | os.PathLike):
        path = user_path(source)
        origin, text = Origin(str(path)), read_text(path).rstrip()
        check_line_count(text, origin)
        lines = text.split("\n") if text else []
        return origin, [" ".join(line.split()) for line in lines]
    sheet = source if isinstance(source, Sheet) else memory_sheet(source, pairs=False)
    if any(len(row.cells) > 1 for row in sheet.rows):
        raise ProbeError(f"With `targets`, {sheet.origin} must have one column.")
    return sheet.origin, [row.cells[0] for row in sheet.rows]
