"""What every method takes for an effect, for none, and for a variable that can be read."""

FEWEST_PAIRS = 20
CLEAR_EFFECT = 0.5
CLEAR_LEAD = 0.3
NO_EFFECT = 0.02
FEWEST_FOR_NO_EFFECT = 30
"""With no change in so many trials, a true share of a tenth is ruled out at 95%."""
ERRORS_LEFT = 0.25
ROUNDING = 1e-5
"""A direction with less than this share of the largest spread holds only float32's rounding."""


def is_clear(share: float, *controls: float) -> bool:
    return share >= max(CLEAR_EFFECT, max(controls) + CLEAR_LEAD)


def is_decodable(accuracy: float, guessed: float) -> bool:
    """Whether a reader makes only a small part of a guess's errors."""
    return guessed < 1 and 1 - accuracy <= ERRORS_LEFT * (1 - guessed)
