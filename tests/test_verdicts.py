"""A slice of `benchmarks/verdicts.py`."""

import importlib

import numpy as np
import pytest
from verdicts import ANALYSES

TRIALS = 8


@pytest.mark.parametrize("analysis", ANALYSES)
def test_no_false_claim_on_generated_networks(analysis):
    trial = importlib.import_module(f"known.{analysis}").trial
    trials = [trial(np.random.default_rng([0, number])) for number in range(TRIALS)]
    assert [each for each in trials if each.judgement == "false"] == []
    assert len({each.verdict for each in trials if each.judgement == "right"}) > 1
