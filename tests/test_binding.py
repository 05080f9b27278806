"""The map, the trained subspace and erasure, on networks whose way of binding is known."""

import json
import re
from pathlib import Path

import handbuilt
import modules
import numpy as np
import pandas as pd
import pytest
import torch
from copier import Copier, copier
from helpers import analysed

import probe
from probe import ProbeError
from probe.analysis.intervention.erasure.leace import Eraser
from probe.analysis.intervention.subspace import search
from probe.results.rounding import percent

FEW = {"pairs": 20}
SMALL = probe.Reflexive(female_names=5, male_names=3)


@pytest.fixture(scope="module")
def known():
    return copier(lane="first", position=2)


@pytest.fixture(autouse=True)
def a_shorter_search(monkeypatch):
    monkeypatch.setattr(search, "UPDATES", 40)


def mapped(run, **options):
    found, finding = analysed("intervention", run, **FEW | {"method": "map"} | options)
    return found["map"], finding


def patch(figures, site, position):
    (found,) = (p for p in figures["patches"] if (p["site"], p["position"]) == (site, position))
    return found


def subspace(run, **options):
    found, finding = analysed("intervention", run, method="subspace", **options)
    (figures,) = found["subspace"].values()
    return figures, finding


@pytest.mark.parametrize(("lane", "position"), [("first", 0), ("second", 1)])
def test_the_map_finds_the_site_through_which_the_subject_is_copied_and_no_other(lane, position):
    maps, finding = mapped(copier(lane=lane, position=position))
    assert maps["subject"]["carriers"] == [f"encoder/{lane} at {position}"]
    assert maps["subject"]["forced"] == ["encoder/table at 0"]
    assert maps["subject"]["best_of_the_rest"] == 0 and not maps["subject"]["one_way"]
    assert maps["object"]["carriers"] == ["encoder/objects at 2"]
    where = ["the first word", "position 1"][position]
    assert finding.startswith(f"The subject reaches the answer through encoder/{lane} (at {where})")
    wrecked = patch(maps["subject"], "encoder/checked", 0)
    assert (wrecked["damaged"], wrecked["followed"]) == (1, 0)
    carrier = patch(maps["subject"], f"encoder/{lane}", position)
    assert carrier["gap_closed"] == pytest.approx(1) and carrier["damaged"] == 0


def test_a_decoder_that_copies_its_own_word_is_told_from_one_that_does_not(known):
    rereading, _ = mapped(copier(rereads=True), site="decoder/written")
    assert rereading["subject"]["carriers"] == ["decoder/written at 2"]
    maps, finding = mapped(known, site="decoder/written")
    assert not maps["subject"]["carriers"] and finding.startswith("No single patch that was tried")


def test_whole_states_are_forced_and_a_pointers_attention_works_one_way(pointer):
    maps, finding = mapped(pointer)
    assert "encoder/layer0/hidden at 0" in maps["subject"]["forced"]
    assert "decoder/layer0/hidden at 4" in maps["subject"]["forced"]
    assert not maps["subject"]["carriers"] and finding.startswith("No patch singles out")
    # Looking at the subject makes any object the subject; looking at "herself" finds no name.
    attention = patch(maps["object"], "decoder/attention", 4)
    assert (attention["into_source"], attention["into_base"], attention["followed"]) == (1, 0, 0)
    assert "decoder/attention at 4" in maps["object"]["one_way"]


def test_a_classifier_is_mapped_and_its_running_state_is_no_finding(exact):
    (figures,) = mapped(exact)[0].values()
    assert figures["right"] == 1 and not figures["carriers"]
    assert {f"encoder/layer0/hidden at {n}" for n in range(5)} < set(figures["forced"])


