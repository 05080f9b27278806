"""From candidates to a verdict on the network and the machine."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from probe.analysis.fsa import more_memory
from probe.analysis.fsa.candidates import FITS, METHODS, Candidate, choose, judged
from probe.analysis.fsa.mending import mended
from probe.analysis.fsa.more_memory import COMPETENT
from probe.analysis.fsa.search.whole import Stream, WitnessSearch
from probe.analysis.fsa.search.witnesses import shortened
from probe.analysis.fsa.stepper import OutOfBudget
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves
from probe.errors import PastContext
from probe.results.rounding import percent

MENDING = "mending"
MOST_SEARCHES = 8
"""While mending, beyond the inputs in hand."""
EXAMPLES_TO_JUDGE_BY = 1000
ROOM_TO_FAIL = 3
"""The search must go this many times as deep as a mended machine, or a counter would pass."""
OUTDONE = 0.9
"""A machine is at fault if the network is right on this share of their disagreements."""

Verdict = Literal["holds", "drifts", "not-found", "inconclusive"]


@dataclass(frozen=True)
class Examination:
    method: str
    verdict: Verdict
    candidates: list[Candidate] = field(repr=False)
    chosen: Candidate | None = None
    witness: Moves | None = None
    took_suggestion: bool = False
    """Whether an input that the task's machine suggested went into mending this one."""
    reason: str = ""
    """Why there is no machine."""
    extraction_seconds: float = 0.0
    search_seconds: float = 0.0

    @property
    def machine(self) -> Moore | None:
        return self.chosen.machine if self.chosen else None


class Examiner:
    """Extracts machines by any method, and judges them all by one search."""

    def __init__(self, search: WitnessSearch) -> None:
        self.search, self.stepper = search, search.stepper
        self.run, self.options = search.run, search.options

    def examine(self, method: str) -> Examination:
        started = time.process_time()
        evidence, options = self.search.evidence, self.options
        if method == "kmeans" and not self.stepper.stepping.has_vectors:
            reason = "k-means needs the model's whole state, which `step=` (--step) would supply"
            return Examination(method, "inconclusive", [], reason=reason)
        doing("extracting machines")
        candidates: list[Candidate] = []
        self.stepper.deadline = time.process_time() + options.budget
        try:
            for source, machine in METHODS[method](evidence, options.max_states, options.seed):
                if all(machine != known.machine for known in candidates):
                    candidates.append(judged(source, machine, evidence))
        except OutOfBudget:
            reason = f"extraction used up its budget of {options.budget:g} s"
            outcome = Examination(method, "inconclusive", candidates, reason=reason)
            return replace(outcome, extraction_seconds=time.process_time() - started)
        except PastContext:
            if choose(candidates) is None:
                reason = "extraction needs longer inputs than the model's context holds"
                return Examination(method, "inconclusive", candidates, reason=reason)
        finally:
            self.stepper.deadline = np.inf
        extracted = time.process_time()
        outcome = self._judge(method, candidates)
        return replace(
            outcome,
            extraction_seconds=extracted - started,
            search_seconds=time.process_time() - extracted,
        )

    def _judge(self, method: str, extracted: list[Candidate]) -> Examination:
        chosen = choose(extracted)
        # Where the machine is the task's, any error is the network's and there is nothing to mend.
        if chosen and (
            self._is_the_tasks(chosen.machine) or not self.search.witness(chosen.machine)
        ):
            return self._verdict(method, extracted, chosen)
        candidates, survivor = self._with_mended(extracted)
        if survivor:
            return self._verdict(method, candidates, survivor)
        if (chosen := choose(candidates)) is None:
            return self._without_machine(method, candidates)
        larger = [c for c in candidates if c.fidelity >= FITS and c.states > chosen.states]
        in_turn = [chosen, *sorted(larger, key=lambda each: each.states)]
        sound = next((c for c in in_turn if not self._is_outdone(c.machine)), chosen)
        if self._is_the_tasks(sound.machine):
            return self._verdict(method, candidates, sound)
        if reason := more_memory.reason(self.search, chosen.machine):
            return Examination(method, "not-found", candidates, reason=reason)
        return self._verdict(method, candidates, sound)

    def _verdict(self, method: str, candidates: list[Candidate], chosen: Candidate) -> Examination:
        suggested = chosen.source == MENDING and bool(self.search.suggested)
        if (witness := self.search.witness(chosen.machine)) is None:
            return Examination(method, "holds", candidates, chosen, took_suggestion=suggested)
        witness = shortened(self.stepper, chosen.machine, witness)
        return Examination(method, "drifts", candidates, chosen, witness, took_suggestion=suggested)

    def _without_machine(self, method: str, candidates: list[Candidate]) -> Examination:
        if poor := self._too_poor():
            return Examination(method, "inconclusive", candidates, reason=poor)
        limit = self.options.max_states
        reason = f"none that was extracted, of up to {limit} states, gives the network's answers"
        return Examination(method, "not-found", candidates, reason=reason)

    def _with_mended(self, extracted: list[Candidate]) -> tuple[list[Candidate], Candidate | None]:
        """With those on the way to the network's exact machine, and that one if it is small."""
        search, candidates = self.search, list(extracted)
        allowed_searches = search.deep_searches + MOST_SEARCHES
        with suppress(PastContext):
            for machine in mended(self.stepper, search.witness, self.options.max_states):
                is_too_deep = ROOM_TO_FAIL * machine.depth > search.longest
                if is_too_deep and not self._is_the_tasks(machine):
                    break
                known = next((each for each in candidates if each.machine == machine), None)
                if known is None:
                    known = judged(MENDING, machine, search.evidence)
                    candidates.append(known)
                if search.deep_searches >= allowed_searches:
                    break
                if search.witness(machine) is None:
                    return candidates, known
                if self._is_the_tasks(machine):
                    break
        flawless = sorted((c for c in extracted if not c.misfits), key=lambda each: each.states)
        return candidates, next((c for c in flawless if not search.witness(c.machine)), None)

    def _is_the_tasks(self, machine: Moore) -> bool:
        truth = self.run.task.machine
        return truth is not None and machine.difference(truth) is None

    def _is_outdone(self, machine: Moore) -> bool:
        """Whether, where the two disagree and the task is known, the network is the right one."""
        search = self.search
        answers = pd.concat([each.frame(machine) for each in (search.own, search.fresh)]).dropna()
        disputed = answers[answers["network"] != answers["machine"]]
        if not disputed.empty:
            return bool((disputed["network"] == disputed["task"]).mean() >= OUTDONE)
        witness = search.witness(machine)
        return bool(witness and search.task_answer(witness) not in (None, machine.answer(witness)))

    def _too_poor(self) -> str:
        train = self.run.splits["train"]
        order = self.search.rng(Stream.TRAINING_SAMPLE).permutation(len(train))
        chosen = [train[index] for index in order[:EXAMPLES_TO_JUDGE_BY]]
        targets = pd.Series([example.target for example in chosen])
        outputs = pd.Series(self.run.network.outputs([example.input for example in chosen]))
        accuracy = (targets == outputs).mean()
        constant = targets.value_counts(normalize=True).max()
        # Where all have one answer, as a language model's strings do, no network can beat it.
        if accuracy >= ((1 + constant) / 2 if constant < 1 else COMPETENT):
            return ""
        return (
            f"no small machine fits, and the network is too poor to say more, being right on "
            f"{percent(accuracy)} of its training inputs where a constant answer gets "
            f"{percent(constant)}"
        )
