"""Find which column of a table is the input, which the target, and what to call the others."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from probe.errors import ProbeError, listing, log, unknown
from probe.formats.rows.base import Sheet

ColumnRole = Literal["input", "target"]

NEARLY_ALL = 0.99
NAMES: dict[ColumnRole, tuple[set[str], ...]] = {
    "input": (
        {"input"},
        {
            *("inputs", "source", "src", "sentence", "text", "phrase", "command", "commands"),
            *("question", "stimulus", "sequence", "string"),
        },
        {"sentences", "stimuli", "strings"},
    ),
    "target": (
        {"target"},
        {
            *("targets", "output", "outputs", "tgt", "trg", "label", "labels", "class"),
            *("answer", "actions", "meaning"),
        },
        {
            *("expected", "expected answer", "expected output", "expected label"),
            *("gold", "gold answer", "gold label", "correct answer", "true label"),
        },
    ),
}
"""For each role, names from the surest down. A header's surest name wins."""


@dataclass(frozen=True)
class Columns:
    """Each by name, or by number from 1; None to find it."""

    input: str | None = None
    target: str | None = None

    def names(self) -> set[str]:
        """Those by which a header is known."""
        usual = {name for ranks in NAMES.values() for rank in ranks for name in rank}
        return usual | {name for name in (self.input, self.target) if name and not name.isdecimal()}


@dataclass(frozen=True)
class Roles:
    """Columns by their place, from 0."""

    input: int
    target: int | None
    variables: dict[int, str]

    def by_number(self) -> Columns:
        return Columns(str(self.input + 1), None if self.target is None else str(self.target + 1))


def find_roles(sheet: Sheet, columns: Columns) -> Roles:
    filled = sheet.filled()
    source = _named(sheet, "input", columns.input)
    target = _named(sheet, "target", columns.target)
    others = [at for at in filled if at not in (source, target)]
    if source is None:
        if not others or (sheet.header and len(filled) > 1):
            raise ProbeError(
                f"Which column of {sheet.origin} is the input? Give --input-column and "
                f"--target-column, from: {listing(sheet.header or range(1, len(filled) + 1))}."
            )
        source = others.pop(0)
    if source == target:
        raise ProbeError(f"In {sheet.origin}, the input and the target cannot be the same column.")
    if target is None and others and not sheet.header:
        target = others[0] if len(others) == 1 else _only_possible_target(sheet, others)
    return Roles(source, target, variable_names(sheet, [at for at in others if at != target]))


def _named(sheet: Sheet, role: ColumnRole, given: str | None) -> int | None:
    header = sheet.header or []
    if given:
        found = [at for at, name in enumerate(header) if name.casefold() == given.casefold()]
        if not found:
            return _numbered(sheet, given)
    else:
        found = _with_surest_name(header, role)
    if len(found) > 1:
        raise ProbeError(
            f"In {sheet.origin}, the {role} could be column {_either(found)} "
            f"({listing(header[at] for at in found)}). Give --{role}-column."
        )
    return found[0] if found else None


def _with_surest_name(header: list[str], role: ColumnRole) -> list[int]:
    spelled = [cell.casefold().replace("_", " ") for cell in header]
    for rank in NAMES[role]:
        if found := [at for at, name in enumerate(spelled) if name in rank]:
            return found
    return []


def _numbered(sheet: Sheet, given: str) -> int:
    if given.isdecimal() and 1 <= int(given) <= sheet.width:
        return int(given) - 1
    choices = sheet.header or map(str, range(1, sheet.width + 1))
    raise unknown("column", given, choices, f" in {sheet.origin}")


def _only_possible_target(sheet: Sheet, candidates: list[int]) -> int:
    """A column of sequences, when every other is a tag that nearly all rows share."""
    rows = sheet.rows

    def varies(at: int) -> bool:
        commonest = max(Counter(row.cells[at] for row in rows).values())
        return commonest < NEARLY_ALL * len(rows)

    varied = list(filter(varies, candidates))
    if len(varied) == 1 and sum(" " in row.cells[varied[0]] for row in rows) > len(rows) / 2:
        log.info(f"{sheet.origin}: the target is column {varied[0] + 1}; the others hardly vary.")
        return varied[0]
    raise ProbeError(
        f"{sheet.origin} has no header, and its target could be column {_either(candidates)}. "
        "Say which with --target-column."
    )


def variable_names(sheet: Sheet, places: list[int]) -> dict[int, str]:
    """A slash would start a group in HDF5, and a lone dot names the group itself."""
    header = sheet.header
    given = {at: header[at].replace("/", "-").strip(".") if header else "" for at in places}
    names = {at: name or f"column{at + 1}" for at, name in given.items()}
    if len(set(names.values())) < len(names):
        raise ProbeError(
            f"{sheet.origin} has two columns of the same name ({listing(names.values())})."
        )
    return names


def _either(places: list[int]) -> str:
    return " or ".join(str(at + 1) for at in places)
