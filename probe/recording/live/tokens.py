"""Each occurrence of a token, and the sequences into which a model joins them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

ZEROS = "<zeros>"
"""The word for a vector of zeros that no lookup made."""
UNPLACED = 1 << 40
"""Beyond every place, so that a token's number is never taken for one."""


@dataclass(eq=False, slots=True)
class Token:
    word: int | str
    table: str | None
    """What it was looked up in. None for zeros, which go with any."""
    number: int
    is_padding: bool = False
    """Padding that nothing has looked ahead to, so that it can be cut from the end."""
    is_filler: bool = False
    """Whether its word is one that pads, even if it is really read."""
    place: int | None = None
    """Where it stood among the ids that the model was given, if it was one of them."""
    call: int | None = None
    before: "Token | None" = None
    first: "Token" = field(init=False)
    position: int = 0
    is_joined: bool = False
    """Whether it is known where in its sequence it comes."""
    has_state: bool = False
    is_masked: bool = False
    sees_ahead: bool = False
    heard: frozenset["Token"] = frozenset()
    """The first tokens of the other sequences that it draws on."""

    def __post_init__(self) -> None:
        self.first = self


class TokenLedger:
    """Numbered from 1, in the order in which they were looked up.

    `are_whole` is the user's word that each row or column of ids is a whole input.
    """

    def __init__(self, are_whole: bool) -> None:
        self._are_whole = are_whole
        self._all: list[Token] = []
        self.meetings = 0
        """Goes up whenever one token's values are combined with another's."""

    def __getitem__(self, number: int) -> Token:
        return self._all[number - 1]

    @property
    def count(self) -> int:
        return len(self._all)

    def add(self, word: int | str, table: str | None, is_padding: bool = False) -> Token:
        self._all.append(Token(word, table, self.count + 1, is_padding, is_filler=is_padding))
        return self._all[-1]

    def join(self, sequence: list[Token]) -> None:
        """They are read in this order. Tokens that an earlier layer has joined stay as they are."""
        for earlier, token in pairwise(sequence):
            earlier.is_joined = True
            if not token.is_joined:
                self._link(token, earlier)
            elif token.before is earlier or token.has_state or self._are_whole:
                self.hear(token, earlier)
                earlier.is_padding &= earlier.position < token.position  # or it is read backwards
            else:  # they met in another order on the way here, so neither order can be trusted
                token.heard |= {earlier.first}
        if sequence:
            sequence[-1].is_joined = True

    def carry(self, token: Token, earlier: Token) -> None:
        """The state after `earlier` is taken up at `token`."""
        tables = {token.table, earlier.table} - {None}
        if token.is_joined or token is earlier or len(tables) > 1:
            self.hear(token, earlier)
        else:
            self._link(token, earlier)

    def hear(self, token: Token, other: Token, among_others: bool = False) -> None:
        """The values at `token` draw on those at `other`, and perhaps on more of its sequence."""
        self.meetings += 1
        is_vouched_for = self._are_whole and among_others and other.table == token.table
        if other.first is not token.first and not is_vouched_for:
            token.heard |= {other.first}
        elif among_others or other.position > token.position:
            token.sees_ahead = True

    def _link(self, token: Token, earlier: Token) -> None:
        self.meetings += 1
        token.heard -= {earlier.first}
        token.before, token.first, token.position = earlier, earlier.first, earlier.position + 1
        token.is_joined = earlier.is_joined = True


def look_ahead(tokens: Iterable[Token]) -> None:
    """These see one another both ways, so their padding is really read."""
    for token in tokens:
        token.sees_ahead, token.is_padding = True, False


def sequences(tokens: Collection[Token]) -> list[list[Token]]:
    """In the order in which they were given. A start that is continued twice is in both."""
    kept = _without_last_padding(tokens)
    continued = {token.before for token in kept}
    found = []
    for last in (token for token in kept if token not in continued):
        backwards = [last]
        while (earlier := backwards[-1].before) is not None and earlier in kept:
            backwards.append(earlier)
        found.append(backwards[::-1])
    return sorted(found, key=lambda sequence: (sequence[0].call or 0, rank(sequence)))


def _without_last_padding(tokens: Collection[Token]) -> dict[Token, None]:
    """A sequence of nothing but padding keeps its first token, so that a batch keeps its size."""
    unmasked = dict.fromkeys(token for token in tokens if not token.is_masked)
    kept: dict[Token, None] = {}
    for last in (each for each in unmasked if not each.is_padding or each.before not in unmasked):
        token: Token | None = last
        while token is not None and token in unmasked and token not in kept:
            kept[token] = None
            token = token.before
    return kept


def last_word(token: Token) -> Token:
    """The last token up to this one that is not padding."""
    while token.is_padding and token.before is not None:
        token = token.before
    return token


def rank(sequence: list[Token]) -> int:
    """Orders a batch as it was given, however the model sorted it afterwards."""
    places = [token.place for token in sequence if token.place is not None]
    return min(places or [UNPLACED + token.number for token in sequence])