def test_a_network_that_fails_is_mapped_by_its_own_answers():
    run = copier(position=2, mistakes=[("alice", "grace")])
    pairs = [("Alice sees herself", f"{name} sees herself") for name in ("claire", "isla", "grace")]
    maps, finding = mapped(run, input=pairs)
    assert (maps["given"]["pairs"], maps["given"]["tried"], maps["given"]["right"]) == (2, 3, 0)
    assert maps["given"]["carriers"] == ["encoder/first at 2"]
    assert "own answers: both outputs are right in 0%" in finding
    with pytest.raises(ProbeError, match="in none of 1 pair does it give two different answers"):
        mapped(run, input=pairs[2:])


def louder(module):
    """An untrained network writes one thing for every input, until its weights are larger."""
    with torch.no_grad():
        for weight in module.parameters():
            weight *= 4 if weight.dim() > 1 else 0
    return module


@pytest.mark.parametrize(
    ("shape", "joined"),
    [
        ({"cell": "lstm", "bidirectional": True}, "decoder/layer0/hidden+cell"),
        ({"cell": "transformer", "heads": 2}, "decoder/layer0/all-heads/attention"),
    ],
)
def test_every_site_of_other_architectures_is_patched(shape, joined):
    training = {"recipe": "fast", "learning_rate": 0.02, "epochs": 4}
    run = probe.train(SMALL, hidden=16, layers=1, save=False, **training, **shape)
    figures = mapped(run)[0]["object"]
    assert {each["site"] for each in figures["patches"]} >= {*run.sites, joined}
    assert "encoder/embedding at 2" in figures["forced"]
    assert mapped(run, site=joined, position=4)[0]["object"]["patches"] == [
        patch(figures, joined, 4)
    ]
    with pytest.raises(ProbeError, match=r"no running state.*--method map"):
        probe.analyze("intervention", run)


def test_a_wrapped_decoder_is_patched_in_pairs_of_several_lengths():
    run = modules.wrapped(louder(modules.made(modules.Translator)))
    ends = ("", "c", "d", "b c", "c d")
    pairs = [(f"{one} {end}", f"{other} {end}") for one, other in ("ab", "cd") for end in ends]
    figures = mapped(run, input=pairs, step=0, position=[0, 2, -1])[0]["given"]
    first, third = patch(figures, "encoder/source", 0), patch(figures, "encoder/source", 2)
    assert first["forced"] and first["followed"] == 1 and third["followed"] == 0
    assert third["pairs"] < first["pairs"] == patch(figures, "decoder/weights", 0)["pairs"]


def test_a_subspace_works_on_held_out_names_and_not_for_its_controls(known):
    figures, finding = subspace(known, site="first", position=2, dimensions=4)
    assert figures["verdict"] == "found" and finding.startswith("A subspace carries the subject:")
    assert len(figures["held_out_names"]) == 3
    for scored in (figures["new_pairs"], figures["new_names"]):
        assert scored["followed"] > 0.9
        assert max(scored["twin"], scored["wrong_logic"], scored["random"]) < 0.2
    assert not any(weight.grad is not None for weight in known.network.module.parameters())


def test_no_subspace_is_found_where_the_subject_is_held_but_not_read(known, monkeypatch):
    monkeypatch.setattr(search, "UPDATES", 5)
    figures, finding = subspace(known, site="second", position=2)
    assert figures["verdict"] == "not-found" and finding.startswith("The search found no")


def test_a_subspace_that_brings_the_verb_along_does_not_pass(known, monkeypatch):
    monkeypatch.setattr(search, "UPDATES", 1)
    figures, _ = subspace(known, site="first", position=2, dimensions=47)
    assert figures["new_pairs"]["random"] < 0.3


def test_a_unit_for_each_name_gives_a_subspace_that_serves_no_new_one(pointer):
    figures, finding = subspace(pointer, dimensions=5)
    assert (figures["site"], figures["position"]) == ("encoder/layer0/hidden", 0)
    assert figures["verdict"] == "fitted-names-only" and "but mostly not for others" in finding


