"""Find the input, the target and the other columns in a user's table."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from probe.errors import ProbeError, listing, log, unknown
from probe.formats.limits import MAX_EXAMPLES, MAX_TOKENS
from probe.formats.rows import Row, bad_line, read_rows

NAMES = {
    "input": (
        *("input", "inputs", "source", "src", "sentence", "text", "phrase", "command", "commands"),
        *("question", "stimulus", "sequence", "string"),
    ),
    "target": (
        *("target", "targets", "output", "outputs", "tgt", "trg", "label", "labels", "class"),
        *("answer", "actions", "meaning"),
    ),
}
TITLE_ROWS = 20


@dataclass(frozen=True)
class Columns:
    """Each by name, or by number from 1; None to find it."""

    input: str | None = None
    target: str | None = None

    def is_header(self, cells: list[str]) -> bool:
        known = {*NAMES["input"], *NAMES["target"]}
        known |= {
            name.casefold() for name in (self.input, self.target) if name and not name.isdecimal()
        }
        found = {cell.casefold() for cell in cells} & known
        return len(found) > 1 or bool(found & {"input", "target"})


class Entry(NamedTuple):
    line: int
    input: tuple[str, ...]
    target: tuple[str, ...]
    columns: dict[str, str]


class UserTable(NamedTuple):
    entries: list[Entry]
    columns: Columns
    """Where the columns were, for further files of the same data set that have no header."""


def read_table(
    path: Path, columns: Columns, targets_needed: bool = True, like: Columns | None = None
) -> UserTable:
    header, rows = _header(path, read_rows(path, columns.is_header), columns)
    if not rows:
        raise ProbeError(f"{path} has no examples.")
    if len(rows) > MAX_EXAMPLES:
        raise ProbeError(f"{path} has {len(rows):,} rows; the limit is {MAX_EXAMPLES:,}.")
    widths = Counter(_width(row.cells) for row in rows)
    width = len(header) if header else widths.most_common(1)[0][0]
    for line, cells in rows:
        if _width(cells) > width:
            raise bad_line(path, line, f"it has {_width(cells)} cells, and the table has {width}.")
        cells += [""] * (width - len(cells))
    filled = [at for at in range(width) if any(row.cells[at] for row in rows)]
    source, target = _find(path, header, rows, filled, columns if header else like or columns)
    if target is None and targets_needed:
        raise ProbeError(
            f"{path} has no target column. Separate columns by tabs, commas or semicolons, and "
            "call the target's `target`, or give --target-column."
        )
    names = _variable_names(path, header, [at for at in filled if at not in (source, target)])
    entries = []
    for line, cells in rows:
        answer = () if target is None else tuple(cells[target].split())
        extras = {name: cells[at] for at, name in names.items()}
        entries.append(entry := Entry(line, tuple(cells[source].split()), answer, extras))
        if not entry.input or (targets_needed and not answer):
            raise bad_line(path, line, f"the {'target' if entry.input else 'input'} is empty.")
        if (size := max(len(entry.input), len(answer))) > MAX_TOKENS:
            raise bad_line(path, line, f"it has {size:,} tokens; the limit is {MAX_TOKENS:,}.")
    found = Columns(str(source + 1), None if target is None else str(target + 1))
    return UserTable(entries, found)


def _width(cells: list[str]) -> int:
    return max(at for at, cell in enumerate(cells, 1) if cell)


def _header(path: Path, rows: list[Row], columns: Columns) -> tuple[list[str], list[Row]]:
    for at, (line, cells) in enumerate(rows[:TITLE_ROWS]):
        if line == 0 or columns.is_header(cells) or (at == 0 and _starts_with_names(rows)):
            if at:
                log.warning(f"{path}: the header is on line {line}; what is above it is not read.")
            repeats = [row.line for row in rows[at + 1 :] if row.cells == cells]
            if repeats:
                log.warning(f"{path}: the header comes again on line {listing(repeats)}.")
            return cells, [row for row in rows[at + 1 :] if row.cells != cells]
    return [], rows


def _starts_with_names(rows: list[Row]) -> bool:
    """Whether no other row has the first one's words, and that is either unusual or one of them
    is a usual name for a column."""
    words = [set(" ".join(row.cells).split()) for row in rows[:5000]]
    uses = Counter(word for row in words for word in row)
    alone = [all(uses[word] == 1 for word in row) for row in words]
    named = len(rows[0].cells) > 1 and all(cell[:1].isalpha() for cell in rows[0].cells)
    usual = any(cell.casefold() in names for cell in rows[0].cells for names in NAMES.values())
    return alone[0] and (usual or (named and len(rows) > 5 and not any(alone[1:])))


def _find(
    path: Path, header: list[str], rows: list[Row], filled: list[int], columns: Columns
) -> tuple[int, int | None]:
    source = _column(path, "input", columns.input, header, len(rows[0].cells))
    target = _column(path, "target", columns.target, header, len(rows[0].cells))
    others = [at for at in filled if at not in (source, target)]
    if source is None:
        if not others or (header and len(filled) > 1):
            raise ProbeError(
                f"Which column of {path} is the input? Give --input-column and --target-column, "
                f"from: {listing(header or range(1, len(filled) + 1))}."
            )
        source = others.pop(0)
    if source == target:
        raise ProbeError(f"In {path}, the input and the target cannot be the same column.")
    if target is None and others and not header:
        target = others[0] if len(others) == 1 else _only_possible_target(path, rows, others)
    return source, target


def _column(path: Path, role: str, given: str | None, header: list[str], width: int) -> int | None:
    folded = [cell.casefold() for cell in header]
    if given and given.casefold() not in folded:
        if given.isdecimal() and 1 <= int(given) <= width:
            return int(given) - 1
        raise unknown("column", given, header or map(str, range(1, width + 1)), f" in {path}")
    wanted = [given.casefold()] if given else [role] if role in folded else NAMES[role]
    found = [at for at, name in enumerate(folded) if name in wanted]
    if len(found) > 1:
        raise ProbeError(
            f"In {path}, the {role} could be column {' or '.join(str(at + 1) for at in found)} "
            f"({listing(header[at] for at in found)}). Give --{role}-column."
        )
    return found[0] if found else None


def _only_possible_target(path: Path, rows: list[Row], candidates: list[int]) -> int:
    """A column of sequences, when every other is a tag that nearly all rows share."""
    varied = [
        at
        for at in candidates
        if Counter(row.cells[at] for row in rows).most_common(1)[0][1] < 0.99 * len(rows)
    ]
    if len(varied) == 1 and sum(" " in row.cells[varied[0]] for row in rows) > len(rows) / 2:
        log.info(f"{path}: the target is column {varied[0] + 1}, as the others hardly vary.")
        return varied[0]
    raise ProbeError(
        f"{path} has no header, and its target could be column "
        f"{' or '.join(str(at + 1) for at in candidates)}. Say which with --target-column."
    )


def _variable_names(path: Path, header: list[str], extras: list[int]) -> dict[int, str]:
    """A slash would start a group in HDF5, and a lone dot names the group itself."""
    given = {at: header[at].replace("/", "-").strip(".") if header else "" for at in extras}
    names = {at: name or f"column{at + 1}" for at, name in given.items()}
    if len(set(names.values())) < len(names):
        raise ProbeError(f"{path} has two columns of the same name ({listing(names.values())}).")
    return names
