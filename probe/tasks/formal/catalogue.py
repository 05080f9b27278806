"""The built-in languages, by name."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from probe.errors import ProbeError
from probe.tasks.formal import machines
from probe.tasks.formal.classic import bare
from probe.tasks.formal.counting import Majority, ThreeBlocks
from probe.tasks.formal.definition import Definition
from probe.tasks.formal.dyck import Dyck
from probe.tasks.formal.marked import Marked

MAX_KINDS = 100
DYCK = r"dyck[-_ ]?([0-9]{1,9})(?:[-_ ]?depth[-_ ]?([0-9]{1,9}))?"


@dataclass(frozen=True)
class Entry:
    level: Literal["regular", "context-free", "context-sensitive"]
    """The lowest in Chomsky's hierarchy that holds it."""
    summary: str
    make: Callable[[], Definition] | None = None
    """None for a family of names, or for one that the task `automaton` makes."""


CATALOGUE = {
    "parity": Entry("regular", "An even number of 1s", machines.parity),
    "even-pairs": Entry("regular", "An even number of ab and ba together", machines.even_pairs),
    "cycle-navigation": Entry(
        "regular", "Where left, stay and right lead on a cycle of 5", machines.cycle_navigation
    ),
    "modular-arithmetic": Entry(
        "regular", "The value of such as 2 + 3 * 4, modulo 5", machines.modular_arithmetic
    ),
    "flip-flop": Entry("regular", "Each bit that is read is the last written", machines.FlipFlop),
    "s3": Entry(
        "regular",
        "The product of permutations of 3",
        lambda: machines.word_problem(3, only_even=False),
    ),
    "a5": Entry(
        "regular",
        "The product of even permutations of 5",
        lambda: machines.word_problem(5, only_even=True),
    ),
    "tomita-N": Entry("regular", "Tomita's grammars, for N from 1 to 7"),
    "dyck-K-depth-D": Entry("regular", "K kinds of bracket, nested at most D deep"),
    "majority": Entry("context-free", "More 1s than 0s", Majority),
    "anbn": Entry("context-free", "Some a's, then as many b's"),
    "dyck-K": Entry("context-free", "K kinds of bracket, well nested"),
    "marked-reversal": Entry(
        "context-free", "Bits, #, and the bits backwards", lambda: Marked(backwards=True)
    ),
    "anbncn": Entry("context-sensitive", "Some a's, then as many b's and c's", ThreeBlocks),
    "marked-copy": Entry(
        "context-sensitive", "Bits, #, and the bits again", lambda: Marked(backwards=False)
    ),
}
_MAKERS = {name: entry.make for name, entry in CATALOGUE.items() if entry.make}


def spelling_of(text: str) -> str | None:
    """The name of the language that `text` spells, as `Dyck2` and `aⁿbⁿcⁿ` do."""
    if dyck := re.fullmatch(DYCK, text.casefold()):
        return f"dyck-{int(dyck[1])}" + (f"-depth-{int(dyck[2])}" if dyck[2] else "")
    return next((name for name in _MAKERS if bare(name) == bare(text)), None)


@functools.cache
def definition_named(name: str) -> Definition:
    if not (dyck := re.fullmatch(DYCK, name)):
        return _MAKERS[name]()
    kinds, bound = int(dyck[1]), None if dyck[2] is None else int(dyck[2])
    if not 1 <= kinds <= MAX_KINDS or bound == 0:
        raise ProbeError(f"In {name}, K must be from 1 to {MAX_KINDS}, and a depth at least 1.")
    return Dyck(kinds, bound)