def test_a_classifier_has_too_few_names_to_hold_out_and_says_so(trained):
    figures, finding = subspace(trained, dimensions=2)
    assert figures["verdict"] == "found" and figures["new_names"] is None
    assert "new ones are not tested" in finding


class Echo(modules.Tagger):
    def forward(self, ids):
        words = self.table(ids)
        nearness = -torch.cdist(words, self.table.weight[None, :2])
        return self.head(self.core(words)[0]) + 9 * nearness


def test_a_tagger_is_patched_for_its_last_tag():
    run = modules.wrapped(modules.made(Echo))
    figures = mapped(run, input=[("0 1 0", "0 1 1"), ("0 1", "1 1")], position=-1)[0]["given"]
    assert (figures["pairs"], figures["tried"]) == (1, 2)
    assert "encoder/table at -1" in figures["forced"]


def test_after_erasure_a_new_classifier_is_at_chance_and_only_the_read_site_is_missed(known):
    options = {"method": "erasure", "site": ["first", "second"], "position": 2, "sample": 20_000}
    found, finding = analysed("intervention", known, **options)
    read, unread = found["erasure"].values()
    for figures in (read, unread):
        assert min(figures["before"]["decoded"], figures["shuffled"]["decoded"]) > 0.8
        erased = figures["erased"]
        assert max(erased["decoded"], erased["relearned"]) < figures["guessed"] + 0.05
    assert read["verdict"] == "needed" and read["erased"]["right"] < 0.2 < read["before"]["right"]
    # Nothing tells a site that is ignored from a copy of one that is needed.
    assert unread["doubt"] == "may-be-copy" and unread["erased"]["changed"] == 0
    assert finding.startswith("The network needs the directions that hold the subject in")


def test_what_an_eraser_of_few_inputs_leaves_behind_is_not_called_unneeded(known):
    options = {"method": "erasure", "site": "second", "position": 2, "sample": 4000}
    found, finding = analysed("intervention", known, variable=lambda read: read[-1], **options)
    (figures,) = found["erasure"].values()
    assert (figures["verdict"], figures["gone"]) == ("cannot-tell", False) and "--sample" in finding


def test_erasure_claims_nothing_of_noise_nor_where_any_eraser_does_as_much(known, exact):
    coin = {"coin": lambda prefix: sum(map(ord, " ".join(prefix))) ** 3 % 101 % 2}
    found, _ = analysed("intervention", known, method="erasure", site="first", variable=coin)
    assert [each["verdict"] for each in found["erasure"].values()] == ["not-decodable"]
    # After one word there are only four states, so four shuffled labels span them too.
    found, _ = analysed("intervention", exact, method="erasure", position=0)
    (figures,) = found["erasure"].values()
    assert figures["verdict"] == "cannot-tell" and figures["gone"]


def test_leace_equalises_the_means_and_moves_states_less_than_a_plain_projection():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=500)
    states = (rng.normal(size=(500, 8)) + np.eye(8)[labels]) @ rng.normal(size=(8, 10)) + 5
    eraser = Eraser.fit(states, labels)
    erased = eraser(states)
    means = np.array([erased[labels == label].mean(axis=0) for label in range(3)])
    assert eraser.rank == 2 and np.allclose(means, states.mean(axis=0))
    gaps = [
        states[labels == label].mean(axis=0) - states[labels == 2].mean(axis=0) for label in (0, 1)
    ]
    basis = np.linalg.qr(np.transpose(gaps))[0]
    assert np.linalg.norm(erased - states) < np.linalg.norm((states - states.mean(axis=0)) @ basis)


