"""Extract a machine by k-means on the states, with each transition decided by majority."""

from collections.abc import Iterator

import numpy as np
import torch

from probe.analysis.fsa.evidence import FsaEvidence
from probe.analysis.fsa.stepper import NONE
from probe.automata.moore import Moore

MOST_INPUTS = 500


def clustered(evidence: FsaEvidence, limit: int, seed: int) -> Iterator[tuple[str, Moore]]:
    """A machine for each k, doubling up to twice the limit; some of them will minimise."""
    from sklearn.cluster import KMeans

    stepper = evidence.stepper
    rows = np.random.default_rng(seed).permutation(len(evidence.moves))[:MOST_INPUTS]
    walked = list(stepper.prefixes(evidence.moves[rows]))
    states = torch.cat([stepper.start(), *(states for _, states, _ in walked)])
    places = np.concatenate([[0], *(places for _, _, places in walked)])
    answers = np.append(NONE, stepper.answers(states[1:], places[1:]))
    sources, moves = np.nonzero(stepper.allowed[places] != NONE)
    points = states.cpu().numpy()
    successors = stepper.advance(states[sources], moves).cpu().numpy()
    distinct = len(np.unique(points.round(3), axis=0))
    doublings = (2**power for power in range(1, (2 * limit).bit_length()))
    for k in sorted({min(size, distinct) for size in doublings}):
        stepper.check_budget()
        clusters = KMeans(k, n_init=1, random_state=seed).fit(points)
        # A state is a cluster at a place in the grammar. The start has no answer, so is its own.
        keys = np.append(NONE, (places * k + clusters.labels_)[1:])
        known, owners = np.unique(keys, return_inverse=True)
        known_places, known_clusters = np.divmod(known, k)
        distances = clusters.transform(successors)[:, known_clusters]
        distances[stepper.allowed[places[sources], moves][:, None] != known_places] = np.inf
        counts = np.zeros((len(known), len(stepper.moves), len(known)))
        np.add.at(counts, (owners[sources], moves, distances.argmin(axis=1)), 1)
        transitions = np.where(counts.any(axis=2), counts.argmax(axis=2), NONE)
        outputs = [np.bincount(answers[owners == n] + 1).argmax() - 1 for n in range(len(known))]
        if len(machine := stepper.machine(transitions, np.array(outputs))) <= limit:
            yield f"k = {k}", machine
