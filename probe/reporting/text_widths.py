"""How wide text is set, in digits of the same font. Each figure errs on the wide side."""

from collections.abc import Callable, Mapping
from functools import lru_cache

WidthOf = Callable[[str], float]
ANY_OTHER = 2.1


def _adding_up(classes: Mapping[str, float]) -> WidthOf:
    widths = {character: width for characters, width in classes.items() for character in characters}

    @lru_cache(maxsize=4096)
    def width_of(text: str) -> float:
        return sum(widths.get(character, ANY_OTHER) for character in text)

    return width_of


# LaTeX's own font. Times is narrower.
in_computer_modern = _adding_up(
    {
        "il.,':;![]|’‘": 0.56,
        "fj- \N{NO-BREAK SPACE}": 0.67,
        "Irst()": 0.79,
        "cez": 0.89,
        "0123456789ago/?*{}$–“”": 1.0,
        "JSbdhknpquvxy": 1.11,
        "ABCEFLPRTZw": 1.47,
        "DGHKNOQUVXY_=+−×<>&": 1.57,
        "m%#": 1.67,
    }
)
# The widest font that a browser is likely to print a report in.
in_dejavu_sans = _adding_up(
    {
        "ijlI.,':;|/’‘ \N{NO-BREAK SPACE}": 0.53,
        "frt()[]!-": 0.65,
        "Jcsz_?*–“”": 0.87,
        "0123456789abdeghknopquvxy{}$EFLPSTY": 1.0,
        "ABCDGHKNOQRUVXZ&": 1.24,
        "w=+−×<>#→": 1.32,
        "mMW%@…": 1.58,
    }
)
