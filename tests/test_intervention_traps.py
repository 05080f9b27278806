"""Tiny networks and pairs that would mislead a careless map, subspace or erasure."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import analysed
from torch import nn

import probe
from probe import testing
from probe.analysis.intervention.patch_map.wording import headline
from probe.analysis.intervention.subspace import search
from probe.analysis.intervention.subspace.interchanges import designed

WORDS = "abcd"
FIRST = {"first word": lambda prefix: prefix[0]}


class FirstWord(nn.Module):
    """Both sites hold the first word, a blank and the current word. `used` is read at the start.

    Of `spare` only the blank is read, in which the network itself never writes.
    """

    def __init__(self, reading):
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.eye(len(WORDS)))
        self.used, self.spare = nn.Identity(), nn.Identity()
        self.reading = nn.Parameter(5 * reading)

    def forward(self, ids):
        words = self.table(ids)
        held = torch.cat([words[:, :1].expand_as(words), 0 * words, words], dim=2)
        first, _, _ = self.used(held + 0)[:, 0].chunk(3, dim=1)
        _, blank, _ = self.spare(held + 0)[:, -1].chunk(3, dim=1)
        return (first + 4 * blank) @ self.reading


def first_word(labels=WORDS):
    classes = sorted(set(labels))
    reading = torch.eye(len(classes))[[classes.index(label) for label in labels]]
    data = [(" ".join(each), labels[WORDS.index(each[0])]) for each in product(WORDS, repeat=4)]
    names = {"inputs": list(WORDS), "classes": classes, "sites": ["used", "spare"]}
    return probe.wrap(FirstWord(reading), data, save=False, **names)


@pytest.fixture(scope="module")
def four_classes():
    return first_word()


@pytest.fixture(scope="module")
def two_classes():
    return first_word("yyyn")


def only(method, run, **options):
    found, finding = analysed("intervention", run, method=method, **options)
    (figures,) = found[method].values()
    return figures, finding


class Latch(nn.Module):
    """An LSTM whose input gate shuts after one word, so that its cell alone keeps that word."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.eye(2))
        self.core, self.head = nn.LSTM(2, 2, batch_first=True), nn.Linear(2, 2, bias=False)
        for weight in self.requires_grad_(False).core.parameters():
            weight.zero_()
        self.core.bias_ih_l0[[0, 1, 2, 3, 6, 7]] = 20
        self.core.weight_hh_l0[:2] = -80
        self.core.weight_ih_l0[4:6] = self.head.weight[:] = 5 * torch.eye(2)

    def forward(self, ids):
        return self.head(self.core(self.table(ids))[0][:, -1])


def test_a_twin_that_forgets_over_long_inputs_does_not_make_a_learned_route_forced():
    data = [(" ".join(each), each[0]) for each in product("ab", repeat=4)]
    run = probe.wrap(Latch(), data, inputs=["a", "b"], classes=["a", "b"], save=False)
    pair = ("a" + " a b" * 30, "b" + " a b" * 30)
    figures, _ = only("map", run, input=[pair], site=["cell", "hidden+cell"], position=[2, 40])
    assert figures["carriers"] == [f"encoder/layer0/cell at {at}" for at in (2, 40)]
    assert figures["forced"] == [f"encoder/layer0/hidden+cell at {at}" for at in (2, 40)]


def test_the_word_that_differs_is_forced_though_other_pairs_differ_elsewhere(pointer):
    pairs = [(f"alice {verb} herself", f"claire {verb} herself") for verb in ("sees", "knows")]
    pairs.append(("alice sees bob", "alice sees claire"))
    figures, _ = only("map", pointer, input=pairs, site="encoder/embedding")
    assert figures["forced"] == ["encoder/embedding at 0", "encoder/embedding at 2"]
    assert not figures["carriers"] and figures["best_of_the_rest"] == 0


