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
DYCK = re.compile(r"dyck[-_ ]?(?P<kinds>[0-9]{1,9})([-_ ]?depth[-_ ]?(?P<depth>[0-9]{1,9}))?")


@dataclass(frozen=True)
class BuiltInLanguage:
    level: Literal["regular", "context-free", "context-sensitive"]
    """The lowest in Chomsky's hierarchy that holds it."""
    summary: str
    make: Callable[[], Definition] | None = None
    """None for a family of names, or for one that the task `automaton` makes."""


CATALOGUE = {
    "parity": BuiltInLanguage("regular", "An even number of 1s", machines.parity),
    "even-pairs": BuiltInLanguage(
        "regular", "An even number of ab and ba together", machines.even_pairs
    ),
    "cycle-navigation": BuiltInLanguage(
        "regular", "Where left, stay and right lead on a cycle of 5", machines.cycle_navigation
    ),
    "modular-arithmetic": BuiltInLanguage(
        "regular", "The value of such as 2 + 3 * 4, modulo 5", machines.modular_arithmetic
    ),
    "flip-flop": BuiltInLanguage(
        "regular", "Each bit that is read is the last written", machines.FlipFlop
    ),
    "s3": BuiltInLanguage(
        "regular",
        "The product of permutations of 3",
        lambda: machines.word_problem(3, only_even=False),
    ),
    "a5": BuiltInLanguage(
        "regular",
        "The product of even permutations of 5",
        lambda: machines.word_problem(5, only_even=True),
    ),
    "tomita-N": BuiltInLanguage("regular", "Tomita's grammars, for N from 1 to 7"),
    "dyck-K-depth-D": BuiltInLanguage("regular", "K kinds of bracket, nested at most D deep"),
    "majority": BuiltInLanguage("context-free", "More 1s than 0s", Majority),
    "anbn": BuiltInLanguage("context-free", "Some a's, then as many b's"),
    "dyck-K": BuiltInLanguage("context-free", "K kinds of bracket, well nested"),
    "marked-reversal": BuiltInLanguage(
        "context-free", "Bits, #, and the bits backwards", lambda: Marked(backwards=True)
    ),
    "anbncn": BuiltInLanguage(
        "context-sensitive", "Some a's, then as many b's and c's", ThreeBlocks
    ),
    "marked-copy": BuiltInLanguage(
        "context-sensitive", "Bits, #, and the bits again", lambda: Marked(backwards=False)
    ),
}
_MAKERS = {name: entry.make for name, entry in CATALOGUE.items() if entry.make}


def spelling_of(text: str) -> str | None:
    """The name of the language that `text` spells, as `Dyck2` and `aⁿbⁿcⁿ` do."""
    if dyck := DYCK.fullmatch(text.casefold()):
        name = f"dyck-{int(dyck['kinds'])}"
        return f"{name}-depth-{int(dyck['depth'])}" if dyck["depth"] else name
    return next((name for name in _MAKERS if bare(name) == bare(text)), None)


@functools.cache
def definition_named(name: str) -> Definition:
    if not (dyck := DYCK.fullmatch(name)):
        return _MAKERS[name]()
    kinds = int(dyck["kinds"])
    bound = int(dyck["depth"]) if dyck["depth"] else None
    if not 1 <= kinds <= MAX_KINDS or bound == 0:
        raise ProbeError(f"In {name}, K must be from 1 to {MAX_KINDS}, and a depth at least 1.")
    return Dyck(kinds, bound)
