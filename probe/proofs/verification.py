"""What a certificate shows about a run, in words that claim no more."""

from dataclasses import dataclass, replace
from pathlib import Path

from probe.automata.moore import Moore, Moves
from probe.errors import NotApplicable, ProbeError
from probe.proofs.certificate import CHECKING_BUDGET, Certificate
from probe.proofs.checker.check import Rejected, check
from probe.proofs.checker.work import TooMuchWork
from probe.proofs.weights import Weights
from probe.runs.manifest import IMPORTED
from probe.runs.run import Run

NO_TRUE_MACHINE = (
    "The task has no machine to compare with, so this does not show that the network is right."
)
OTHER_INPUTS = (
    "It agrees with the task's machine wherever both answer, but that one does not answer just "
    "the grammar's inputs, so this does not show that the network is always right."
)
WEIGHTS_ALONE = (
    "As probe did not train this network, the proof is of its weights in a stock cell, and not of "
    "any code that they came with."
)


@dataclass(frozen=True, kw_only=True)
class Verification:
    """What `probe.verify` found. It is true only if the certificate was accepted.

    Attributes:
        proved: Whether the network follows the certificate's machine at every length.
        reason: Why the certificate was rejected, if it was.
        states: The size of the machine that was proved.
        matches_task: Whether that machine is the task's; None if the task has none.
        wrong_on: A shortest input that the two answer differently, so that the network is wrong.
        epoch: Whose weights were checked; None for the run's final ones.
        imported: Whether the weights came from elsewhere. No code that they came with is checked.
    """

    run: Path
    proved: bool
    reason: str | None = None
    states: int | None = None
    matches_task: bool | None = None
    wrong_on: str | None = None
    epoch: int | None = None
    imported: bool = False

    def __bool__(self) -> bool:
        return self.proved

    def __str__(self) -> str:
        name = self.run.name + ("" if self.epoch is None else f" at epoch {self.epoch}")
        if not self.proved:
            return f"Rejected: this certificate proves nothing of {name}: {self.reason}."
        return self._claim(name) + (f" {WEIGHTS_ALONE}" if self.imported else "")

    def _claim(self, name: str) -> str:
        size = "1 state" if self.states == 1 else f"{self.states} states"
        follows = (
            f"{name} follows a machine with {size} on every input of its task's grammar, at "
            "every length"
        )
        if self.wrong_on:
            return f"Proved, but not right: {follows}. Both are wrong on “{self.wrong_on}”."
        if self.matches_task:
            return f"Proved: {follows}. The machine is the task's, so the network is always right."
        limit = NO_TRUE_MACHINE if self.matches_task is None else OTHER_INPUTS
        return f"Proved: {follows}. {limit}"


class Unchecked(ProbeError):
    """The certificate needs more work than was allowed."""


def verification(
    certificate: Certificate, run: Run, budget: float = CHECKING_BUDGET
) -> Verification:
    """The weights, the grammar and the true machine come from the run alone."""
    if not (isinstance(budget, int | float) and budget > 0):
        raise ProbeError(f"The budget must be a number above 0, not {budget!r:.60}.")
    unproved = Verification(run=run.path, epoch=run.epoch, imported=is_imported(run), proved=False)
    try:
        network = Weights.of(run.network)
        if run.task.grammar is None:
            raise Rejected("the run's task has no grammar")
        check(certificate, network, run.task.grammar, budget)
    except (Rejected, NotApplicable) as objection:
        return replace(unproved, reason=str(objection))
    except TooMuchWork:
        raise Unchecked(
            "The certificate is neither accepted nor rejected: checking it needs more than "
            f"{budget:g} units of work, each about a second of CPU. Allow more with `budget=` "
            "(--budget)."
        ) from None
    machine, truth = certificate.machine, run.task.machine
    error = first_error(machine, truth)
    return replace(
        unproved,
        proved=True,
        states=len(machine),
        matches_task=None if truth is None else machine.difference(truth) is None,
        wrong_on=" ".join(error) if error else None,
    )


def is_imported(run: Run) -> bool:
    return run.manifest.recipe["name"] == IMPORTED


def first_error(machine: Moore, truth: Moore | None) -> Moves | None:
    """A shortest input that both answer, and differently. Where one is silent, nothing is known."""
    if truth is None:
        return None
    return _within(machine, truth).difference(_within(truth, machine))


def _within(machine: Moore, other: Moore) -> Moore:
    """With answers only to the inputs that `other` answers too."""

    def successors(pair: tuple[int, int]) -> dict[str, tuple[int, int]]:
        mine, theirs = machine.transitions[pair[0]], other.transitions[pair[1]]
        return {move: (target, theirs[move]) for move, target in mine.items() if move in theirs}

    def answer(pair: tuple[int, int]) -> str | None:
        return None if other.outputs[pair[1]] is None else machine.outputs[pair[0]]

    return Moore.explore((0, 0), successors, answer)
