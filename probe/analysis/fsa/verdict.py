"""From candidates to a verdict on the network and the machine."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd

from probe.analysis.fsa import agreement, search
from probe.analysis.fsa.candidates import METHODS, Candidate, choose, judged
from probe.analysis.fsa.evidence import Evidence
from probe.analysis.fsa.merging import Merger, affordable_depth
from probe.analysis.fsa.stepper import OutOfBudget, Stepper
from probe.analysis.tools.base import Options
from probe.automata.moore import Moore, Moves
from probe.errors import PastContext
from probe.runs.run import Run
from probe.settings import option
from probe.tasks.grammar import Grammar

COUNTER_SHARE = 0.25
"""A network that is right on more of its disagreements knows something that the machine lacks."""
FEWEST_DISAGREEMENTS = 4
COMPETENT = 0.9
MOST_TO_CONFIRM = 20

Verdict = Literal["holds", "drifts", "not-found", "inconclusive"]


@dataclass(frozen=True)
class FsaOptions(Options):
    method: tuple[str, ...] = option(
        ("merge",),
        "How to extract. Repeat it, or say all, to compare; the first gives the verdict.",
        choices=(*METHODS, "all"),
    )
    max_states: int = option(
        64, "The largest machine that counts as small.", minimum=1, maximum=1000
    )
    max_length: int = option(200, "The longest witness sought, in moves.", minimum=1, maximum=600)
    walks: int = option(1000, "Random inputs of that length to try.", minimum=1, maximum=100_000)
    budget: float = option(120.0, "Seconds of CPU that a method may spend extracting.", minimum=0)
    threshold: float | None = option(
        None,
        "For a language model, the probability over which a token is allowed, if not at a gap.",
        minimum=1e-12,
        maximum=1,
    )

    @property
    def methods(self) -> list[str]:
        return list(METHODS if "all" in self.method else dict.fromkeys(self.method or ["merge"]))


@dataclass(frozen=True)
class Outcome:
    method: str
    verdict: Verdict
    candidates: list[Candidate] = field(repr=False)
    chosen: Candidate | None = None
    witness: Moves | None = None
    reason: str = ""
    """Why there is no machine."""
    extraction_seconds: float = 0.0
    search_seconds: float = 0.0

    @property
    def machine(self) -> Moore | None:
        return self.chosen.machine if self.chosen else None


class Examiner:
    """Holds what the methods share: the inputs, and the network's answers to them."""

    def __init__(self, run: Run, grammar: Grammar, options: FsaOptions) -> None:
        self.run, self.options = run, options
        self.stepper = Stepper(run.network, grammar)
        self.lengths = run.trained_complexities
        self.trained = self.lengths[-1]
        self.longest = self.stepper.within_context(options.max_length)

    def rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.options.seed, purpose])

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.gather(self.run, self.stepper, self.lengths, self.rng(0))

    @cached_property
    def fresh(self) -> agreement.Answered:
        return agreement.fresh(self.run.task, self.stepper, self.trained, self.rng(1))

    @cached_property
    def walks(self) -> search.Walks:
        return search.walk(self.stepper, self.options.walks, self.longest, self.rng(2))

    def some_walks(self, count: int, machine: Moore | None) -> search.Walks:
        """The search's walks if it came to them, and otherwise only as many as are asked for."""
        if "walks" not in vars(self):
            return search.walk(self.stepper, count, self.longest, self.rng(2))
        return search.Walks(
            self.walks.moves[:count], self.walks.endings[:count], self.walks.answers[:count]
        )

    def departures_on_walks(self, machine: Moore) -> Iterator[Moves]:
        return search.departures(self.stepper, machine, self.walks)

    def examine(self, method: str) -> Outcome:
        started, evidence, options = time.process_time(), self.evidence, self.options
        if method == "kmeans" and not self.stepper.stepping.has_vectors:
            reason = "k-means needs the model's whole state, which `step=` (--step) would supply"
            return Outcome(method, "inconclusive", [], reason=reason)
        candidates: list[Candidate] = []
        self.stepper.deadline = time.process_time() + options.budget
        try:
            for source, machine in METHODS[method](evidence, options.max_states, options.seed):
                if all(machine != known.machine for known in candidates):
                    candidates.append(judged(source, machine, evidence))
        except OutOfBudget:
            reason = f"extraction used up its budget of {options.budget:g} s"
            outcome = Outcome(method, "inconclusive", candidates, reason=reason)
            return replace(outcome, extraction_seconds=time.process_time() - started)
        except PastContext:
            if choose(candidates) is None:
                reason = "extraction needs longer inputs than the model's context holds"
                return Outcome(method, "inconclusive", candidates, reason=reason)
        finally:
            self.stepper.deadline = np.inf
        extracted = time.process_time()
        outcome = self._judge(method, candidates)
        seconds = extracted - started, time.process_time() - extracted
        return replace(outcome, extraction_seconds=seconds[0], search_seconds=seconds[1])

    def _judge(self, method: str, candidates: list[Candidate]) -> Outcome:
        if (chosen := choose(candidates)) is None:
            if poor := self._too_poor():
                return Outcome(method, "inconclusive", candidates, reason=poor)
            reason = f"no machine of up to {self.options.max_states} states gives its answers"
            return Outcome(method, "not-found", candidates, reason=reason)
        if (witness := self._witness(chosen.machine)) is None:
            return Outcome(method, "holds", candidates, chosen)
        for other in sorted(candidates, key=lambda each: len(each.machine)):
            if other is not chosen and not other.misfits and self._witness(other.machine) is None:
                return Outcome(method, "holds", candidates, other)
        if reason := self._needs_more_memory(chosen.machine):
            return Outcome(method, "not-found", candidates, reason=reason)
        witness = search.shortened(self.stepper, chosen.machine, witness)
        return Outcome(method, "drifts", candidates, chosen, witness)

    def _witness(self, machine: Moore) -> Moves | None:
        def suspects() -> Iterator[Iterator[Moves]]:
            yield self.evidence.departures(machine)
            yield search.beam_search(self.stepper, machine, self.longest)
            yield self.fresh.departures(machine)
            yield search.pumped(self.stepper, machine, self.longest, self.rng(4))
            yield self.departures_on_walks(machine)

        tried = (moves for source in suspects() for moves in islice(source, MOST_TO_CONFIRM))
        return next((m for m in tried if search.confirmed(self.stepper, machine, m)), None)

    def _too_poor(self) -> str:
        train = self.run.splits["train"]
        chosen = [train[index] for index in self.rng(3).permutation(len(train))[:1000]]
        targets = pd.Series([example.target for example in chosen])
        outputs = pd.Series(self.run.network.outputs([example.input for example in chosen]))
        accuracy, constant = (targets == outputs).mean(), targets.value_counts(normalize=True).max()
        # Where all have one answer, as a language model's strings do, no network can beat it.
        if accuracy >= ((1 + constant) / 2 if constant < 1 else COMPETENT):
            return ""
        return (
            f"no small machine fits, and the network is too poor to say more, being right on "
            f"{accuracy:.0%} of its training inputs where a constant answer gets {constant:.0%}"
        )

    def _needs_more_memory(self, machine: Moore) -> str:
        """A counter also fits a small machine, but then the witness is the machine's error."""
        truth = self.run.task.machine
        if truth is not None and machine.difference(truth) is None:
            return ""
        answers = self.fresh.frame(machine).dropna()
        if answers.empty:
            return self._keeps_growing()
        right = answers["network"] == answers["task"]
        disputed = right[answers["network"] != answers["machine"]]
        competent = right[answers["length"] <= self.trained].mean() >= COMPETENT
        if (
            not competent
            or len(disputed) < FEWEST_DISAGREEMENTS
            or disputed.mean() <= COUNTER_SHARE
        ):
            return ""
        return (
            f"a {len(machine)}-state machine fits the trained lengths, but the network is the one "
            f"that is right on {disputed.sum()} of their {len(disputed)} disagreements, so it "
            "seems to use more memory than that machine has"
        )

    def _keeps_growing(self) -> str:
        deepest = affordable_depth(self.stepper)
        depths = (
            [deepest - 4, deepest - 2, deepest] if deepest > 4 else range(deepest - 2, deepest + 1)
        )
        try:
            machines = [Merger(self.stepper, n).extract(0, self.options.max_states) for n in depths]
        except PastContext:
            return ""
        first, second, third = (len(machine) if machine else 0 for machine in machines)
        if not 0 < first < second < third:
            return ""
        return (
            f"its machine grows with the length of the continuations tried ({first}, {second} and "
            f"{third} states), as a counter's would"
        )
