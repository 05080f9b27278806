"""Finite machines that might give the network's answers."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from probe.analysis.fsa.candidates import by_merging
from probe.analysis.fsa.evidence import FsaEvidence
from probe.analysis.fsa.merging import TOLERANCES, Merger, affordable_depth
from probe.analysis.fsa.stepper import Stepper
from probe.analysis.fsa.voting import repaired
from probe.analysis.memory.evidence import AnsweredInputs
from probe.analysis.memory.respondent import Respondent
from probe.automata.moore import Moore
from probe.errors import PastContext

MOST_FINITE_STATES = 64


def merged(
    respondent: Respondent, evidence: AnsweredInputs, rng: np.random.Generator
) -> Iterator[Moore]:
    """Ever larger machines, as `fsa` extracts them, with the respondent's answers."""
    stepper = Stepper(respondent.classifier.network, respondent.grammar)
    seen = FsaEvidence.gather(respondent.classifier, stepper, evidence.inputs, rng)
    for machine in _within_context(seen):
        answers = [output and respondent.label(output) for output in machine.outputs]
        yield Moore(machine.transitions, answers).minimised()


def _within_context(seen: FsaEvidence) -> Iterator[Moore]:
    """If the usual continuations do not fit, then with each shorter length that does."""
    with suppress(PastContext):
        yield from (machine for _, machine in by_merging(seen, MOST_FINITE_STATES, 0))
        return
    for depth in range(1, affordable_depth(seen.stepper)):
        with suppress(PastContext):
            merger = Merger(seen.stepper, depth)
            machines: list[Moore] = []
            for tolerance in TOLERANCES:
                machine = merger.extract(tolerance, MOST_FINITE_STATES)
                if machine is not None and machine not in machines:
                    machines.append(machine)
                    yield repaired(machine, seen)
