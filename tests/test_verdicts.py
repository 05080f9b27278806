"""A slice of `benchmarks/verdicts.py`."""

import importlib

import numpy as np
import pytest
from verdicts import ANALYSES

TRIALS = {
    "fsa": [0, 2, 4, 7, 8],
    "dynamics": [0, 1, 2, 4, 7],
    "memory": [0, 1, 5, 6, 9],
    "geometry": [0, 1, 2, 3, 5, 6, 7],
    "failure": [0, 2, 3, 4, 5, 8],
}
"""Where a trial takes seconds, one for each truth that is drawn early, and none for a repeat."""
OTHERWISE = range(8)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_no_false_claim_on_generated_networks(analysis):
    trial = importlib.import_module(f"known.{analysis}").trial
    numbers = TRIALS.get(analysis, OTHERWISE)
    trials = [trial(np.random.default_rng([0, number])) for number in numbers]
    assert [each for each in trials if each.judgement == "false"] == []
    assert len({each.verdict for each in trials if each.judgement == "right"}) > 1
