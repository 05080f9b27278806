"""Two claims about where states lie, each tested in the full space and beside its controls."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import null_space
from scipy.spatial.distance import cdist

from probe.runs.run import Run
from probe.tasks.base import Example, Tokens
from probe.tasks.offers import Analogy

Encode = Callable[[Sequence[Tokens]], np.ndarray]
"""The state that each input ends in."""

Nearness = dict[str, dict[str, float]]
"""For each kind of state: `nearest`, `chance` and `distance_ratio`."""


def coreference(run: Run, examples: Sequence[Example], encoders: dict[str, Encode]) -> Nearness:
    """Does "Ann's child" reach a state like that of the name that it refers to?"""
    names = list(run.network.vocabulary.outputs)
    phrases = [example for example in examples if len(example.input) > 1 and example.target]
    if not phrases or run.network.output != "label":
        return {}
    referents = np.array([names.index(example.target[0]) for example in phrases])
    inputs = [(name,) for name in names] + [example.input for example in phrases]
    states = {which: encode(inputs) for which, encode in encoders.items()}
    # The read-out alone pulls states with one answer together, so look without its directions.
    readout = run.network.readout_directions()
    fits = readout is not None and readout.shape[1] == states["trained"].shape[1]
    if fits and (rest := null_space(readout)).size:
        states["without the read-out"] = states["trained"] @ rest
    return {
        which: _nearness(cdist(points[len(names) :], points[: len(names)]), referents)
        for which, points in states.items()
    }


def analogy(offered: Analogy, encoders: dict[str, Encode]) -> Nearness:
    withheld, scores = np.array(offered.withheld), {}
    for which, encode in encoders.items():
        frames = zip(offered.targets, offered.bases, strict=True)
        distances = np.array([_analogy_distances(encode, *frame, withheld) for frame in frames])
        names = {"withheld names" if which == "trained" else which: withheld}
        if which == "trained" and (~withheld).sum() > 1:  # each needs another to predict it
            names["trained names"] = ~withheld
        for label, rows in names.items():
            if rows.any():
                own = np.tile(np.flatnonzero(rows), len(distances))
                scores[label] = _nearness(distances[:, rows].reshape(-1, len(withheld)), own)
    return scores


def _analogy_distances(
    encode: Encode,
    targets: Sequence[Tokens],
    bases: Sequence[Sequence[Tokens]],
    withheld: np.ndarray,
) -> np.ndarray:
    """From each name's predicted target to each name's real one. No name predicts itself."""
    real = encode(targets)
    plain = encode([tokens for own in bases for tokens in own])
    plain = plain.reshape(len(targets), -1, real.shape[1]).mean(axis=1)
    teachers = ~withheld & ~np.eye(len(targets), dtype=bool)
    offsets = teachers @ (real - plain) / teachers.sum(axis=1, keepdims=True).clip(1)
    return cdist(plain + offsets, real)


def _nearness(distances: np.ndarray, own: np.ndarray) -> dict[str, float]:
    """How often a row's own column is the nearest, and its distance over that to the others."""
    is_own = np.arange(distances.shape[1]) == own[:, None]
    nearest = distances <= distances.min(axis=1, keepdims=True) * (1 + 1e-6)
    others = distances[~is_own].mean()
    return {
        "nearest": float((nearest[is_own] / nearest.sum(axis=1)).mean()),  # ties share the credit
        "chance": 1 / distances.shape[1],
        "distance_ratio": float(distances[is_own].mean() / others) if others else np.nan,
    }
