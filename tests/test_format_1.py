"""Runs stored in format 1. Every later release must open them; never make them anew."""

from pathlib import Path

import h5py
import numpy as np
import pytest

import probe
from probe.models.interface import count_right
from probe.recording.capture import capture
from probe.tasks.base import Example

STORED = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("name", ["possessive", "reflexive", "automaton", "data"])
def test_a_stored_run_opens_whole(name, caplog):
    run = probe.load(STORED / name)
    counts = {
        name: [count_right(run.network, split), len(split)] for name, split in run.splits.items()
    }
    assert counts == run.manifest.counts and len(run.history) == run.manifest.training["epochs"]
    assert all(run.task.answer(e.input) in (e.target, ()) for e in run.splits["train"])
    with h5py.File(run.path / "states.h5") as states:
        start, end = states["encoder/offsets"][:2]
        tokens = tuple(states["encoder/tokens"].asstr()[start : end - len(run.network.closing)])
        stored = states["encoder/layer0/hidden"][start:end]
    np.testing.assert_array_equal(run.trace(" ".join(tokens))["hidden"], stored)
    np.testing.assert_allclose(capture(run.network, [Example(tokens)])["hidden"], stored, atol=1e-5)
    assert not caplog.text


def test_a_stored_epoch_opens_and_is_analysed():
    run = probe.load(STORED / "possessive", epoch=2)
    assert probe.analyze("fsa", run, max_length=8).runs[0]["status"] == "ok"
