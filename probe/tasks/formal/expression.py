"""The minimal machine of a regular expression, as Python's `re.fullmatch` reads it.

Python's own parser reads the expression, and Python decides which characters a class holds, so
that no second dialect can differ from it.
"""

import re
import string
import warnings
from collections.abc import Iterator, Sequence
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from probe.automata.moore import Moore, TooManyStates
from probe.errors import ProbeError
from probe.formats.transitions import MAX_INPUTS, MAX_STATES
from probe.tasks.formal.nondeterministic import Nfa

REFUSED = {
    "GROUPREF": "a back-reference, which no finite machine can follow in general",
    "GROUPREF_EXISTS": "a conditional group, which probe does not follow",
    "ATOMIC_GROUP": "an atomic group, which probe does not follow",
    "POSSESSIVE_REPEAT": "a possessive quantifier, which probe does not follow",
    "ASSERT": "a look-behind, which probe does not follow",
    "ASSERT_NOT": "a look-behind, which probe does not follow",
    "AT": "a word boundary, which probe does not follow",
}

Items = Sequence[tuple[Any, Any]]
"""Python's parse of an expression: operations, each with its argument."""


def machine_of(pattern: str, alphabet: Sequence[str] | None) -> Moore:
    """Without an alphabet, over the characters that the expression names."""
    try:
        parsed = _parsed(pattern)
        builder = _Builder(_alphabet(parsed, alphabet))
        start = builder.sequence(parsed, parsed.state.flags, builder.nfa.end)
        return builder.nfa.determinised(start, MAX_STATES).minimised()
    except TooManyStates:
        raise ProbeError(
            f"The expression is too large: making its machine takes more than "
            f"{MAX_STATES:,} states, or too many steps. Lower its counts of repeats."
        ) from None
    except RecursionError:
        raise ProbeError("The expression is nested too deeply.") from None


def _parsed(pattern: str) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", FutureWarning)  # as for [[:digit:]], which Python lacks
            return _parser.parse(pattern)
    except (re.error, OverflowError, ValueError, FutureWarning) as error:
        raise ProbeError(f"Cannot read the expression {pattern:.80}: {error}.") from error


def _alphabet(parsed: Items, given: Sequence[str] | None) -> Sequence[str]:
    leaves = list(_leaves(parsed))
    literals = [chr(code) for kind, code in leaves if kind == "LITERAL"]
    if any(character.isspace() for character in literals):
        raise ProbeError(
            "Each character of an expression is a token, and white space cannot be one. Take it "
            "out, or begin with (?x) to have it passed over."
        )
    if given is None:
        given = list(dict.fromkeys(each for leaf in leaves for each in _named_by(*leaf)))
        if not given:
            raise ProbeError("The expression names no character. Give --alphabet.")
    elif long := [token for token in given if len(token) > 1]:
        raise ProbeError(f"An expression's tokens are single characters, and {long[0]!r} is not.")
    elif strange := [character for character in literals if character not in given]:
        raise ProbeError(f"The expression has {strange[0]!r}, which --alphabet lacks.")
    if len(given) > MAX_INPUTS:
        raise ProbeError(
            f"The expression has more than {MAX_INPUTS} characters to choose from. Give "
            "fewer with --alphabet."
        )
    return given


def _leaves(items: Items) -> Iterator[tuple[str, Any]]:
    for operation, argument in items:
        match operation.name:
            case "IN":
                yield from _leaves(argument)
            case "BRANCH":
                yield from (leaf for branch in argument[1] for leaf in _leaves(branch))
            case "SUBPATTERN" | "MAX_REPEAT" | "MIN_REPEAT" | "ASSERT" | "ASSERT_NOT":
                yield from _leaves(argument[-1])
            case "GROUPREF" | "GROUPREF_EXISTS" | "ATOMIC_GROUP" | "POSSESSIVE_REPEAT" as kind:
                raise _refusal(kind)
            case kind:
                yield kind, argument


def _named_by(kind: str, argument: Any) -> Sequence[str]:
    if kind == "LITERAL":
        return chr(argument)
    if kind == "RANGE":
        codes = range(argument[0], argument[1] + 1)[: MAX_INPUTS + 1]
        return [chr(code) for code in codes]
    if kind == "CATEGORY" and argument.name == "CATEGORY_DIGIT":
        return string.digits
    if kind in ("CATEGORY", "NEGATE", "NOT_LITERAL"):
        raise ProbeError(
            r"With [^…], \w, \s or their kin, an expression does not say which characters there "
            "are. Give them with --alphabet."
        )
    return ()


def _refusal(kind: str) -> ProbeError:
    return ProbeError(
        f"The expression has {REFUSED.get(kind, kind)}. Write it without, or give the language as "
        "a function: FILE.py:FUNCTION."
    )


class _Builder:
    """Thompson's construction, from the end backwards: each part is given the node after it."""

    def __init__(self, alphabet: Sequence[str]) -> None:
        self.nfa = Nfa(alphabet)
        self._classes: dict[str, frozenset[str]] = {}

    def sequence(self, items: Items, flags: int, after: int) -> int:
        for operation, argument in reversed(items):
            after = self._item(operation, argument, flags, after)
        return self.nfa.either([after])  # a node even for nothing, so that all work is counted

    def _item(self, operation: Any, argument: Any, flags: int, after: int) -> int:
        nfa = self.nfa
        match operation.name:
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                return nfa.reading(self._matching(operation, argument, flags), after)
            case "BRANCH":
                return nfa.either([self.sequence(each, flags, after) for each in argument[1]])
            case "SUBPATTERN":
                _, added, removed, items = argument
                return self.sequence(items, _compiler._combine_flags(flags, added, removed), after)
            case "MAX_REPEAT" | "MIN_REPEAT":  # greed changes what groups catch, not what matches
                return self._repeat(*argument, flags=flags, after=after)
            case "ASSERT" | "ASSERT_NOT" if argument[0] > 0:  # ahead, and not behind
                ahead = self.sequence(argument[1], flags, nfa.anything)
                return nfa.provided(ahead, accepts=operation.name == "ASSERT", after=after)
            case "AT" if argument.name.startswith("AT_BEGINNING"):
                return nfa.at_start(after)
            case "AT" if argument.name.startswith("AT_END"):
                return nfa.provided(nfa.end, accepts=True, after=after)
            case "FAILURE":
                return nfa.either([])
        raise _refusal(operation.name)

    def _repeat(self, least: int, most: int, items: Items, *, flags: int, after: int) -> int:
        if most == _parser.MAXREPEAT:
            start = self.nfa.loop(lambda again: self.sequence(items, flags, again), after)
        else:
            start = after
            for _ in range(most - least):
                start = self.nfa.either([self.sequence(items, flags, start), after])
        for _ in range(least):
            start = self.sequence(items, flags, start)
        return start

    def _matching(self, operation: Any, argument: Any, flags: int) -> frozenset[str]:
        if (key := repr((operation, argument, flags))) not in self._classes:
            state = _parser.State()
            state.flags = flags
            alone = _compiler.compile(_parser.SubPattern(state, [(operation, argument)]))
            self._classes[key] = frozenset(filter(alone.fullmatch, self.nfa.alphabet))
        return self._classes[key]
