"""What `fsa` found in one run, as its JSON has it."""

from dataclasses import asdict
from typing import Any

from probe.analysis.fsa.measure import DECAYED, Fsa
from probe.analysis.fsa.next_token.views import allowed_next
from probe.analysis.fsa.verdict import MENDING, Examination
from probe.automata.dot_writer import exchange_dot
from probe.automata.moore import Moore, Moves
from probe.results.machine import Machine
from probe.results.parts import Attachment


def summary(found: Fsa) -> dict[str, Any]:
    outcome, machine = found.outcome, found.machine
    certificate = found.proof.certificate if found.proof else None
    figures: dict[str, Any] = {
        "verdict": outcome.verdict,
        "reason": outcome.reason or None,
        "proved": found.proved,
        "certificate": certificate and Attachment("certificate.json", certificate.text()),
        "not_proved_because": found.proof and found.proof.reason,
        "bounds": found.bounds,
        "trivial": found.trivial,
        "suffix_length": found.suffix_length if found.trivial == "suffix" else None,
        "witness": _witness(found),
        "both_wrong_on": _input(found.wrong_on) if found.wrong_on else None,
        "states": machine and len(machine),
        "dot": machine and _attached(machine, outcome.verdict),
        "matches_task": found.matches_task,
        "solves_task": found.solves_task if found.truth else None,
        "fidelity": outcome.chosen and outcome.chosen.fidelity,
        "next_length_agreement": found.next_length_agreement if machine else None,
        "next_length_agreement_by_answer": found.further and found.further.with_machine,
        "mended": outcome.chosen and outcome.chosen.source == MENDING,
        "decay_length": found.decay_length,
        "decay_level": DECAYED,
        "separation": {name: cloud.nearest_mean for name, cloud in found.clouds.items()},
        "methods": {each.method: _of_method(found, each) for each in found.outcomes},
    }
    if found.allowing:
        figures["threshold"] = asdict(found.allowing.threshold)
        figures["allowed_next"] = machine and allowed_next(machine)
    return figures


def _witness(found: Fsa) -> dict[str, Any] | None:
    if not found.outcome.witness:
        return None
    last = found.witness_steps[-1]
    return _input(found.outcome.witness) | {
        "network": last["network"],
        "automaton": last["automaton"],
        "task": found.witness_target,
    }


def _input(moves: Moves) -> dict[str, Any]:
    return {"input": " ".join(moves), "length": len(moves)}


def _of_method(found: Fsa, outcome: Examination) -> dict[str, Any]:
    return {
        "verdict": outcome.verdict,
        "states": outcome.chosen and outcome.chosen.states,
        "fidelity": outcome.chosen and outcome.chosen.fidelity,
        "matches_task": found.matches(outcome),
        "seconds": round(outcome.extraction_seconds + outcome.search_seconds, 3),
    }


def _attached(machine: Moore, verdict: str) -> Attachment:
    return Attachment("machine.dot", exchange_dot(machine), Machine(machine, verdict))
