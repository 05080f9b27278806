"""What the loops, the random inputs and the search say together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from probe.analysis.dynamics.fates import Circled
from probe.analysis.dynamics.pairing import Departure, Pairing
from probe.analysis.dynamics.roaming import Roamed

FEWEST_ROUNDS = 2
"""For a leak to be put down to repetition."""
HEAD_START = 1.5
"""Random inputs get this many times a leak's length in which to do the same."""
COMMON = 0.1
"""The share of random inputs that must leave, for a fault to need no special input."""

Verdict = Literal["loop", "general", "rare", "machine", "none"]


@dataclass(frozen=True)
class Cause:
    verdict: Verdict
    witness: Departure | None = None
    loop: Circled | None = None
    """The one that is to blame."""


def leaks_in_turn(circled: Sequence[Circled]) -> list[Circled]:
    """The one with the shortest witness first."""
    leaks = [each for each in circled if each.fate == "leaks"]
    return sorted(leaks, key=lambda each: len(each.witness))


def soonest_leak(circled: Sequence[Circled]) -> Circled | None:
    return next((each for each in leaks_in_turn(circled) if each.rounds >= FEWEST_ROUNDS), None)


def control_length(leak: Circled) -> int:
    return int(HEAD_START * len(leak.witness))


def cause_of(
    pairing: Pairing, circled: Sequence[Circled], roamed: Roamed, searched: Departure | None
) -> Cause:
    """A loop is blamed only if inputs that do not keep to it fare better."""
    leak = soonest_leak(circled)
    is_common = roamed.share_left_by(roamed.length) >= COMMON
    is_ahead = leak and roamed.share_left_by(control_length(leak)) < COMMON
    if leak and is_ahead and not (is_common and _leaks_all_over(circled)):
        return Cause("loop", leak.departure, leak)
    by_chance = map(pairing.departure, sorted(roamed.departures.values(), key=len))
    first_by_chance = next(filter(None, by_chance), None)
    known = [searched, first_by_chance, *(each.departure for each in circled)]
    in_turn = sorted(filter(None, known), key=lambda each: len(each.moves))
    if witness := next((each for each in in_turn if not each.is_machines_fault), None):
        return Cause("general" if is_common else "rare", witness)
    if in_turn or roamed.excused:
        return Cause("machine", in_turn[0] if in_turn else None)
    return Cause("none")


def _leaks_all_over(circled: Sequence[Circled]) -> bool:
    """On most loops, and with no move that all those have in common."""
    leaks = [set(each.loop.moves) for each in leaks_in_turn(circled)]
    return 2 * len(leaks) > len(circled) and not set.intersection(*leaks)
