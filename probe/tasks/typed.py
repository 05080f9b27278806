"""Turn a phrase as a person types it into a network's tokens."""

import re
import unicodedata
from collections.abc import Sequence

from probe.errors import ProbeError, unknown
from probe.formats.limits import MAX_TOKENS
from probe.tasks.base import Tokens

APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼ`´′", "'"))
PUNCTUATION = '.,;:!?"“”'
PIECES = rf"(?i)'s\b|[(){PUNCTUATION}]|'?[^'(){PUNCTUATION}]*"


class Tokenizer:
    """A word that is in the vocabulary is always taken as it is; only others are repaired."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._words = dict.fromkeys(vocabulary)
        self._spellings: dict[str, list[str]] = {}
        for word in vocabulary:
            self._spellings.setdefault(_folded(word), []).append(word)
        self._letters_only = all(len(word) == 1 for word in vocabulary)

    def __call__(self, text: str, where: str = "") -> Tokens:
        words = unicodedata.normalize("NFC", text).split()
        tokens = tuple(token for word in words for token in self._tokens(word, where))
        if not tokens:
            raise ProbeError(
                f"The input{where} is empty. Give words such as: {' '.join(list(self._words)[:8])}"
            )
        if len(tokens) > MAX_TOKENS:
            raise ProbeError(
                f"The input{where} has {len(tokens):,} tokens; the limit is {MAX_TOKENS:,}."
            )
        return tokens

    def _tokens(self, word: str, where: str) -> list[str]:
        if known := self._known(word):
            return [known]
        pattern = "." if self._letters_only else PIECES
        tokens = []
        for piece in filter(None, re.findall(pattern, word.translate(APOSTROPHES))):
            if known := self._known(piece):
                tokens.append(known)
            elif piece not in PUNCTUATION:
                raise unknown("word", piece, self._words, where)
        return tokens

    def _known(self, word: str) -> str | None:
        if word in self._words:
            return word
        spellings = self._spellings.get(_folded(word), [])
        return spellings[0] if len(spellings) == 1 else None


def _folded(word: str) -> str:
    return word.translate(APOSTROPHES).casefold()
