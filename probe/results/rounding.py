"""How a number is written, in sentences and tables alike, so that the two cannot disagree."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal, localcontext

PLACES = 2
MOST_PLACES = 4
SMALL = 0.1

Writer = Callable[[float], str]


def decimal(value: float) -> str:
    """To two places, or up to four where two would round it to 0 or up to 1."""
    return f"{_rounded(value):f}" if math.isfinite(value) else "–"


def percent(share: float) -> str:
    """With the digits that `decimal` gives."""
    return f"{_rounded(share).scaleb(2):f}%" if math.isfinite(share) else "–"


def on_any_scale(value: float) -> str:
    """For a user's figure, which may be a rate or a p-value: a small one keeps three digits."""
    return f"{value:.3g}" if 0 < abs(value) < SMALL else decimal(value)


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
