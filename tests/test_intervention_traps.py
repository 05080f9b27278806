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
from probe.analysis.driver import chapter
from probe.analysis.intervention import patch_map, subspace
from probe.analysis.intervention.minimal_pairs import MinimalPairs
from probe.analysis.intervention.options import InterventionOptions
from probe.analysis.intervention.place_names import Place
from probe.analysis.intervention.places import named_groups
from probe.analysis.intervention.subspace import search
from probe.analysis.intervention.subspace.interchanges import designed
from probe.analysis.intervention.subspace.shared_answers import names_share_answers
from probe.models.architecture import Architecture, Vocabulary
from probe.models.build import build_network
from probe.reporting.page import render_page
from probe.reporting.terminal import print_document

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


class Relay(nn.Module):
    """`held` has the class of one word, and the current word. Only the first part is ever read."""

    def __init__(self, word, labels, gain):
        super().__init__()
        self.table, self.held = nn.Embedding.from_pretrained(torch.eye(len(WORDS))), nn.Identity()
        self.choice = nn.Parameter(torch.eye(2)[word])
        self.classes = nn.Parameter(torch.eye(len(WORDS))[[WORDS.index(each) for each in labels]])
        self.routes = nn.Parameter(torch.tensor([1.0, 0.0]))  # the twin goes round `held` too
        self.gain = nn.Parameter(torch.tensor(float(gain)))

    def forward(self, ids):
        words = self.table(ids)
        chosen = (words[:, :2] * self.choice[: ids.shape[1], None]).sum(dim=1, keepdim=True)
        classes = chosen.expand_as(words) @ self.classes
        held = self.held(torch.cat([classes, words], dim=2))
        scores = self.routes[0] * held[..., : len(WORDS)] + self.routes[1] * classes
        # The first class wins unless another is nearly whole, so a weakened code is noticed.
        return self.gain * torch.cat([0 * scores[..., :1] + 0.8, scores[..., 1:]], dim=2)


def strings(length, first=WORDS):
    return list(product(first, *[WORDS] * (length - 1)))


def relay(word=0, labels=WORDS, gain=5, inputs=None, output="label"):
    """Its task is to say the class of the first word, once or after each word."""
    data = []
    for each in inputs or strings(4):
        times = len(each) if output == "tags" else 1
        data.append((" ".join(each), " ".join(labels[WORDS.index(each[0])] * times)))
    names = {"inputs": list(WORDS), "classes": list(WORDS), "sites": ["held"], "output": output}
    return probe.wrap(Relay(word, labels, gain), data, save=False, **names)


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


def test_a_network_that_is_tested_on_another_word_still_counts_among_the_seeds(monkeypatch):
    monkeypatch.setattr(search, "UPDATES", 1)
    options = {"method": ["map", "subspace"], "site": "held", "position": -1, "pairs": 60}
    (finding,) = probe.analyze("intervention", [relay(), relay(word=1)], **options).findings
    by_map, _, by_subspace, _ = finding.split("\n")
    assert by_map.startswith("Map: In 1 of 2 networks, the first word passes through encoder/held")
    assert by_subspace.startswith("Subspace: In 1 of 2 networks, a subspace for the first word")
    assert by_map.endswith("In 1, it was not mapped.")
    assert by_subspace.endswith("In 1, it was not tested.")


def test_maps_of_different_lengths_are_compared_by_site():
    options = InterventionOptions(method=("map",), pairs=20)
    seeds = [patch_map.METHOD.measure(relay(inputs=strings(n)), options) for n in (3, 4)]
    said = patch_map.METHOD.headline(seeds)
    assert said.startswith("In both networks, the first word passes through encoder/held. The maps")


def test_pairs_that_are_few_or_do_not_line_up_are_said_to_be():
    runs, pairs = [relay(), relay(gain=4)], [("a b", "b b"), ("a c c", "b c c")]
    (uneven,) = probe.analyze("intervention", runs, input=pairs, method="map").findings
    assert "rests on only 1 pair" in uneven and "may be spread over positions" in uneven
    assert "may be spread over positions" in only("map", runs[0], input=pairs)[1]
    assert "spread" not in only("map", runs[0], input=pairs[:1])[1]


