"""All the ways of searching in turn, the cheapest first."""

import math
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from itertools import islice

import numpy as np

from probe.analysis.fsa import agreement
from probe.analysis.fsa.agreement import Answered
from probe.analysis.fsa.evidence import RANDOM_INPUTS, FsaEvidence, thinned
from probe.analysis.fsa.options import FsaOptions
from probe.analysis.fsa.search import covering, in_hand, loops, walks
from probe.analysis.fsa.search.walks import Walks
from probe.analysis.fsa.search.witnesses import confirmed, shortest_departures
from probe.analysis.fsa.stepper import Stepper
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves
from probe.automata.sampling import sample
from probe.runs.run import Run
from probe.tasks.grammar import Grammar, spell

MOST_TO_CONFIRM = 20
WALKS_FOR_A_LOOP = 4


class Stream(Enum):
    """Each use of chance has a stream of its own, so that none disturbs another."""

    EVIDENCE = 0
    FRESH = 1
    WALKS = 2
    TRAINING_SAMPLE = 3
    RUNS = 4
    ALLOWED_WALKS = 5
    JUST_PAST = 6
    LAST_WORDS = 7


class WitnessSearch:
    """Keeps the network's answers to whatever does not depend on the machine."""

    def __init__(self, run: Run, grammar: Grammar, options: FsaOptions) -> None:
        self.run, self.options = run, options
        self.stepper = Stepper(run.network, grammar)
        self.lengths = run.trained_complexities
        self.trained = self.lengths[-1]
        self.longest = self.stepper.within_context(options.max_length)
        self.most_loops = max(1, options.walks // WALKS_FOR_A_LOOP)
        self.suggested: set[Moves] = set()
        """The witnesses that the task's machine led to."""
        self.deep_searches = 0
        """For how many machines the inputs in hand gave no witness."""
        self._witnesses: dict[Moves, str] = {}
        """With the network's answers."""
        self._searched: list[tuple[Moore, Moves | None]] = []

    def rng(self, stream: Stream) -> np.random.Generator:
        return np.random.default_rng([self.options.seed, stream.value])

    @cached_property
    def evidence(self) -> FsaEvidence:
        rng = self.rng(Stream.EVIDENCE)
        return FsaEvidence.gather(self.run, self.stepper, self.random_inputs(rng), rng)

    def random_inputs(self, rng: np.random.Generator) -> list[Moves]:
        """Of the trained lengths."""
        lengths = thinned(self.lengths)
        each = math.ceil(RANDOM_INPUTS / len(lengths))
        return [moves for n in lengths for moves in sample(self.stepper.grammar, n, each, rng)]

    @cached_property
    def own(self) -> Answered:
        return in_hand.own_inputs(self.run, self.stepper)

    @cached_property
    def fresh(self) -> Answered:
        rng = self.rng(Stream.FRESH)
        return agreement.on_fresh_inputs(self.run.task, self.stepper, self.trained, rng)

    @cached_property
    def walks(self) -> Walks:
        return walks.walk(self.stepper, self.options.walks, self.longest, self.rng(Stream.WALKS))

    def some_walks(self, count: int, machine: Moore | None) -> Walks:
        """The search's walks if it came to them, and otherwise only as many as are asked for."""
        if "walks" not in vars(self):
            return walks.tapering(self.stepper, count, self.longest, self.rng(Stream.WALKS))
        return Walks(
            self.walks.moves[:count], self.walks.endings[:count], self.walks.answers[:count]
        )

    def witness(self, machine: Moore) -> Moves | None:
        """A plain forward pass has confirmed it."""
        for known, witness in self._searched:
            if known == machine:
                return witness
        tried = (m for source in self._suspects(machine) for m in islice(source, MOST_TO_CONFIRM))
        witness = next((moves for moves in tried if confirmed(self.stepper, machine, moves)), None)
        self._searched.append((machine, witness))
        if witness:
            self._witnesses[witness] = self.stepper.model.outputs([spell(witness)])[0][0]
        return witness

    def task_answer(self, moves: Moves) -> str | None:
        answer = agreement.true_answer(self.run.task, moves)
        return answer if answer or self.run.task.machine else self._targets.get(moves)

    def known_error(self) -> Moves | None:
        """The shortest input in hand to which the network does not give the task's answer."""
        errors = (
            moves
            for each in (self.own, self.fresh)
            for moves, said, target in zip(each.inputs, each.network, each.task, strict=True)
            if target not in (None, said)
        )
        return min(errors, key=len, default=None)

    def departures_on_walks(self, machine: Moore) -> Iterator[Moves]:
        yield from walks.departures(self.stepper, machine, self.walks)

    def _suspects(self, machine: Moore) -> Iterator[Iterator[Moves]]:
        yield self.evidence.departures(machine)
        yield self.own.departures(machine)
        yield self.fresh.departures(machine)
        yield (moves for moves, said in self._witnesses.items() if machine.answer(moves) != said)
        yield self._suggestions(machine)
        if self._searched:  # one batch then serves many machines, but its witnesses are long
            yield self._departures_on_runs(machine)
        self.deep_searches += 1
        yield covering.departures(self.stepper, machine, self.longest)
        yield loops.departures(self.stepper, machine, self.most_loops, self.longest)
        yield self._departures_on_runs(machine)
        yield self.departures_on_walks(machine)

    def _departures_on_runs(self, machine: Moore) -> Iterator[Moves]:
        if self._pumped:
            yield from shortest_departures(self.stepper, machine, *self._pumped)

    def _suggestions(self, machine: Moore) -> Iterator[Moves]:
        if truth := self.run.task.machine:
            differing = in_hand.differences(self.stepper, machine, truth, self.longest)
            for moves in differing.departures(machine):
                self.suggested.add(moves)
                yield moves

    @cached_property
    def _pumped(self) -> tuple[np.ndarray, np.ndarray] | None:
        doing("trying long runs")
        if not (inputs := loops.pumped(self.stepper, self.longest, self.rng(Stream.RUNS))):
            return None
        moves = self.stepper.encode(inputs)
        return moves, self.stepper.prefix_answers(moves)

    @cached_property
    def _targets(self) -> dict[Moves, str | None]:
        return dict(zip(self.own.inputs, self.own.task, strict=True))
