"""Read a context-free grammar in NLTK's notation."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from probe.errors import ProbeError, listing, log
from probe.formats.closures import grounded, reached
from probe.formats.text import read_text

MAX_BYTES = 1_000_000
MAX_SYMBOLS = 20_000
QUOTE = "'"
HINTS = {
    r"[‘’“”]": "Put words in straight quotes, as in 'a'.",
    r"\[[\d.]+\]": "Take the probabilities out: probe draws derivations evenly at each length.",
    r"^\S+(->|\s*(→|⟶|::=|=>|-->|[–—]>|:|=))": "Write the arrow as ` -> `, with its spaces.",
    r"^\|": "To go on with a rule in the next line, end its line with a backslash.",
    r"['\"\w]\s+#": "A comment needs a line of its own.",
}
"""For a line that cannot be read, by what it holds."""
USUAL_HINT = "A rule looks like: S -> 'a' S 'b' | 'a' 'b'"


@dataclass(frozen=True)
class Production:
    """On the right, a word has a quote before it and a category has none."""

    left: str
    right: Sequence[str]


def is_word(symbol: str) -> bool:
    return symbol.startswith(QUOTE)


def words_of(rules: Sequence[Production]) -> list[str]:
    """In the order of the file."""
    words = (symbol[1:] for rule in rules for symbol in rule.right if is_word(symbol))
    return list(dict.fromkeys(words))


def read_grammar(path: Path) -> list[Production]:
    """The first rule is one for the start symbol."""
    start, rules = _parsed(read_text(path, MAX_BYTES), path)
    if (size := sum(1 + len(rule.right) for rule in rules)) > MAX_SYMBOLS:
        raise ProbeError(f"{path} has {size:,} symbols in its rules; the limit is {MAX_SYMBOLS:,}.")
    _refuse_undefined(start, rules, path)
    _check_each_is_used(start, rules, path)
    if rules[0].left == start:
        return rules
    return [Production(f"<{start}>", [start]), *rules]


def _parsed(text: str, path: Path) -> tuple[str, list[Production]]:
    from nltk import grammar

    try:
        # Without the line end, NLTK would drop a last rule that ends in a backslash.
        start, productions = grammar.read_grammar(text + "\n", grammar.standard_nonterm_parser)
    except ValueError as error:
        raise _unreadable(path, error) from error
    spellings: dict[str, str] = {}

    def symbol(item: object) -> str:
        if not isinstance(item, str):
            return str(item)
        word = "_".join(item.split())
        if not word or item != item.strip():
            raise ProbeError(f"In {path}, the word {item!r} begins or ends with a space.")
        if spellings.setdefault(word, item) != item:
            raise ProbeError(f"{path} has {item!r} and {spellings[word]!r}, which are one token.")
        return QUOTE + word

    return str(start), [
        Production(str(each.lhs()), [symbol(item) for item in each.rhs() if item != ""])
        for each in productions
    ]


def _unreadable(path: Path, error: ValueError) -> ProbeError:
    if not (fault := re.match(r"Unable to parse line (\d+): (.*)", str(error))):
        return ProbeError(f"{path} has no rules. {USUAL_HINT}")
    number, line = fault.groups()
    hint = next((hint for sign, hint in HINTS.items() if re.search(sign, line)), USUAL_HINT)
    return ProbeError(f"Cannot read line {number} of {path}, “{line:.80}”. {hint}")


def _refuse_undefined(start: str, rules: Sequence[Production], path: Path) -> None:
    defined = {rule.left for rule in rules}
    for symbol in [start, *(symbol for rule in rules for symbol in rule.right)]:
        if is_word(symbol) or symbol in defined:
            continue
        hint = _nearest(symbol, defined) or f" If it is a word, write '{symbol}'."
        if symbol.casefold() in ("ε", "ϵ", "λ", "eps", "epsilon"):
            hint = " For the empty string, write ''."
        raise ProbeError(f"{path} uses {symbol}, but has no rule for it.{hint}")


def _check_each_is_used(start: str, rules: Sequence[Production], path: Path) -> None:
    """A category that no derivation passes through is most often a slip of the pen."""
    ending = grounded([(rule.left, filterfalse(is_word, rule.right)) for rule in rules])
    endless = list(dict.fromkeys(rule.left for rule in rules if rule.left not in ending))
    if start in endless:
        raise ProbeError(
            f"{path} derives nothing: every derivation from {start} goes on for ever. Give a rule "
            f"that ends it to {listing(endless)}."
        )
    below: dict[str, set[str]] = {}
    for rule in rules:
        below.setdefault(rule.left, set()).update(rule.right)
    used = reached(start, below)
    if unreached := [category for category in below if category not in used]:
        hint = _nearest(unreached[0], used & below.keys())
        log.warning(f"In {path}, {start} never leads to {listing(unreached)}.{hint}")
    if endless:
        log.warning(f"In {path}, no derivation from {listing(endless)} ever ends.")


def _nearest(name: str, known: set[str]) -> str:
    by_spelling = {each.casefold(): each for each in sorted(known)}
    nearest = difflib.get_close_matches(name.casefold(), by_spelling, n=1)
    return f" Did you mean {by_spelling[nearest[0]]}?" if nearest else ""
