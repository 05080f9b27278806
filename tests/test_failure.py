import handbuilt
import pytest
from helpers import analysed

import probe


def test_an_exact_network_is_compositional(exact, trained):
    assert [analysed("failure", run)[0]["strategy"] for run in (exact, trained)] == [
        "compositional"
    ] * 2


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_suffix_matcher_is_found_with_its_length(length, tmp_path):
    result = probe.analyze("failure", handbuilt.suffix_matcher(tmp_path, length))
    (found,) = result.runs
    assert (found["strategy"], found["suffix_length"], found["fit"]) == ("suffix", length, 1)
    changes = result.figures["forgetting"].axes[0].lines[0].get_ydata()
    assert all(changes[:length] > 0.5) and not any(changes[length:])


def test_a_constant_answer_is_majority_with_a_note(tmp_path):
    runs = [handbuilt.constant(tmp_path / name, name) for name in ("Ann", "Bill", "Garry", "Donna")]
    found = probe.analyze("failure", runs).runs
    assert {row["strategy"] for row in found} == {"majority"}
    targets = [example.target[0] for example in runs[0].splits["train"]]
    assert [row["constant_answer"] for row in found if row["is_training_majority"]] == [
        max(targets, key=targets.count)
    ]


def test_merged_classes_are_found_with_their_partition(tmp_path):
    found, _ = analysed("failure", handbuilt.merged_classes(tmp_path))
    assert found["strategy"] == "merged-classes"
    assert found["merged_classes"] == [["Ann", "Bill"], ["Donna", "Garry"]]


@pytest.mark.parametrize("knows", [(), ("train",)])
def test_random_answers_are_unexplained(knows, tmp_path):
    found, finding = analysed("failure", handbuilt.lookup_table(tmp_path, knows))
    assert (found["strategy"], found["suffix_length"]) == ("unexplained", None)
    assert finding.startswith("No strategy that was tried explains")


def test_left_and_right_branching_stand_side_by_side(exact, tmp_path):
    table = probe.analyze("failure", [exact, handbuilt.suffix_matcher(tmp_path, 1)]).tables[
        "strategies"
    ]
    assert table.to_numpy().tolist() == [["compositional", 1, 0], ["suffix of 1", 0, 1]]


@pytest.mark.parametrize("language", ["tomita-1", "tomita-2", "tomita-7"])
def test_a_perfect_network_is_not_taken_for_a_constant_where_one_class_is_rare(language, tmp_path):
    run = handbuilt.of_machine(tmp_path, probe.Automaton(file=language, examples=300))
    assert analysed("failure", run)[0]["strategy"] == "compositional"


def test_lengths_without_a_member_are_passed_over(tmp_path):
    run = handbuilt.counter(tmp_path / "run", probe.Automaton("dyck-1", max_length=13))
    assert "complexity 14 and 16" in analysed("failure", run)[1]