def test_a_subspace_that_need_hold_only_the_class_is_not_said_to_carry_the_word(monkeypatch):
    monkeypatch.setattr(search, "UPDATES", 30)
    options = InterventionOptions(
        method=("subspace",), site=("held",), position=(-1,), dimensions=1
    )
    found = subspace.METHOD.measure(relay(labels="aabb"), options)
    finding = subspace.METHOD.finding(found)
    assert [each.verdict for each in found] == ["found"]
    assert finding.startswith("A subspace carries as much as the answer needs of the first word")
    assert "may hold only what the answer needs" in subspace.METHOD.headline([found, found])


def test_each_method_has_a_paragraph_in_the_report_and_in_the_terminal(capsys):
    options = {"method": ["map", "erasure"], "variable": FIRST, "pairs": 20, "details": 1}
    document = probe.analyze("intervention", [relay(), relay(gain=4)], **options)._document
    page = render_page(document)
    assert "<p>Erasure: In 2 of 2" in page and '<p class="lead">Erasure: ' in page
    assert "Belrose, N." in page and "Finding alignments" not in page
    print_document(document)
    assert "\n\n  Erasure: In 2 of 2" in capsys.readouterr().out


def test_each_paragraph_names_its_condition(monkeypatch):
    monkeypatch.setattr(chapter, "grouped", lambda runs: {"one": runs[:1], "two": runs[1:]})
    options = {"method": ["map", "erasure"], "variable": FIRST, "pairs": 20}
    result = probe.analyze("intervention", [relay(), relay(gain=4)], **options)
    paragraphs = "\n".join(result.findings).split("\n")
    assert [each[:4] for each in paragraphs] == ["one:", "one:", "two:", "two:"]


def test_of_several_methods_the_one_that_refuses_is_named(four_classes):
    with pytest.raises(probe.ProbeError, match="for --method erasure, its task has no variable"):
        probe.analyze("intervention", four_classes, method=["map", "erasure"], pairs=20)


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
    pairs = SimpleNamespace(inputs=inputs, name=inputs.__getitem__)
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


def test_a_variable_that_only_goes_with_the_answer_is_not_called_needed():
    inputs = [each for n, each in enumerate(strings(6)) if each[-1] == each[0] or n % 23 == 0]
    run, last = relay(inputs=inputs), {"last word": lambda prefix: prefix[-1]}
    figures, finding = only("erasure", run, variable=last)
    assert figures["erased"]["lost"] > 0.8
    assert (figures["verdict"], figures["doubt"]) == ("cannot-tell", "control")
    assert "labels shuffled among inputs with the same answer" in finding
    assert only("erasure", run, variable=FIRST)[0]["verdict"] == "needed"


def test_a_variable_that_only_goes_with_the_tasks_state_is_not_called_needed():
    run = testing.network(testing.random_machine(3, words=3, seed=3), noisy=4, cell="gru", seed=3)
    figures, _ = only("erasure", run, variable={"last word": lambda prefix: prefix[-1]})
    assert figures["erased"]["lost"] > 0.5 and figures["verdict"] == "cannot-tell"
    assert figures["shuffled_within"] == "state and answer"


def test_a_variable_that_only_goes_with_a_networks_shortcut_is_not_called_needed():
    inputs = [each for n, each in enumerate(strings(6)) if each[-1] == each[1] or n % 23 == 0]
    run = relay(word=1, inputs=inputs)
    figures, _ = only("erasure", run, variable={"last word": lambda prefix: prefix[-1]})
    assert figures["erased"]["lost"] > 0.8 and figures["verdict"] == "cannot-tell"
    assert figures["shuffled_within"] == "output and answer"
    second = {"second word": lambda prefix: prefix[:2][-1]}
    assert only("erasure", run, variable=second)[0]["shuffled_within"] is None


