"""The language of a context-free grammar."""

from collections.abc import Sequence

import numpy as np

from probe.errors import ProbeError
from probe.formats.cfg import Production
from probe.formats.limits import MAX_LENGTH
from probe.formats.transitions import acceptance
from probe.tasks.base import Tokens, Variables
from probe.tasks.formal.chart import Recogniser
from probe.tasks.formal.definition import Sparse, rejecting_after
from probe.tasks.formal.derivations import Derivations
from probe.tasks.formal.edits import disguised
from probe.tasks.formal.normal_form import START, normal_form


class ContextFree(Sparse):
    state_variable = "to_finish"

    def __init__(self, rules: Sequence[Production], alphabet: Sequence[str]) -> None:
        form = normal_form(rules)
        if START not in form.shortest:
            raise ProbeError("The grammar derives only the empty string, which is never an input.")
        self.alphabet = alphabet
        self.usual_length = min(MAX_LENGTH, max(Sparse.usual_length, 3 * form.shortest[START]))
        self._recogniser, self._derivations = Recogniser(form), Derivations(form)

    def accepts(self, tokens: Tokens) -> bool:
        return self._recogniser.accepts(tokens)

    def members(self, length: int, count: int, rng: np.random.Generator) -> list[Tokens]:
        return self._derivations.draw(length, count, rng)

    def near_miss(self, tokens: Tokens, rng: np.random.Generator) -> Tokens:
        return disguised(tokens, rng) if rng.random() < 0.5 else super().near_miss(tokens, rng)

    def variables(self, tokens: Tokens) -> Variables:
        """`to_finish` is the fewest tokens that would make a member: for brackets, the depth."""
        distances = self._recogniser.distances(tokens)
        answers = [acceptance(distance == 0) for distance in distances]
        return {
            "answer": rejecting_after(answers, tokens),
            "to_finish": list(map(str, distances)),
        }
