"""What a token is in a user's text: a word, or a character."""

from collections.abc import Callable

from probe.errors import unknown

Cutter = Callable[[str], tuple[str, ...]]


def into_words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def into_characters(text: str) -> tuple[str, ...]:
    """A space is no token."""
    return tuple("".join(text.split()))


CUTTERS: dict[str, Cutter] = {"words": into_words, "characters": into_characters}
TOKENS = tuple(CUTTERS)


def cutter_for(tokens: str | None) -> Cutter:
    if tokens is None:
        return into_words
    if tokens not in TOKENS:
        raise unknown("tokens", tokens, TOKENS)
    return CUTTERS[tokens]
