"""What a certificate shows about a run, in words that claim no more."""

from dataclasses import dataclass
from pathlib import Path

from probe.errors import NotApplicable
from probe.proofs.certificate import Certificate
from probe.proofs.checker.check import Rejected, check
from probe.proofs.weights import Weights
from probe.runs.run import Run


@dataclass(frozen=True, kw_only=True)
class Verification:
    """What `probe.verify` found. It is true only if the certificate was accepted.

    Attributes:
        proved: Whether the network follows the certificate's machine at every length.
        reason: Why the certificate was rejected, if it was.
        states: The size of the machine that was proved.
        matches_task: Whether that machine is the task's; None if the task has none.
        wrong_on: If it is not, a shortest input on which the network is therefore wrong.
    """

    run: Path
    proved: bool
    reason: str | None = None
    states: int | None = None
    matches_task: bool | None = None
    wrong_on: str | None = None

    def __bool__(self) -> bool:
        return self.proved

    def __str__(self) -> str:
        if not self.proved:
            return f"Rejected: this certificate proves nothing of {self.run.name}: {self.reason}."
        follows = f"{self.run.name} follows a machine with {self.states} state"
        follows += "s" if self.states != 1 else ""
        follows += " on every input of its task's grammar, at every length"
        if self.matches_task:
            return f"Proved: {follows}. The machine is the task's, so the network is always right."
        if self.matches_task is None:
            return (
                f"Proved: {follows}. The task has no machine to compare with, so this does not "
                "show that the network is right."
            )
        return f"Proved, but not right: {follows}. Both are wrong on “{self.wrong_on}”."


def verification(certificate: Certificate, run: Run) -> Verification:
    """The weights, the grammar and the true machine come from the run alone."""
    try:
        network = Weights.of(run.network)
        if run.task.grammar is None:
            raise Rejected("the run's task has no grammar")
        check(certificate, network, run.task.grammar)
    except (Rejected, NotApplicable) as objection:
        return Verification(run=run.path, proved=False, reason=str(objection))
    machine, truth = certificate.machine, run.task.machine
    differing = None if truth is None else machine.difference(truth)
    return Verification(
        run=run.path,
        proved=True,
        states=len(machine),
        matches_task=None if truth is None else differing is None,
        wrong_on=" ".join(differing) if differing else None,
    )
