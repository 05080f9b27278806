"""From a run to a checked certificate."""

from dataclasses import dataclass

from probe.automata.moore import Moore
from probe.errors import NotApplicable
from probe.proofs.certificate import CHECKING_BUDGET, Certificate, Region
from probe.proofs.prover.search import search
from probe.proofs.verification import Unchecked, verification
from probe.proofs.weights import Weights
from probe.runs.run import Run

CHECKING_FOR_EACH_UNIT = 2.5
"""A larger search may find more regions, so the checker's budget grows with the prover's."""


@dataclass(frozen=True)
class Proof:
    certificate: Certificate | None = None
    """Only one that the checker has accepted."""
    reason: str | None = None
    """Why there is none."""


def prove(run: Run, machine: Moore, budget: float) -> Proof:
    """`budget` is work, in units of about a second."""
    try:
        found = search(Weights.of(run.network), machine, budget)
    except NotApplicable as obstacle:
        return Proof(reason=str(obstacle))
    certificate = certificate_for(run, machine, found.regions, found.depth)
    checking_budget = max(CHECKING_BUDGET, CHECKING_FOR_EACH_UNIT * budget)
    try:
        checked = verification(certificate, run, checking_budget)
    except Unchecked:
        return Proof(reason="the budget ran out in the checker, which --proof-budget raises")
    if not checked:
        return Proof(reason=f"the checker rejected the certificate, since {checked.reason}")
    return Proof(certificate)


def certificate_for(run: Run, machine: Moore, regions: list[Region], depth: int) -> Certificate:
    return Certificate(
        run=str(run.path),
        epoch=run.epoch,
        network_sha256=Weights.of(run.network).sha256,
        transitions=[dict(row) for row in machine.transitions],
        outputs=list(machine.outputs),
        depth=depth,
        regions=regions,
    )
