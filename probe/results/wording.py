"""Counts and lists, as sentences have them."""

import re
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def all_of(count: int) -> str:
    """Of two or more."""
    return "both" if count == 2 else f"all {count}"


def joined(items: Iterable[object], conjunction: str = "and") -> str:
    """As a sentence lists them: a, b and c."""
    texts = [str(item) for item in items]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} {conjunction} {texts[-1]}"


def with_article(text: str) -> str:
    """For text that begins with a number: an 8-state machine, but a 9-state one."""
    begins_with_vowel = re.match(r"8|1[18](?!\d)", text)
    return f"an {text}" if begins_with_vowel else f"a {text}"
