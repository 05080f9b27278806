"""A machine as users hold it."""

from collections.abc import Iterator, Sequence

from probe.automata.moore import Moore, Moves
from probe.errors import ProbeError
from probe.formats.rows.records import as_built_in
from probe.tasks.base import Tokens
from probe.tasks.grammar import Grammar, spell
from probe.tasks.typed import Tokenizer


class Machine:
    """A machine from `fsa` or `probe.testing`. Call it on a phrase, or on a list of tokens.

    An extracted one is the network's only as far as its `verdict` says.

    Attributes:
        states: Their numbers. State 0 is the start.
        transitions: For each state, a dict from each move to the next state. A move is one token
            or a group of them, such as `'s child`.
        outputs: Each state's answer, or None where an input cannot end.
        words: The tokens that it reads.
        verdict: `holds`; `drifts` if some input is known on which the network differs; or None if
            it was not extracted.
    """

    def __init__(self, machine: Moore, verdict: str | None = None) -> None:
        self.states = range(len(machine))
        self.transitions = [dict(row) for row in machine.transitions]
        self.outputs = list(machine.outputs)
        self.verdict = verdict
        self.words = list(dict.fromkeys(spell(machine.moves)))
        self.moore = machine  # internal
        self._parser = Grammar(machine.transitions, machine.outputs)
        self._tokenize = Tokenizer(self.words)

    def __repr__(self) -> str:
        verdict = f"; verdict: {self.verdict}" if self.verdict else ""
        return f"<Machine of {len(self.states)} states{verdict}>"

    def __call__(self, phrase: str | Sequence[str]) -> str | None:
        """Its answer, or None for words in an order that the machine has no answer for."""
        tokens, moves = self._parsed(phrase)
        return self._parser.answer(moves) if spell(moves) == tokens else None

    def path(self, phrase: str | Sequence[str]) -> list[int]:
        """The start, and the state after each move for as long as it can follow them."""
        return [0, *self._parser.path(self._parsed(phrase)[1])]

    def _parsed(self, phrase: str | Sequence[str]) -> tuple[Tokens, Moves]:
        tokens = self._tokenize(phrase if isinstance(phrase, str) else self._joined(phrase))
        return tokens, self._parser.parse_prefix(tokens)

    def _joined(self, given: object) -> str:
        if not isinstance(tokens := as_built_in(given), Sequence | Iterator):
            raise ProbeError(f"Expected a phrase or a list of tokens, not {given!r:.60}.")
        words = [str(word) for word in tokens]
        if any(len(self._tokenize(word)) > 1 for word in words):  # as `run.predict` takes
            raise ProbeError("A machine takes one input at a time: a phrase, or its tokens.")
        return " ".join(words)
