"""`memory` on networks whose algorithm is known. `test_verdicts.py` draws more."""

import pytest
import stores
import torch
from stores import LANGUAGES

import probe
from probe.analysis.memory.locating import CountEdits


def analysed(run, **options):
    result = probe.analyze("memory", run, **{"max_depth": 12} | options)
    return result.runs[0], result.findings[0]


@pytest.mark.parametrize(
    ("name", "states"),
    [
        ("anbn", 3),
        ("anbn, n even", 4),
        ("majority", 1),
        ("any bracket closes any", 2),
        ("marked reversal", 3),
        ("(ab)*", 3),
        ("dyck-1 to depth 3", 5),
        ("anbncn", None),
    ],
)
def test_an_exact_network_gets_its_kind_its_roles_and_the_smallest_machine(name, states):
    found, _ = analysed(stores.answering(name))
    known = LANGUAGES[name]
    assert (found["kind"], found["states"]) == (known.kind, states)
    assert (found["push"], found["pop"]) == (list(known.push), list(known.pop))
    assert found["witness"] is found["fails_at_depth"] is found["finite_states"] is None


def test_random_answers_are_unexplained():
    found, finding = analysed(stores.answering("anbn", stores.at_random))
    assert found["kind"] == "unexplained" and finding.startswith("No finite, counter or stack")


def test_the_depth_at_which_a_network_gives_out_is_exact_between_the_rungs():
    run = stores.answering("anbn", stores.giving_out(LANGUAGES["anbn"], 22))
    found, finding = analysed(run, max_depth=40)
    witness = found["witness"]
    assert (found["follows_to_depth"], found["fails_at_depth"]) == (22, 23)
    assert witness["input"] == " ".join("a" * 23 + "b" * 23)
    assert run.predict(witness["input"]) == [witness["network"]] == ["False"]
    assert (witness["automaton"], witness["task"], witness["right"]) == ("True", "True", "machine")
    assert "“a×23 b×23”" in finding and "the machine is right" in finding


def test_the_machine_is_the_networks_and_not_the_tasks():
    counts = stores.blocks("(a+)(b+)b")
    found, finding = analysed(stores.answering("anbn", counts))
    assert (found["kind"], found["matches_task"], found["witness"]) == ("counter", False, None)
    assert "The machine is not the task's" in finding


def test_a_network_that_is_right_to_stop_counting_is_no_counter():
    found, _ = analysed(stores.answering("dyck-1 to depth 5", longest=8))
    assert found["kind"] in ("finite", "unexplained")


def test_no_input_goes_past_the_context():
    found, finding = analysed(stores.answering("anbn", context=14))
    assert (found["kind"], found["tested_depth"]) == ("counter", 7)
    assert "to depth 7" in finding and found["count"] is None and found["not_tested"]


def test_examples_without_an_oracle_will_do():
    task = stores.KnownLanguage("dyck-1")
    rows = [(e.text, e.target[0]) for e in task.build(0)[1]["train"]]
    run = probe.wrap(stores.CountingLstm(), rows, inputs=["(", ")"], classes=stores.CLASSES)
    found, _ = analysed(run)
    assert (found["kind"], found["push"], found["states"]) == ("counter", ["("], 2)


def test_the_unit_that_counts_is_named_and_its_unread_twin_is_not(tmp_path):
    task = stores.KnownLanguage("dyck-1")
    run = probe.wrap(stores.CountingLstm(), task, inputs=["(", ")"], classes=stores.CLASSES)
    result = probe.analyze("memory", run, max_depth=12)
    count = result.runs[0]["count"]
    assert count["units"] == ["encoder/layer0/cell[0]"] and count["used"]
    assert (count["one_more"], count["one_fewer"], count["best_control"]) == (1, 1, 0)
    result.save(tmp_path / "report")
    assert "True if count = 0" in (tmp_path / "report" / "report.html").read_text()


class CountsBeside(torch.nn.Module):
    """Its LSTM holds the count, and its answer comes from elsewhere."""

    def __init__(self):
        super().__init__()
        self.counting = stores.CountingLstm()
        self.deciding = stores.Deciding("()", stores.nested)

    def forward(self, ids):
        return self.deciding(ids) + 0.001 * self.counting(ids)


def test_a_count_that_can_be_read_but_is_not_used_is_not_called_used():
    task = stores.KnownLanguage("dyck-1")
    run = probe.wrap(CountsBeside(), task, inputs=["(", ")"], classes=stores.CLASSES, save=False)
    found, finding = analysed(run, max_depth=6)
    count = found["count"]
    assert count["explained"] > 0.99
    assert (count["used"], count["one_more"], count["units"]) == (False, 0, [])
    assert "no one direction was shown to be used" in finding


def test_an_edit_that_any_direction_can_make_shows_nothing():
    always = [1] * 20
    assert CountEdits(always, always, [[0] * 20], always).is_used
    assert not CountEdits(always, always, [always], always).is_used
