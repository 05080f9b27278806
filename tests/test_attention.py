import handbuilt
import pytest
from helpers import analysed

import probe
from probe import ProbeError


def test_a_pointer_attends_to_the_antecedent_and_follows_forced_attention(pointer):
    assert pointer.predict(["Alice sees herself", "Bob knows Claire"]) == [
        "see ( alice , alice )",
        "know ( bob , claire )",
    ]
    found, _ = analysed("attention", pointer, text="Alice sees Bob.")
    assert found["antecedent_weight"] > 0.95 and found["non_reflexive_weight"] < 0.05
    causal = found["causal"]
    assert (
        causal["withheld_untouched"],
        causal["withheld_verb_masked"],
        causal["withheld_antecedent_masked"],
    ) == (1, 1, 0)
    assert (causal["other_object_untouched"], causal["other_object_forced_to_subject"]) == (0, 1)
    assert found["heat_maps"][0]["weights"][4] == [0, 0, 1, 0]


def test_the_row_that_writes_the_object_is_marked_if_there_is_one(pointer, monkeypatch):
    drawn = []
    monkeypatch.setattr("probe.results.figures.heat_map", lambda axes, heat: drawn.append(heat))
    result = probe.analyze("attention", pointer, text=["Alice sees herself", "Alice walks"])
    assert result.figures["heat-map-1"]
    reflexive, intransitive = drawn
    assert reflexive.rows[: reflexive.marked_row + 1] == ["see", "(", "alice", ",", "alice"]
    assert intransitive.marked_row is None


def test_uniform_attention_scores_one_over_the_length(pointer, tmp_path):
    result = probe.analyze(
        "attention", [handbuilt.pointer(tmp_path / "uniform", sharpness=0), pointer]
    )
    found = result.runs[0]
    assert found["antecedent_weight"] == found["uniform_weight"] == 1 / 4
    assert result.tables["uniform-mistakes"]["Sentences"].sum() == 7
    assert "generalising" in result.figures and "too few runs" in result.findings[0]


def test_a_network_without_attention_is_pointed_to_attribution(tmp_path):
    run = handbuilt.untrained(tmp_path, probe.Reflexive(female_names=2, male_names=1))
    with pytest.raises(
        ProbeError, match=r"no attention.*; `probe analyze attribution`.*diagnostic"
    ):
        probe.analyze("attention", run)
