"""Machines that might describe the network, and the choice among them.

The task's true machine plays no part in any of this.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from probe.analysis.fsa.clustering import clustered
from probe.analysis.fsa.evidence import FsaEvidence
from probe.analysis.fsa.merging import TOLERANCES, Merger, affordable_depth
from probe.analysis.fsa.voting import repaired
from probe.automata.moore import Moore, Moves

FITS = 0.95
SLACK = 0.02
INPUTS_PER_STATE = 15
"""How many more distinct inputs a machine must get right for each further state that it has."""
REFINEMENTS = 3


@dataclass(frozen=True)
class Candidate:
    source: str
    machine: Moore
    fidelity: float
    misfits: int

    @property
    def states(self) -> int:
        return len(self.machine)


def by_merging(evidence: FsaEvidence, limit: int, seed: int) -> Iterator[tuple[str, Moore]]:
    stepper, depth = evidence.stepper, affordable_depth(evidence.stepper)
    extra: list[Moves] = []
    for _ in range(1 + REFINEMENTS):
        merger, previous = Merger(stepper, depth, extra), Moore([], [])
        for tolerance in TOLERANCES[-1:] if extra else TOLERANCES:
            if (machine := merger.extract(tolerance, limit)) is None:
                return
            if machine != previous:
                source = f"tolerance {tolerance:g}{', longer continuations' if extra else ''}"
                yield source, repaired(machine, evidence)
                previous = machine
        # Even exact merging can join states that only a longer continuation tells apart.
        if not (misfits := list(islice(evidence.departures(previous), 3))):
            return
        extra += [moves[start:] for moves in misfits for start in range(len(moves))]


def by_kv(evidence: FsaEvidence, limit: int, seed: int) -> Iterator[tuple[str, Moore]]:
    from probe.analysis.fsa.kv import learned

    return learned(evidence.stepper, limit, seed)


METHODS: dict[str, Callable[[FsaEvidence, int, int], Iterator[tuple[str, Moore]]]] = {
    "merge": by_merging,
    "kmeans": clustered,
    "kv": by_kv,
}


def judged(source: str, machine: Moore, evidence: FsaEvidence) -> Candidate:
    misfits = evidence.misfits(machine)
    return Candidate(source, machine, 1 - float(misfits @ evidence.weights), int(misfits.sum()))


def choose(candidates: Sequence[Candidate]) -> Candidate | None:
    """The smallest that is near the best, unless a larger one earns its further states."""
    least = max(FITS, max((each.fidelity for each in candidates), default=0) - SLACK)
    near = [each for each in candidates if each.fidelity >= least]
    return min(near, key=lambda c: c.misfits + INPUTS_PER_STATE * len(c.machine), default=None)
