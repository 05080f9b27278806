"""Whether a published figure agrees with ours."""

import math
from typing import Literal

from probe.results.statistics import Estimate

# These three are for a share. For any other measure, they are parts of the published figure.
CLOSE = 0.05
NARROW = 0.5
"""With a wider interval, a figure would easily seem to agree by chance."""
PRINTED = 0.00501
"""What two decimal places can hide. A mark must not contradict the figures beside it."""

Standing = Literal["agrees", "not ruled out", "differs"]
Range = tuple[float, float]


def standing_of(
    published: float, ours: Estimate, limits: Range | None, reached: Range | None
) -> Standing:
    """`limits` are the measure's, and `reached` the lowest and highest split, if ours has any."""
    scale = 1 if limits == (0, 1) else abs(published)

    def lies_in(low: float, high: float) -> bool:
        return low - PRINTED * scale <= published <= high + PRINTED * scale

    is_narrow = ours.high - ours.low <= NARROW * scale
    if lies_in(ours.mean - CLOSE * scale, ours.mean + CLOSE * scale):
        return "agrees" if is_narrow else "not ruled out"
    if ours.low == ours.high:
        return "not ruled out" if lies_in(*_means_that_could_hide(ours, limits)) else "differs"
    if not lies_in(ours.low, ours.high):
        return "differs"
    was_reached = reached is None or lies_in(*reached)
    return "agrees" if is_narrow and was_reached else "not ruled out"


def _means_that_could_hide(ours: Estimate, limits: Range | None) -> Range:
    """What every seed gave has at least a certain chance, and the rest could be anything."""
    chance = 0.025 ** (1 / ours.n)
    least, most = limits or (-math.inf, math.inf)
    known = chance * ours.mean
    return known + (1 - chance) * least, known + (1 - chance) * most