def test_a_variable_with_the_name_of_the_tasks_state_does_not_take_its_place():
    unused = testing.random_machine(3, words=3, seed=1)
    run = testing.network(testing.random_machine(4, words=3, seed=0), present=[unused])
    options = {"method": ["shift", "erasure"], "pairs": 100, "sample": 2000}
    found, _ = analysed("intervention", run, variable={"state": unused}, **options)
    assert found["variables"]["state"]["relation"] == "apart" and found["verdict"] == "not-used"
    assert [each["shuffled_within"] for each in found["erasure"].values()] == ["state and answer"]


def test_a_newline_in_a_variables_name_starts_no_paragraph():
    runs = [testing.network(testing.random_machine(4, words=3), seed=seed) for seed in (0, 1)]
    options = {"method": ["shift", "erasure"], "pairs": 100, "sample": 1000, "details": 0}
    for some in (runs, runs[:1]):
        result = probe.analyze("intervention", some, variable={"my\nlength": len}, **options)
        by_shift, by_erasure = result.findings[0].split("\n")
        assert "my length" in by_shift and "my length" in by_erasure


class Marker(nn.Module):
    """Tags each `d` with 1 if the word at `source` is `a`, which it takes from `held` there."""

    def __init__(self, source):
        super().__init__()
        self.table, self.held = nn.Embedding.from_pretrained(torch.eye(len(WORDS))), nn.Identity()
        self.source = source

    def forward(self, ids):
        words = self.table(ids)
        score = self.held(words + 0)[:, self.source, :1] * words[..., 3] - 0.8
        return torch.stack([-score, score], dim=2)


def erased_from_marker(source, inputs):
    data = [
        (" ".join(each), " ".join(str(int(each[source] + word == "ad")) for word in each))
        for each in inputs
    ]
    names = {"inputs": list(WORDS), "classes": ["0", "1"], "sites": ["held"], "output": "tags"}
    run = probe.wrap(Marker(source), data, save=False, **names)
    word = {"word": lambda prefix: prefix[-1]}
    return only("erasure", run, variable=word, position=source, sample=20_000)[0]


def test_inputs_of_several_lengths_do_not_hide_the_loss_of_a_rare_tag():
    usual = [each for length in (3, 4, 5, 6) for each in product("abc", repeat=length)]
    figures = erased_from_marker(0, usual + [("a", "d", *rest) for rest in strings(2)])
    assert 0 < figures["erased"]["changed"] < 0.02 and figures["erased"]["lost"] == 1
    assert figures["doubt"] == "few-outputs"


def test_tags_before_an_erasure_are_at_stake_in_a_tagger_that_looks_ahead():
    figures = erased_from_marker(-1, list(product("d", *["abc"] * 5)))
    assert figures["uncommon"] > 20 and figures["erased"]["lost"] == 1


@pytest.mark.parametrize(("site", "doubt"), [("used", "one-value"), ("spare", "few-inputs")])
def test_a_rare_value_is_not_called_unneeded(four_classes, site, doubt):
    inputs = [" ".join(each) for each in strings(6, first="abc") + strings(6, first="d")[::45]]
    is_rare = {"rare word": lambda prefix: prefix[0] == "d"}
    options = {"site": site, "position": 0, "input": inputs, "sample": 25_000}
    figures, _ = only("erasure", four_classes, variable=is_rare, **options)
    assert figures["erased"]["lost"] <= 0.02
    assert (figures["verdict"], figures["doubt"]) == ("cannot-tell", doubt)


def test_every_tag_counts_in_an_erasure_and_may_be_given():
    run = relay(output="tags")
    tagged = [(" ".join(each), " ".join(each[0] * 4)) for each in strings(4)]
    figures, _ = only("erasure", run, variable=FIRST, position=1, input=tagged)
    assert figures["erased"]["changed"] > 0.6 and figures["erased"]["right"] < 0.4


@pytest.mark.parametrize(
    ("shape", "site", "position", "words"),
    [
        ({}, "hidden+cell", -1, "the hidden state and cell at the last word"),
        ({"layers": 2}, "layer0/forget_gate", 0, "the layer-0 forget gate at the first word"),
        ({"layers": 2}, "embedding", 3, "the embedding at position 3"),
        (
            {"layers": 2},
            "embedding+layer0/cell",
            3,
            "the layer-0 embedding and cell at position 3",
        ),
        ({"bidirectional": True}, "layer0/cell", -2, "encoder/layer0/cell at position -2"),
    ],
)
def test_a_place_is_put_in_words_if_they_fit_no_other(shape, site, position, words):
    model = build_network(Architecture(cell="lstm", hidden=2, **shape), Vocabulary("ab", "ab"), 0)
    (group,) = named_groups(model.sites, [site])
    assert Place.of(model, group, position).in_words == words


