"""A network, and the machine that `fsa` extracts from it, set side by side."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from torch import Tensor

from probe.analysis.dynamics.options import (
    MOVES_WITH_A_STATE,
    MOVES_WITHOUT_A_STATE,
    DynamicsOptions,
)
from probe.analysis.fsa.next_token.acceptor import Acceptor, as_acceptor
from probe.analysis.fsa.next_token.language import RULED_OUT
from probe.analysis.fsa.next_token.search import LanguageSearch
from probe.analysis.fsa.next_token.threshold import expected_in, threshold_for
from probe.analysis.fsa.options import FsaOptions
from probe.analysis.fsa.search.whole import WitnessSearch
from probe.analysis.fsa.stepper import Stepper
from probe.analysis.fsa.verdict import Examination, Examiner
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.sharing import shared
from probe.automata.moore import Moore, Moves
from probe.errors import NotApplicable
from probe.models.adapter.own_steps import OwnSteps
from probe.runs.run import Run
from probe.tasks.grammar import Grammar, spell

PAST_WITNESS = 1.25
"""Loops go further than the witness, or a late leak would seem to be on none."""


@dataclass(frozen=True)
class Departure:
    """An input on which the network leaves the machine, with each party's answer."""

    moves: Moves
    network: str
    automaton: str | None
    task: str | None

    @property
    def is_machines_fault(self) -> bool:
        return self.network == self.task


class Pairing:
    """The machine serves as the stepper's grammar, so that a *place* is the machine's state."""

    def __init__(self, run: Run, options: DynamicsOptions) -> None:
        search, outcome = _extracted(run, options)
        if (machine := outcome.machine) is None:
            raise NotApplicable(f"fsa finds no machine for it to drift from, as {outcome.reason}")
        self.machine: Moore = machine
        self.run = search.run
        self.trained = search.trained
        self.task_answer = search.task_answer
        self.search_length = search.longest
        self.witness = outcome.witness
        self.stepper = Stepper(self.run.network, Grammar(machine.transitions, machine.outputs))
        self.transitions, self.outputs = self.stepper.tables(machine)
        self.has_vectors = self.stepper.stepping.has_vectors
        usual = MOVES_WITH_A_STATE if self.has_vectors else MOVES_WITHOUT_A_STATE
        usual = max(usual, int(PAST_WITNESS * len(self.witness or ())))
        self.longest = self.stepper.within_context(options.max_length or usual)
        self.is_language_model = isinstance(self.run.network, Acceptor)

    @cached_property
    def matches_task(self) -> bool | None:
        truth = self.run.task.machine
        return None if truth is None else self.machine.difference(truth) is None

    @cached_property
    def columns(self) -> slice:
        """Those of a stepped state that are the model's own.

        A user's step has a flag and its logits before them, and an acceptor adds some after them.
        """
        model = self.run.network
        stepping = (model.inner if isinstance(model, Acceptor) else model).stepping()
        start = stepping.start()
        first = 1 + stepping.read(start).shape[1] if isinstance(stepping, OwnSteps) else 0
        return slice(first, start.shape[1])

    def can_be_left(self, state: int) -> bool:
        """What a language model has ruled out stays so by definition, whatever its state does."""
        return not (self.is_language_model and self.machine.outputs[state] == RULED_OUT)

    def has_room_for(self, moves: Moves) -> bool:
        return self.stepper.within_context(len(moves)) == len(moves)

    def disagrees(self, states: Tensor, places: np.ndarray) -> np.ndarray:
        return self.stepper.answers(states, places) != self.outputs[places]

    def departure(self, moves: Moves) -> Departure | None:
        """By a plain forward pass on that input alone, as `probe predict` makes it."""
        said = self.run.network.outputs([spell(moves)])[0][0]
        wanted = self.machine.answer(moves)
        return None if said == wanted else Departure(moves, said, wanted, self.task_answer(moves))


def _extracted(run: Run, options: DynamicsOptions) -> tuple[WitnessSearch, Examination]:
    asked = FsaOptions(
        seed=options.seed, max_states=options.max_states, threshold=options.threshold
    )
    asked = replace(asked, max_length=min(asked.max_length, options.max_length or asked.max_length))
    if run.network.output == "next-token":
        expected = expected_in(run, np.random.default_rng(options.seed))
        recast = as_acceptor(run, threshold_for(expected, options.threshold).probability)
    else:
        recast = as_classifier(run)
    assert recast.task.grammar is not None
    kind = LanguageSearch if run.network.output == "next-token" else WitnessSearch
    search = kind(recast, recast.task.grammar, asked)
    if earlier := shared("fsa", run, asked):
        return search, earlier.outcome
    return search, Examiner(search).examine(asked.methods[0])
