"""AT&T's text format, as OpenFst, foma and HFST write it.

A line is `FROM TO INPUT [OUTPUT] [WEIGHT]`, or `FINAL [WEIGHT]`. The first state is the start.
"""

import re

from probe.errors import ProbeError, log
from probe.formats.text import numbered_lines
from probe.formats.transitions import ListedMachine, MachineFile, MachineKind, Transition

WEIGHT = r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|inf|infinity)"
FINAL = re.compile(rf"\s*\d+(\s+{WEIGHT})?\s*", re.IGNORECASE)
ARC = re.compile(rf"\s*\d+\s+\d+\s+\S+(\s+\S+(\s+{WEIGHT})?)?\s*", re.IGNORECASE)
WILDCARDS = ("@_IDENTITY_SYMBOL_@", "@_UNKNOWN_SYMBOL_@")
FLAG_DIACRITIC = re.compile(r"@[PNRDCUE]\..+@")
ON_A_SPACE = re.compile(r"\d+\t\d+\t \t.+")
"""foma writes a space as it is, so this would pass for a final state and its weight."""


def is_att(text: str) -> bool:
    """A line of one number settles it, since no example with a target is written so."""
    lines = numbered_lines(text).values()
    return (
        all(ARC.fullmatch(line) or FINAL.fullmatch(line) for line in lines)
        and any(map(ARC.fullmatch, lines))
        and any(line.strip().isdecimal() for line in lines)
    )


def parse_att(text: str, kind: MachineKind | None = None) -> MachineFile:
    lines = numbered_lines(text)
    for number, line in lines.items():
        if ON_A_SPACE.fullmatch(line):
            raise ProbeError(f"on line {number}, the input is a space. Give it a name, as `_`.")
        if not (ARC.fullmatch(line) or FINAL.fullmatch(line)):
            raise ProbeError(
                f"line {number} is neither `FROM TO INPUT` nor a final state, as in AT&T's format."
            )
    rows = [line.split() for line in lines.values()]
    arcs = [Transition(*row[:4]) for row in rows if len(row) > 2]
    # OpenFst gives an infinite weight to a state that is not final.
    finals = {row[0] for row in rows if len(row) <= 2 and "inf" not in row[-1].lower()}
    if not arcs:
        raise ProbeError("the machine has no transitions.")
    kind = acceptor_or_transducer(arcs, finals, kind)
    if wildcard := next((arc.input for arc in arcs if arc.input in WILDCARDS), None):
        raise ProbeError(f"{wildcard} stands for any symbol. List the symbols in its place.")
    if flag := next((arc.input for arc in arcs if FLAG_DIACRITIC.fullmatch(arc.input)), None):
        raise ProbeError(f"{flag} is a flag diacritic, and no input. Eliminate the flags first.")
    _warn_of_zero(arcs)
    return ListedMachine(kind, rows[0][0], arcs, accepting=finals).built()


def acceptor_or_transducer(
    arcs: list[Transition], finals: set[str], kind: MachineKind | None
) -> MachineKind:
    if kind == "moore":
        raise ProbeError("AT&T's format gives states no outputs. Give --kind dfa or --kind mealy.")
    if kind == "mealy":
        if bare := next((arc for arc in arcs if arc.output is None), None):
            raise ProbeError(f"the edge from {bare.tail} to {bare.head} has no output.")
        return kind
    odd = next((arc for arc in arcs if arc.output not in (None, arc.input)), None)
    if odd and not kind:
        raise ProbeError(
            f"the edge from {odd.tail} to {odd.head} has `{odd.output}` after its input, "
            f"`{odd.input}`. Give --kind mealy if that is an output, or --kind dfa to pass over it."
        )
    if not finals:
        raise ProbeError("the machine has no final state. List each on a line of its own.")
    return "dfa"


def _warn_of_zero(arcs: list[Transition]) -> None:
    tails = {arc.tail for arc in arcs}
    with_zero = {arc.tail for arc in arcs if arc.input == "0"}
    numbered = all(arc.input.isdecimal() for arc in arcs)
    if numbered and with_zero and with_zero != tails:
        log.warning(
            "`0` is read as an input. If it is OpenFst's number for the empty string, remove "
            "those edges first, with fstrmepsilon and fstdeterminize."
        )