class Stacked(nn.Module):
    """Keeps the first word beside the current one, and hands out only copies of its states."""

    def forward(self, words):
        states = [torch.cat([words[:, 0], word], dim=1) for word in words.unbind(1)]
        return torch.stack(states, dim=1)


class ReadsCopies(nn.Module):
    """Answers with the current word, but at the fourth with the first."""

    def __init__(self):
        super().__init__()
        self.table, self.loop = nn.Embedding.from_pretrained(torch.eye(len(WORDS))), Stacked()

    def forward(self, ids):
        first, current = self.loop(self.table(ids)).chunk(2, dim=2)
        return torch.where(torch.arange(ids.shape[1])[:, None] == 3, first, current)


@pytest.mark.parametrize("output", ["label", "tags"])
def test_erasure_from_a_copy_does_not_show_that_the_state_is_unneeded(output):
    tags = {each: (*each[:3], each[0]) for each in strings(4)}
    data = [(" ".join(x), " ".join(y) if output == "tags" else y[-1]) for x, y in tags.items()]
    names = {"inputs": list(WORDS), "classes": list(WORDS), "sites": ["loop"], "output": output}
    run = probe.wrap(ReadsCopies(), data, save=False, **names)
    figures, finding = only("erasure", run, variable=FIRST, position=1, input=strings(4) * 4)
    assert (figures["verdict"], figures["doubt"]) == ("cannot-tell", "may-be-copy")
    assert "only a copy" in finding


class Keeps(nn.Module):
    """An SRN that answers with the first word, and holds the current one to no purpose."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.eye(len(WORDS)))
        self.rnn = nn.RNN(4, 8, nonlinearity="relu", bias=False, batch_first=True)
        same, none = torch.eye(4), torch.zeros(4, 4)
        self.rnn.weight_ih_l0.data = torch.cat([same, same])
        # Once a word has been read, its second copy stops any other from being kept.
        rows = [torch.cat([3 * same, none - 1], dim=1), torch.cat([none, none], dim=1)]
        self.rnn.weight_hh_l0.data = torch.cat(rows)

    def forward(self, ids):
        return self.rnn(self.table(ids))[0][:, -1, :4]


def test_an_unread_variable_in_a_carried_state_is_not_needed():
    data = [(" ".join(each), each[0]) for each in strings(5)]
    run = probe.wrap(Keeps(), data, inputs=list(WORDS), classes=list(WORDS), save=False)
    figures, _ = only("erasure", run, variable={"last word": lambda prefix: prefix[-1]}, position=3)
    assert (figures["verdict"], figures["may_be_copy"]) == ("not-needed", False)


@pytest.mark.parametrize(("classes", "shared"), [("abab", True), ("abcd", False)])
def test_names_may_share_answers_though_there_are_more_answers_than_names(classes, shared):
    def answer(words):
        return (classes[WORDS.index(words[0])] + words[1],)

    inputs = [(first, second) for second in WORDS for first in WORDS]
    pairs = MinimalPairs("first word", inputs, list(map(answer, inputs)), np.zeros(16, int), 8, 1)
    model = SimpleNamespace(outputs=lambda asked: list(map(answer, asked)))
    assert names_share_answers(model, pairs, np.arange(16)) is shared


def test_names_that_stand_in_different_places_are_not_known_to_be_told_apart():
    inputs = [("a", "x"), ("b", "x"), ("a", "x"), ("a", "y")]
    outputs = [(str(row),) for row in range(4)]
    pairs = MinimalPairs("given", inputs, outputs, np.zeros(4, int), 2, 1)
    model = SimpleNamespace(outputs=lambda asked: [("".join(each),) for each in asked])
    assert names_share_answers(model, pairs, np.arange(4))
