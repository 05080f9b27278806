"""Everything that `fsa` finds out about one run."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from probe.analysis.fsa import agreement
from probe.analysis.fsa.clouds import Cloud, state_clouds
from probe.analysis.fsa.next_token.acceptor import as_acceptor
from probe.analysis.fsa.next_token.search import LanguageSearch
from probe.analysis.fsa.next_token.threshold import Expected, Threshold, expected_in, threshold_for
from probe.analysis.fsa.options import FsaOptions
from probe.analysis.fsa.search import covering
from probe.analysis.fsa.search.whole import Stream, WitnessSearch
from probe.analysis.fsa.stepper import Stepper
from probe.analysis.fsa.verdict import Examination, Examiner
from probe.analysis.tools.classifying import as_classifier
from probe.analysis.tools.progress import doing
from probe.automata.moore import Moore, Moves
from probe.proofs.proving import Proof, prove
from probe.proofs.verification import first_error, is_imported
from probe.runs.run import Run
from probe.tasks.grammar import spell

CURVE_WALKS = 100
DECAYED = 0.9
LONGEST_TRIVIAL_SUFFIX = 5


@dataclass(frozen=True)
class Allowing:
    """How a language model was taken for an acceptor."""

    threshold: Threshold
    expected: Expected
    judges_first_word: bool
    knows_end: bool

    @property
    def allows_other_words(self) -> bool:
        """Unless its end token was named, the other token may be that."""
        return self.knows_end and self.threshold.likeliest_other is not None


@dataclass(frozen=True)
class Fsa:
    seed: int
    """The run's."""
    outcomes: list[Examination]
    truth: Moore | None
    trained: int
    bounds: dict[str, Any]
    agreement: pd.DataFrame
    further: agreement.Further | None
    shared_error: Moves | None
    """Where it holds, an input on which network and machine both differ from the task."""
    witness_steps: list[dict[str, Any]]
    witness_target: str | None
    """The task's answer to the witness, if it is known."""
    clouds: dict[str, Cloud]
    example: str
    constant_fidelity: float
    allowing: Allowing | None = None
    proof: Proof | None = None
    """None if none was tried."""
    imported: bool = False

    @property
    def outcome(self) -> Examination:
        return self.outcomes[0]

    @property
    def machine(self) -> Moore | None:
        return self.outcome.machine

    @property
    def proved(self) -> bool:
        return self.proof is not None and self.proof.certificate is not None

    def matches(self, outcome: Examination) -> bool | None:
        if outcome.chosen is None or self.truth is None:
            return None
        return outcome.chosen.machine.difference(self.truth) is None

    @property
    def matches_task(self) -> bool | None:
        return self.matches(self.outcome)

    @property
    def wrong_on(self) -> Moves | None:
        """An input on which the network and a machine that it keeps to are both wrong."""
        if self.shared_error or not (self.proved and self.machine):
            return self.shared_error
        return first_error(self.machine, self.truth)

    @cached_property
    def suffix_length(self) -> int | None:
        return self.machine.memory(LONGEST_TRIVIAL_SUFFIX) if self.machine else None

    @property
    def trivial(self) -> str | None:
        if self.machine and len(self.machine.answers) == 1:
            return "constant"
        return "suffix" if self.suffix_length else None

    @property
    def next_length_agreement(self) -> float:
        beyond = self.agreement[self.agreement["length"] > self.trained]
        return float(beyond["network_machine"].iloc[0]) if len(beyond) else np.nan

    @property
    def sees_past_training(self) -> bool:
        """A model's context may leave no room for that."""
        return bool(self.agreement["length"].max() > self.trained)

    @property
    def generalises(self) -> bool:
        """One move past training, is agreement nearer 1 than what guessing would give?"""
        return self.further is None or self.further.is_clear(self.further.with_machine)

    @property
    def solves_task(self) -> bool:
        strays = self.allowing and self.allowing.allows_other_words
        return bool(self.matches_task) and self.generalises and not strays

    @property
    def decay_length(self) -> int | None:
        decayed = self.agreement["length"][self.agreement["network_machine"] < DECAYED]
        return int(decayed.iloc[0]) if len(decayed) else None


def measure(run: Run, options: FsaOptions) -> Fsa:
    if run.network.output != "next-token":
        return _measured(as_classifier(run), options, WitnessSearch)
    expected = expected_in(run, np.random.default_rng(options.seed))
    threshold = threshold_for(expected, options.threshold)
    found = _measured(as_acceptor(run, threshold.probability), options, LanguageSearch)
    allowing = Allowing(
        threshold,
        expected,
        judges_first_word=run.network.first_logits() is not None,
        knows_end=run.network.end_token is not None,
    )
    return replace(found, allowing=allowing)


def _measured(run: Run, options: FsaOptions, kind: type[WitnessSearch]) -> Fsa:
    grammar = run.task.grammar
    assert grammar is not None
    with torch.no_grad():
        search = kind(run, grammar, options)
        outcomes = [Examiner(search).examine(method) for method in options.methods]
        stepper, trained = search.stepper, search.trained
        machine, witness = outcomes[0].machine, outcomes[0].witness
        longer = agreement.long_ones(
            run.task, stepper, search.some_walks(CURVE_WALKS, machine), 2 * trained
        )
        frames = [each.frame(machine) for each in (search.fresh, longer) if each.inputs]
        steps = _steps(stepper, machine, witness) if machine and witness else []
        holds = machine is not None and witness is None
        shared_error = search.known_error() if holds else None
        rng = search.rng(Stream.JUST_PAST)
        further = agreement.just_past(run.task, stepper, machine, trained, rng) if machine else None
    proof = None
    if machine and holds and options.proof_budget:
        doing("trying for a proof")
        proof = prove(run, machine, options.proof_budget)
    return Fsa(
        seed=run.seed,
        outcomes=outcomes,
        truth=run.task.machine,
        trained=trained,
        bounds=_bounds(search),
        agreement=agreement.by_length(pd.concat(frames)),
        further=further,
        shared_error=shared_error,
        witness_steps=steps,
        witness_target=search.task_answer(witness) if witness else None,
        clouds=state_clouds(run, grammar, machine) if machine else {},
        example=(run.splits.get("test") or run.splits["train"])[0].text,
        constant_fidelity=search.evidence.constant_fidelity,
        proof=proof,
        imported=is_imported(run),
    )


def _bounds(search: WitnessSearch) -> dict[str, Any]:
    return {
        "max_states": search.options.max_states,
        "max_length": search.longest,
        "trained_length": search.trained,
        "beam_width": covering.width(search.stepper),
        "loops": search.most_loops,
        "random_inputs": search.options.walks,
        "fresh_inputs": len(search.fresh.inputs),
        "fresh_length": agreement.longest_fresh(search.stepper, search.trained),
    }


def _steps(stepper: Stepper, machine: Moore, witness: Moves) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    walked = stepper.prefixes(stepper.encode([witness]))
    for move, state, (_, states, _) in zip(witness, machine.path(witness), walked, strict=True):
        step: dict[str, Any] = {"move": move, "automaton": machine.outputs[state], "network": None}
        if step["automaton"] is not None:
            chances = stepper.stepping.read(states)[0].softmax(dim=0).cpu().numpy()
            step |= {
                "network": stepper.classes[chances.argmax()],
                "confidence": float(chances.max()),
            }
        steps.append(step)
    steps[-1]["network"] = stepper.model.outputs([spell(witness)])[0][0]
    return steps
