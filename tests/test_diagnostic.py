import hashlib
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import analysed

import probe
from probe import ProbeError
from probe.analysis.tools.linear import LinearReader


def test_the_referent_is_decoded_and_shuffled_labels_are_not(trained):
    result = probe.analyze("diagnostic", trained, variable="referent")
    referent = result.runs[0]["variables"]["referent"]
    assert referent["accuracy"] >= 0.95 and referent["deeper"] > 0.7
    assert referent["description_length"] < referent["untrained_description_length"]
    assert abs(referent["shuffled"] - 0.25) < 0.13
    assert len(referent["by_part"]) == 6
    over_training = result.figures["training"].axes[0].lines[0]
    assert over_training.get_xdata().tolist() == trained.epochs
    assert over_training.get_ydata()[0] < over_training.get_ydata()[-1]


def test_a_control_below_chance_is_not_quoted(exact):
    found, finding = analysed("diagnostic", exact, variable="referent")
    referent = found["variables"]["referent"]
    assert referent["untrained"] < referent["majority"] == 0.25
    assert referent["verdict"] == "decodable"
    assert "(chance 0.25, untrained no better than chance)" in finding


def test_a_variable_that_is_not_there_is_not_found(exact):
    def noise(prefix):
        return hashlib.sha256(repr(prefix).encode()).digest()[0] % 2

    found, finding = analysed("diagnostic", exact, variable=["referent", noise])
    assert found["variables"]["referent"]["accuracy"] >= 0.95
    assert "“noise” cannot be read" in finding


def test_own_variables_come_as_a_function_in_a_file_or_as_a_column(exact, cli):
    Path("mine.py").write_text("def after_child(prefix):\n    return prefix[-1] == 'child'\n")
    rows = [f"{e.text}\t{e.target[0] < 'C'}\tsame" for e in exact.splits["train"]]
    Path("stimuli.tsv").write_text("\n".join(["input\tearly\tconstant", *rows]))
    reply = cli(
        "analyze",
        "diagnostic",
        exact.path,
        "--input",
        "stimuli.tsv",
        "--variable",
        "mine.py:after_child",
        "--json",
    )
    (found,) = reply.json["runs"]
    assert (
        found["variables"]["early"]["accuracy"] > 0.9
        and found["variables"]["after_child"]["accuracy"] == 1
    )
    assert "one class" in found["skipped_variables"]["constant"]


def test_bad_variables_are_explained_and_the_others_still_reported(exact):
    run = probe.load(shutil.copytree(exact.path, "run"))
    with h5py.File("run/states.h5", "r+") as states:
        states["encoder/layer0/hidden"][:4] = np.nan  # the four names
    rare = {"rare": lambda prefix: prefix[0] if len(prefix) == 2 else None}
    found, finding = analysed("diagnostic", run, variable=rare)
    assert list(found["variables"]) == ["previous"]
    assert (
        "NaN" in found["skipped_variables"]["referent"]
        and "“rare” was not tested (too few" in finding
    )
    with pytest.raises(ProbeError, match="The variable broken failed"):
        probe.analyze("diagnostic", exact, variable={"broken": lambda prefix: prefix[3]})


def test_encoder_and_decoder_are_both_read(pointer):
    variables = analysed("diagnostic", pointer, sample=3000, variable="reflexive")[0]["variables"]
    assert set(variables) == {"reflexive", "decoder/reflexive"}
    assert all(each["accuracy"] == each["withheld"] == 1 for each in variables.values())


def test_a_decoders_reader_is_not_scored_on_the_encoders_states(pointer, monkeypatch):
    def sample(task, complexity, count, rng):
        return pointer.splits["train"][::9]

    monkeypatch.setattr(probe.Reflexive, "sample", sample)
    variables = analysed("diagnostic", pointer, sample=1000, variable="subject")[0]["variables"]
    assert variables["subject"]["deeper"] is not None
    assert variables["decoder/subject"]["deeper"] is None


def test_a_readers_subspace_is_where_the_classes_differ():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=600)
    states = rng.normal(size=(600, 10)) + 8 * np.eye(10)[labels]
    basis = LinearReader.fit(states, labels).subspace()
    assert basis.shape == (10, 2) and np.square(basis[:3]).sum() > 1.9
