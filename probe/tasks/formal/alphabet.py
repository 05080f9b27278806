"""An alphabet as a person types it."""

import unicodedata
from collections.abc import Sequence

from probe.errors import ProbeError


def read_alphabet(text: str) -> list[str]:
    """`abc`, `a,b,c` and `a b c` are the same. In `a b ,` the comma is a token."""
    words = unicodedata.normalize("NFC", text).split()
    between_commas = [part.strip() for part in " ".join(words).split(",")]
    if "," not in words and len(between_commas) > 1 and all(between_commas):
        words = between_commas
    elif len(words) == 1:
        words = list(words[0])
    if not words:
        raise ProbeError('The alphabet is empty. Give one such as abc or "if then else".')
    return checked_tokens(list(dict.fromkeys(words)))


def write_alphabet(tokens: Sequence[str]) -> str:
    """A list from Python as the text that a run stores, which must be read as the same tokens."""
    text = " ".join(checked_tokens(tokens))
    if len(tokens) == 1 and len(text) > 1:  # a lone word would be cut into its letters
        text = f"{text} {text}"
    if tokens and set(read_alphabet(text)) != set(tokens):
        raise ProbeError(
            f"The alphabet {list(tokens)} would be cut at its commas. Make the comma a token of "
            "its own, or leave it out."
        )
    return text


def checked_tokens(tokens: Sequence[str]) -> list[str]:
    """Each must be itself again when a run's data is read back."""
    for token in tokens:
        is_stable = unicodedata.is_normalized("NFC", token)
        if token.split() != [token] or not token.isprintable() or not is_stable:
            raise ProbeError(f"{token!a} cannot be a token: it must be printable, with no space.")
    return list(tokens)
