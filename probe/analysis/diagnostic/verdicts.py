"""From a reader's credits and its rivals' to what may be said of a variable."""

from typing import Literal

import numpy as np
from scipy.special import stdtrit

from probe.analysis.diagnostic.baselines import Baselines
from probe.analysis.diagnostic.scoring import HIGH, score

Verdict = Literal[
    "decodable", "as-untrained", "as-surface", "partly-decodable", "not-decodable", "cannot-tell"
]
Comparison = Literal["ahead", "not ahead", "unsure"]
CLEAR_GAIN = 0.1
GAIN_RULED_OUT = 0.2
"""Gains are shares of the room between chance and a perfect score."""
SURE_OF_A_GAIN = 0.999
SURE_OF_NONE = 0.975


def is_high(reached: float, chance: float) -> bool:
    return reached >= max(HIGH, (1 + chance) / 2)


def verdict_on(
    own: np.ndarray, baselines: Baselines, untrained: np.ndarray | None, groups: np.ndarray
) -> Verdict:
    def against(rival: np.ndarray) -> Comparison:
        return standing(own, rival, baselines.constant, groups)

    surface = against(max(baselines.constant, baselines.surface, key=score))
    # A reader can guess at a word or position that no table has met, and know nothing more.
    if surface == "ahead" and any(against(each) != "ahead" for each in baselines.where_met):
        surface = "unsure"

    if not is_high(score(own), score(baselines.constant)):
        if surface == "unsure":
            return "cannot-tell"
        return "partly-decodable" if surface == "ahead" else "not-decodable"
    if against(baselines.constant) != "ahead":
        return "cannot-tell"
    if surface == "not ahead":
        return "as-surface"
    twin = "ahead" if untrained is None else against(max(baselines.constant, untrained, key=score))
    if twin == "not ahead":
        return "as-untrained"
    return "decodable" if surface == twin == "ahead" else "cannot-tell"


def standing(
    own: np.ndarray, rival: np.ndarray, constant: np.ndarray, groups: np.ndarray
) -> Comparison:
    """A paired comparison whose unit is the input, as the tokens of one are not independent."""
    both = ~np.isnan(own - rival)
    inputs = np.unique(groups[both], return_inverse=True)[1]
    telling = len(set(inputs[constant[both] < 1]))  # the inputs on which there is room to gain
    if telling < 2:
        return "unsure"
    chance = constant[both].mean()
    gains = (own - rival)[both] / (1 - chance)
    gain, count = gains.mean(), inputs.max() + 1
    deviations = np.bincount(inputs, gains - gain)
    error = np.sqrt(np.square(deviations).sum() * count / (count - 1)) / len(gains)

    def margin(confidence: float) -> float:
        # By the rule of three, a few inputs that all agree do not make a gain certain.
        return max(stdtrit(count - 1, confidence) * error, 3 / telling)

    if gain >= CLEAR_GAIN and gain > margin(SURE_OF_A_GAIN):
        return "ahead"
    # Falling below chance comes of the split, and is no further evidence of absence.
    gain = max(gain, (chance - rival[both].mean()) / (1 - chance))
    return "not ahead" if gain + margin(SURE_OF_NONE) < GAIN_RULED_OUT else "unsure"
