"""The search for a language model, whose random inputs would nearly all be ruled out at once."""

from collections.abc import Iterator

import numpy as np

from probe.analysis.fsa.agreement import LONG_LENGTHS
from probe.analysis.fsa.evidence import RANDOM_INPUTS
from probe.analysis.fsa.next_token.acceptor import Acceptor
from probe.analysis.fsa.next_token.language import COMPLETE, RULED_OUT
from probe.analysis.fsa.search.walks import Walks, random_moves, walked
from probe.analysis.fsa.search.whole import Stream, WitnessSearch
from probe.analysis.fsa.stepper import NONE, states_along
from probe.automata.moore import Moore, Moves
from probe.models.interface import chunks
from probe.tasks.base import Example


class LanguageSearch(WitnessSearch):
    """Its walks keep to what the machine allows, and every word is tried after each prefix."""

    def random_inputs(self, rng: np.random.Generator) -> list[Moves]:
        """A prefix of one of its strings and then any word, which shows what may come next."""
        strings, words = self.run.splits["train"], self.stepper.moves
        chosen = (strings[index].input for index in rng.integers(len(strings), size=RANDOM_INPUTS))
        return [
            (*each[: rng.integers(len(each))], words[rng.integers(len(words))]) for each in chosen
        ]

    def some_walks(self, count: int, machine: Moore | None) -> Walks:
        moves = self._allowed_walks(machine, count) if machine else None
        if moves is None:
            return super().some_walks(count, machine)
        # Walks within the machine could not show that the model allows too much.
        any_word = self.rng(Stream.LAST_WORDS).integers(len(self.stepper.moves), size=moves.shape)
        is_plotted = np.isin(np.arange(1, moves.shape[1] + 1), LONG_LENGTHS) & (moves != NONE)
        return walked(self.stepper, moves, np.where(is_plotted, any_word, moves))

    def departures_on_walks(self, machine: Moore) -> Iterator[Moves]:
        if (moves := self._allowed_walks(machine, self.options.walks)) is not None:
            inputs = dict.fromkeys(map(self.stepper.decode, moves))
            found = [
                each
                for chunk in chunks(list(map(Example, inputs)))
                for each in self._differences(machine, [e.input for e in chunk])
            ]
            yield from sorted(dict.fromkeys(found), key=len)
        yield from super().departures_on_walks(machine)

    def _allowed_walks(self, machine: Moore, count: int) -> np.ndarray | None:
        transitions, labels = machine.table(self.stepper.moves), np.array(machine.outputs)
        allowed = np.where(labels[transitions] == RULED_OUT, NONE, transitions)
        everywhere = np.ones(len(allowed), dtype=bool)
        moves, _ = random_moves(
            allowed, everywhere, count, self.longest, self.rng(Stream.ALLOWED_WALKS)
        )
        return moves if moves.size else None

    def _differences(self, machine: Moore, inputs: list[Moves]) -> Iterator[Moves]:
        """For each input, the first place at which the two allow different tokens."""
        model, words = self.stepper.model, self.stepper.moves
        assert isinstance(model, Acceptor)
        transitions, labels = machine.table(words), np.array(machine.outputs)
        states = np.pad(states_along(transitions, self.stepper.encode(inputs)), [(0, 0), (1, 0)])
        allows = model.margins(inputs).numpy() > 0
        by_word = allows[..., [model.input_ids[word] for word in words]]
        differs = by_word != (labels[transitions[states]] != RULED_OUT)
        ends_differ = model.can_end & (allows[..., -1] != (labels[states] == COMPLETE))
        for row, moves in enumerate(inputs):
            for length in np.flatnonzero(differs[row].any(axis=1) | ends_differ[row]):
                if 0 < length <= len(moves) and ends_differ[row, length]:
                    yield moves[:length]
                    break
                if length <= len(moves) and length < self.longest and differs[row, length].any():
                    yield (*moves[:length], words[differs[row, length].argmax()])
                    break