def test_a_position_that_few_pairs_reach_is_not_said_of_all_and_the_next_word_is_tried():
    run = testing.network(testing.machine("a", lambda state, word: word, str, ["a", "b"]))
    found, _ = analysed("intervention", run, method="map", site="hidden", position=-1, pairs=20)
    assert [kind.startswith("word at position") for kind in found["map"]] == [True]
    pairs = [("a", "b"), ("a a", "a b"), ("b a a", "b a b")]
    figures, finding = only("map", run, input=pairs, site="candidate", position=2)
    assert figures["carriers"] and "as few as 1 of 3" in finding


def test_a_map_with_nothing_to_patch_is_refused(pointer):
    pair = [("alice sees bob", "alice knows bob")]
    with pytest.raises(probe.ProbeError, match="first word written"):
        only("map", pointer, input=pair, site="decoder/written", step=0)


def test_a_network_without_a_map_is_no_evidence_against_a_route():
    class Pairs(list):
        what, right = "the subject", 1

    patch = SimpleNamespace(name="x at 0", site="x", side="encoder", position=0)
    mapped = SimpleNamespace(pairs=Pairs(["a pair"]), carriers=[patch])
    said = headline([[mapped], [SimpleNamespace(pairs=Pairs(), carriers=[])]])
    assert said.startswith("In each network that has a map, the subject passes through x")


def test_a_route_that_the_search_itself_makes_is_not_found(four_classes, monkeypatch):
    monkeypatch.setattr(search, "UPDATES", 30)
    options = {"site": "spare", "position": -1, "dimensions": 4, "pairs": 60}
    figures, finding = only("subspace", four_classes, **options)
    assert figures["new_pairs"]["followed"] > 0.8 and figures["whole"] == 0
    assert (figures["verdict"], figures["doubt"]) == ("cannot-tell", "bypassed")
    assert "the task cannot say whether all are right" in finding


@pytest.mark.parametrize(
    ("options", "verdict", "reason"),
    [
        ({"position": 0, "dimensions": 3}, "cannot-tell", "differ in only 3 dimensions"),
        ({"position": 0, "dimensions": 1}, "not-found", "may be one that the search missed"),
        ({"position": 1}, "not-found", "Even swapping the whole site"),
    ],
)
def test_a_subspace_is_judged_beside_its_whole_site(
    four_classes, monkeypatch, options, verdict, reason
):
    monkeypatch.setattr(search, "UPDATES", 1)
    figures, finding = only("subspace", four_classes, site="used", pairs=60, **options)
    assert figures["verdict"] == verdict and reason in finding


def test_no_word_of_a_held_out_name_is_fitted_beside_another_word():
    inputs = [
        (f"name{(n + side) % 16}", f"title{(n // 16 + side) % 3}")
        for n in range(96)
        for side in (0, 1)
    ]
    pairs = SimpleNamespace(inputs=inputs, differing_positions=lambda row: [0, 1])
    design = designed(pairs, np.arange(len(inputs)), np.random.default_rng(0))
    seen = [*design.fitted, *design.donors[design.fitted], *design.wrong_donors[design.fitted]]
    assert design.held_out
    assert {name for name, _ in design.held_out}.isdisjoint(inputs[row][0] for row in seen)


def test_a_classifier_that_erasure_leaves_with_one_answer_needs_the_variable(two_classes):
    is_rare = {"rare word": lambda prefix: prefix[0] == "d"}
    figures, finding = only("erasure", two_classes, site="used", position=0, variable=is_rare)
    assert figures["erased"]["changed"] < 0.35 and figures["erased"]["lost"] == 1
    assert figures["verdict"] == "needed" and "100% of what would change" in finding


def test_nothing_is_called_unneeded_where_nearly_all_outputs_are_alike(two_classes):
    inputs = [" ".join(each) for each in product("abc", *[WORDS] * 4)] + ["d a", "d b", "d c a"]
    options = {"site": "used", "position": 0, "variable": FIRST, "input": inputs}
    figures, finding = only("erasure", two_classes, **options)
    assert figures["gone"] and figures["erased"]["changed"] < 0.02
    assert figures["verdict"] == "cannot-tell" and "too little to lose" in finding
