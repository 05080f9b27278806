"""From a run to a checked certificate."""

from dataclasses import dataclass

from probe.automata.moore import Moore
from probe.errors import NotApplicable
from probe.proofs.certificate import Certificate, Region
from probe.proofs.prover.search import search
from probe.proofs.verification import verification
from probe.proofs.weights import Weights
from probe.runs.run import Run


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
    if not (checked := verification(certificate, run)):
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
