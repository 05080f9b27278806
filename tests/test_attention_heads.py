"""`attention` on models with several heads."""

import numpy as np
import pytest
import torch
from handbuilt import saved
from handbuilt_transformer import COPIED, HEADS, PLACE, WIDTH, ZERO, copier
from helpers import analysed

import probe
from probe.analysis.attention.heads import evening, head_sites
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_model


def head(number):
    return f"decoder/layer0/head{number}/attention"


def of_heads(found, key):
    return {
        each["site"]: each["antecedent"][key] for each in found["heads"] if "antecedent" in each
    }


@pytest.mark.parametrize(("copying", "looking"), [(1, 2), (3, 1)])
def test_the_head_that_copies_the_antecedent_is_found_and_no_other(copying, looking, tmp_path):
    run = copier(tmp_path / "run", [copying], [looking])
    assert run.predict(["Alice sees herself", "Bob knows Claire"]) == [
        "see ( alice , alice )",
        "know ( bob , claire )",
    ]
    found, finding = analysed("attention", run)
    assert found["antecedent_heads"] == [head(copying)]
    looks = [site for site, does in of_heads(found, "looks").items() if does]
    assert sorted(looks) == sorted([head(copying), head(looking)])
    assert of_heads(found, "masked")[head(copying)] == 0
    assert of_heads(found, "verb_masked")[head(copying)] == 1
    assert f"antecedent in decoder/layer0/head{copying} (weight 1.00)." in finding
    assert len(found["heads"]) == 12


def test_heads_that_stand_in_for_each_other_are_both_found(tmp_path):
    found, finding = analysed("attention", copier(tmp_path / "run", [1, 2], [3]))
    assert "For 2 of these, that shows only once other heads are masked" in finding
    assert found["antecedent_heads"] == [head(1), head(2)]
    assert (
        of_heads(found, "masked")[head(1)] == 1 and of_heads(found, "use")[head(1)] == "stands-in"
    )


@pytest.mark.parametrize(
    ("looking", "words"), [((), "No head singles out"), ((2,), "The antecedent is looked at by")]
)
def test_where_no_head_copies_none_is_found(looking, words, tmp_path):
    found, finding = analysed("attention", copier(tmp_path / "run", (), looking))
    assert found["antecedent_heads"] == [] and finding.startswith(words)


@pytest.mark.parametrize(
    ("task", "shape"),
    [
        (probe.Automaton("tomita-4", examples=200), {"causal": True}),
        (probe.Automaton("tomita-4", examples=200), {"causal": False}),
        (probe.Reflexive(female_names=2, male_names=1), {"causal": False}),
    ],
)
def test_evening_out_heads_that_are_even_already_changes_nothing(task, shape, tmp_path):
    task, splits = task.build(0)
    architecture = Architecture("transformer", 16, layers=2, heads=2, **shape)
    model = build_model(architecture, Vocabulary.of(splits, task.writes_sequences), 0, None)
    examples = splits["train"][::7]
    inputs, edits = (
        [e.input for e in examples],
        [evening(model, s, examples) for s in head_sites(model)],
    )

    def change():
        pairs = zip(model.own_logits(inputs), model.own_logits(inputs, edits), strict=True)
        return max(np.abs(a[:2] - b[:2]).max() for a, b in pairs)

    assert change() > 0.01
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if name.endswith("in_proj_weight"):
                weight[:16] = 0  # the queries
    assert change() < 1e-4
    found, finding = analysed("attention", saved(tmp_path / "run", model, task, splits))
    assert (
        found["needed_heads"] == [] and found["score"]["untouched"] == found["score"]["all_evened"]
    )
    assert "most for" not in finding


def test_a_classifier_shows_every_layer_and_head():
    task = probe.Automaton("tomita-4", examples=300, max_length=8)
    run = probe.train(task, cell="transformer", hidden=16, heads=2, epochs=2, save=False)
    result = probe.analyze("attention", run, text="1 0 0 0")
    found = result.runs[0]
    sites = [f"encoder/layer{layer}/head{n}/attention" for layer in (0, 1) for n in (0, 1)]
    assert [each["site"] for each in found["heads"]] == sites
    for each in found["heads"]:
        weights = np.array(each["heat_maps"][0]["weights"])
        np.testing.assert_allclose(weights[:, :4], run.trace("1 0 0 0")[each["site"]], atol=1e-4)
        np.testing.assert_allclose(weights.sum(axis=1), 1, atol=0.011)
    assert found["score"]["untouched"] == pytest.approx(run.accuracy["test"])
    assert found["antecedent_heads"] is None
    assert any("heads-1" in name for name in result.figures)


def test_a_head_that_only_rests_on_the_antecedent_is_not_taken_for_a_copier(tmp_path):
    run = copier(tmp_path / "run", [1, 2], [3])
    cross = run.network.decoder.layers[0].cross.requires_grad_(False)
    # Pushed off the subject, head 3 writes a bracket.
    value = cross.in_proj_weight.view(3, HEADS, WIDTH, -1)[2, 3].zero_()
    value[0, PLACE + 1 : PLACE + 3], value[0, ZERO] = 1, -2
    cross.out_proj.weight[COPIED + run.network.output_ids["("], 3 * WIDTH] = 9
    assert analysed("attention", run)[0]["antecedent_heads"] == [head(1), head(2)]


def test_three_heads_of_which_any_two_will_do_are_all_found(tmp_path):
    run = copier(tmp_path / "run", [1, 2, 3])
    run.network.readout.requires_grad_(False).bias[run.network.output_ids[","]] = 5
    assert analysed("attention", run)[0]["antecedent_heads"] == [head(1), head(2), head(3)]


def test_a_head_that_goes_by_position_is_shown_up_by_a_distractor(tmp_path):
    task = probe.Reflexive(female_names=3, male_names=2, distractor="fronted")
    found, finding = analysed("attention", copier(tmp_path / "run", task=task))
    assert of_heads(found, "distractor_weight")[head(1)] == pytest.approx(0.5)
    assert "also the first word" in finding and "head1 is 0.50" in finding