@pytest.mark.parametrize("header", ["base,source", "Source,Base", "sentence_good,sentence_bad"])
def test_pairs_are_read_from_a_file(known, header):
    Path("pairs.csv").write_text(f"{header}\nAlice sees Bob.,Claire sees Bob.\n")
    method = {"method": "map"} if "good" in header else {}
    found, _ = analysed("intervention", known, input="pairs.csv", **method)
    assert found["map"]["given"]["carriers"] == ["encoder/first at 2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"site": "frist"}, "Unknown site 'frist'"),
        (
            {"position": 9},
            "no position 9 .* the decoder's are 0 to 3, and the encoder's are 0 to 2",
        ),
        ({"method": "erasure", "position": -7}, "no position -7"),
        ({"method": "map", "step": 1}, "two different answers at step 1"),
        ({"method": "map", "units": "1"}, "--units has no effect on --method map"),
        ({"method": "erasure", "site": "first+second"}, "Give each a --site of its own"),
        ({"dimensions": 2}, "Give --method subspace"),
        ({"method": "subspace", "site": "first", "dimensions": 48}, "must have fewer"),
        ({"method": "subspace", "site": "first", "pairs": 20}, "to train a subspace on"),
        ({"method": "map", "input": ["alice sees bob"]}, "needs pairs of inputs"),
        (
            {"method": "map", "input": [("alice walks", "alice sees bob")]},
            "item 1 .* 2 and 3 words",
        ),
        ({"method": "map", "input": [("alice walks", "Alice walks")]}, "are the same"),
        ({"method": "map", "input": [("alice walks", "zed walks")]}, "Unknown word 'zed' in"),
        ({"method": "shift", "input": pd.DataFrame({"base": ["a"], "source": ["b"]})}, "own pairs"),
        ({"method": "erasure", "variable": "verb", "position": 0}, "the verb has 0 values"),
    ],
)
def test_a_bad_choice_is_refused_with_its_cause(known, options, message):
    with pytest.raises(ProbeError, match=message):
        probe.analyze("intervention", known, **options)


class Detached(Copier):
    def forward(self, ids, written):
        return super().forward(ids, written).detach()


def test_what_cannot_be_done_is_refused_with_the_reason(pointer, exact, tmp_path):
    with pytest.raises(ProbeError, match="no finite gradient from encoder/first"):
        subspace(copier(Detached), site="first")
    with pytest.raises(ProbeError, match="attention weights, which have no fixed directions"):
        subspace(pointer, site="attention")
    with pytest.raises(ProbeError, match="this one gives a label"):
        mapped(exact, step=1)
    with pytest.raises(ProbeError, match="a patch has nothing to carry"):
        mapped(handbuilt.constant(tmp_path))


def test_the_command_reports_every_method_with_numbers_that_its_json_has(pointer, cli, monkeypatch):
    monkeypatch.setattr(search, "UPDATES", 2)
    methods = ("--method", "map", "--method", "subspace", "--method", "erasure")
    asked = ("--site", "hidden", "--position", 0, "--position", -1, "--out", "out", "--json")
    data = cli("analyze", "intervention", pointer.path, *methods, *asked).json
    figures = [json.loads(text) for text in re.findall(r"-?[\d.]*\d", json.dumps(data["runs"]))]
    allowed = {str(each) for each in figures} | {percent(each) for each in figures}
    shown = re.findall(r"-?[\d.]*\d%?", data["findings"][0])
    assert len(shown) > 30 and set(shown) <= allowed
    paragraphs = data["findings"][0].split("\n")
    methods = [paragraph.partition(": ")[0] for paragraph in paragraphs]
    assert methods == ["Map"] * 2 + ["Subspace"] * 2 + ["Erasure"] * 2
    assert "the encoder's hidden state at the end token" in paragraphs[-1]
    drawn = {path.stem for path in Path("out/figures").iterdir()}
    assert drawn >= {"map-subject-encoder", "map-object-encoder", "subspace", "erasure"}


def test_over_seeds_only_what_all_share_is_said_of_all(known):
    other = copier(lane="second", position=2)
    (finding,) = probe.analyze("intervention", [known, other], method="map", **FEW).findings
    assert "No route for the subject was found to be shared by both networks" in finding
    assert "In both networks, the object passes through encoder/objects (at position 2)." in finding
