"""How a number is written, in sentences and tables alike, so that the two cannot disagree."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import partial

PLACES = 2
MOST_PLACES = 6
"""Enough to show one error among as many inputs as probe takes."""
NEGLIGIBLE = 0.00005
SMALL = 0.1

Writer = Callable[[float], str]


def decimal(value: float) -> str:
    """To two places, or more where two would round it up to 1, or to 0 if it is not negligible."""
    if not math.isfinite(value):
        return "–"
    return f"{_rounded(0 if abs(value) < NEGLIGIBLE else value):f}"


def percent(share: float) -> str:
    """With the digits that `decimal` gives, but 0% is kept for none, as 100% is for all."""
    return f"{_rounded(share).scaleb(2):f}%" if math.isfinite(share) else "–"


def on_any_scale(value: float) -> str:
    """For a user's figure, which may be a rate or a p-value: a small one keeps three digits."""
    return f"{value:.3g}" if 0 < abs(value) < SMALL else decimal(value)


def telling_apart(first: float, second: float, usual: Writer = decimal) -> Writer:
    """`usual`, or one with more places if that would make these two read as equal."""
    if not math.isfinite(first - second) or math.isclose(first, second, abs_tol=1e-12):
        return usual
    written, places = usual, PLACES
    while float(written(first)) == float(written(second)):
        places += 1
        written = partial(fixed, places=places)
    return written


def fixed(value: float, places: int = PLACES) -> str:
    """To just so many places, for the cells of a figure that have no room for more."""
    if not math.isfinite(value):
        return "–"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{_exact(value):z.{places}f}"


def _exact(value: float) -> Decimal:
    return Decimal(f"{value:.12g}")  # 0.925 is a half, whichever side of it the float lies on


def _rounded(value: float) -> Decimal:
    exact = _exact(value)
    if abs(exact) >= 10**12:
        return exact
    for places in range(PLACES, MOST_PLACES + 1):
        rounded = exact.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
        if rounded != 0 and not (abs(rounded) == 1 and abs(exact) < 1):
            return rounded
    return Decimal("0.00") if rounded == 0 else rounded.quantize(Decimal("0.00"))
