"""Runs stored in format 2. Every later release must open them; never make them anew."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import probe
from probe.models.interface import count_right
from probe.models.surprisal import mean_surprisal
from probe.recording.capture import capture
from probe.tasks.base import Example

STORED = Path(__file__).with_name("format-2")
NAMES = ["classifier", "language-model", "encoder-decoder", "own-cell", "own-family"]


def assert_has_its_stored_scores(run):
    if run.network.output == "next-token":
        bits = mean_surprisal(run.network, [example.input for example in run.splits["train"]])
        assert bits == pytest.approx(run.manifest.scores["train_surprisal"], abs=1e-4)
    else:
        counts = {k: [count_right(run.network, s), len(s)] for k, s in run.splits.items() if s}
        assert counts == run.manifest.counts


def assert_has_its_stored_states(run):
    site = run.network.sites.top()[0].name
    with h5py.File(run.path / "states.h5") as states:
        start, end = states["encoder/offsets"][:2]
        tokens = tuple(states["encoder/tokens"].asstr()[start:end])
        stored = states[site][start:end]
    np.testing.assert_allclose(capture(run.network, [Example(tokens)])[site], stored, atol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_run_opens_whole_once_it_is_given_its_code(name, caplog):
    assert json.loads((STORED / name / "run.json").read_text())["format_version"] == 2
    with pytest.raises(probe.ProbeError, match="code"):
        probe.load(STORED / name).network  # noqa: B018
    run = probe.load(STORED / name, code=STORED / "stored_code.py")
    assert_has_its_stored_scores(run)
    assert_has_its_stored_states(run)
    assert not caplog.text


@pytest.mark.parametrize("name", ["transformer", "transformer-writer", "stack", "next-token"])
def test_a_stored_run_of_a_built_in_family_opens_whole_without_code(name, caplog):
    run = probe.load(STORED / name)
    assert_has_its_stored_scores(run)
    assert all(run.task.answer(each.input) for each in run.splits["train"])
    if run.states_path.exists():
        assert_has_its_stored_states(run)
    assert not caplog.text
