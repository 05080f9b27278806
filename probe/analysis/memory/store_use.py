"""Whether a machine needs the store that it was given. The network is not asked."""

from collections.abc import Iterator

import numpy as np

from probe.automata.moore import Moves
from probe.automata.routes import Routes
from probe.automata.store import Configuration

PAST_ANY_CONTROL = 20
"""A depth to which no control can count by its states alone."""
MEMBERS = 4


def uses_store(routes: Routes, rng: np.random.Generator) -> bool:
    """Whether, deep down, one more in the store changes an answer. In (ab)* nothing is deep."""
    machine = routes.machine
    for peak, rest in _peaks(routes, rng):
        for by in (-2, -1, 1, 2):
            shifted = peak._replace(contents=machine.store.shifted(peak.contents, by))
            if machine.answer(rest, shifted) != machine.answer(rest, peak):
                return True
    return False


def needs_its_stack(routes: Routes) -> bool:
    """Whether what lies deep in the stack changes an answer.

    If only the top few do, the control of a counter could hold them.
    """
    machine = routes.machine
    for peak, rest in _peaks(routes, np.random.default_rng(0)):
        stack, middle = peak.contents.stack, PAST_ANY_CONTROL // 2
        for move in machine.store.push:
            contents = peak.contents._replace(stack=(*stack[:middle], move, *stack[middle + 1 :]))
            if machine.answer(rest, peak._replace(contents=contents)) != machine.answer(rest, peak):
                return True
    return False


def _peaks(routes: Routes, rng: np.random.Generator) -> Iterator[tuple[Configuration, Moves]]:
    """Where some deep members are at their deepest, and what is then left of each."""
    for member in routes.through(PAST_ANY_CONTROL, MEMBERS, rng):
        path = routes.machine.path(member)
        peak = max(range(len(path)), key=lambda place: abs(path[place].contents.level))
        yield path[peak], member[peak + 1 :]
