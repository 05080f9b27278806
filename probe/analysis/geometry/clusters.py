"""Whether a variable groups the states, and whether something duller might explain it."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict

import numpy as np

from probe.analysis.tools.points import Separation

SHUFFLES = 99
SOME_GROUPING, CLEAR_CLUSTERS = 0.05, 0.25
BEYOND_A_RIVAL = 0.025
FEWEST_POINTS = 10

Grade = Literal["clear", "loose", "none"]


class Clusters(TypedDict):
    """Of one variable, as the JSON has it."""

    clusters: Grade
    silhouette: float
    untrained: float | None
    shuffled: float
    p: float
    rivals: list[str]


def clustering(
    states: np.ndarray,
    untrained: np.ndarray | None,
    values: np.ndarray,
    rivals: Mapping[str, np.ndarray] | None = None,
    inputs: np.ndarray | None = None,
) -> Clusters | None:
    """None if the variable has too few values, or one class, or a class for every point.

    `rivals` are other variables, and `inputs` numbers the input that each state is from.
    """
    known = values != ""
    if known.sum() < FEWEST_POINTS:
        return None
    labels = np.unique(values[known], return_inverse=True)[1]
    separation = Separation(states[known])
    if np.isnan(silhouette := separation.silhouette(labels)):
        return None

    def scored(labellings: Iterator[np.ndarray]) -> np.ndarray:
        return np.nan_to_num([separation.silhouette(each) for each in labellings])

    shuffled = scored(_shuffles(labels, None if inputs is None else inputs[known]))
    grade: Grade = _grade(silhouette) if (shuffled < silhouette).all() else "none"
    standing = []
    for name, rival in (rivals or {}).items():
        if grade != "none" and not np.array_equal(rival, values):
            like_rival = scored(_shuffles_within(labels, rival[known]))
            if silhouette <= max(like_rival.max(), like_rival.mean() + BEYOND_A_RIVAL):
                standing.append(name)
    return {
        "clusters": grade,
        "silhouette": silhouette,
        "untrained": None if untrained is None else Separation(untrained[known]).silhouette(labels),
        "shuffled": float(shuffled.mean()),
        "p": float((1 + (shuffled >= silhouette).sum()) / (1 + SHUFFLES)),
        "rivals": standing,
    }


def _grade(silhouette: float) -> Grade:
    if silhouette >= CLEAR_CLUSTERS:
        return "clear"
    return "loose" if silhouette >= SOME_GROUPING else "none"


def _shuffles(labels: np.ndarray, inputs: np.ndarray | None) -> Iterator[np.ndarray]:
    """One input's states are alike, so a label that belongs to whole inputs moves among those."""
    units = np.arange(len(labels))
    if inputs is not None:
        _, firsts, numbers = np.unique(inputs, return_index=True, return_inverse=True)
        if np.array_equal(labels[firsts][numbers], labels):
            labels, units = labels[firsts], numbers
    rng = np.random.default_rng(1)
    return (rng.permutation(labels)[units] for _ in range(SHUFFLES))


def _shuffles_within(labels: np.ndarray, rival: np.ndarray) -> Iterator[np.ndarray]:
    """Each keeps all that the rival tells of the labels, and nothing else."""
    groups, rng = np.unique(rival, return_inverse=True)[1], np.random.default_rng(1)
    in_order = np.argsort(groups, kind="stable")
    for _ in range(SHUFFLES):
        shuffled = np.empty_like(labels)
        shuffled[in_order] = labels[np.lexsort([rng.random(len(labels)), groups])]
        yield shuffled
