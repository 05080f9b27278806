"""`failure` on encoder-decoders."""

import handbuilt
import pytest
from helpers import analysed

import probe
from probe.analysis.failure.mistakes import generic_mistake
from probe.tasks.offers import Mistake


@pytest.mark.parametrize(
    ("output", "kind", "detail"),
    [
        ("see ( alice , grace )", "wrong name", "the distractor's name for the reflexive"),
        ("see ( grace , alice )", "wrong name", "the distractor's name for the subject"),
        (
            "see ( alice , bob )",
            "wrong name",
            "an unmentioned name of the other gender for the reflexive",
        ),
        ("meet ( alice , alice )", "wrong predicate", ""),
        (
            "meet ( isla , alice )",
            "wrong predicate and name",
            "an unmentioned name of the same gender for the subject",
        ),
        ("see ( alice ) alice )", "wrong structure", ""),
        ("see ( alice , see )", "wrong structure", ""),
        ("see ( alice , alice ) )", "wrong structure", ""),
        ("see ( alice )", "too short", ""),
        ("( ( , , )", "wrong structure", ""),
        ("see ( alice ,", "too short", ""),
        ("", "too short", ""),
    ],
)
def test_the_reflexive_task_says_what_is_wrong(output, kind, detail):
    task = probe.Reflexive()
    example = task.example(["alice", "near", "grace", "sees", "herself"])
    assert task.mistake(example, tuple(output.split())) == Mistake(kind, detail)


def test_any_other_task_gets_generic_kinds():
    kinds = [
        generic_mistake(tuple(o), tuple("abc")).kind for o in ("ab", "abcc", "acb", "abd", "dde")
    ]
    assert kinds == [
        "too short",
        "too long",
        "wrong order",
        "one wrong word",
        "several wrong words",
    ]


def test_planted_mistakes_are_counted_once_in_their_kinds(tmp_path):
    run = handbuilt.pointer(tmp_path / "sound")
    network, ids = run.network, run.network.output_ids
    network.readout.weight.data[[ids["alice"], ids["bob"]]] = network.readout.weight.data[
        [ids["bob"], ids["alice"]]
    ]
    swapped = handbuilt.saved(tmp_path / "swapped", network, run.task, run.splits)
    unseen = {e for name, split in run.splits.items() if name != "train" for e in split}
    transitive = [each for each in unseen if len(each.input) == 3]
    spoiled = sum(bool({"alice", "bob"} & set(each.input)) for each in transitive)

    found, finding = analysed("failure", swapped)
    assert (found["inputs"], found["right"]) == (len(unseen), len(transitive) - spoiled)
    assert (found["commonest_mistake"], found["mistakes"]["wrong name"]) == ("wrong name", spoiled)
    assert found["sets"]["reflexive"] == {"right": 0, "inputs": 7, "mistakes": {"wrong name": 7}}
    assert f"“wrong name” in {spoiled}" in finding


def test_a_decoder_of_a_users_data_stands_beside_a_classifier(exact, tmp_path):
    rows = [f"{a} {b}\t{b} {a}" for a in "abcdef" for b in "abcdef"]
    (tmp_path / "swap.tsv").write_text("\n".join(["input\ttarget", *rows]))
    decoder = handbuilt.untrained(tmp_path / "run", probe.Data(file="swap.tsv"))
    result = probe.analyze("failure", [exact, decoder])
    found = result.runs[1]
    assert sum(found["mistakes"].values()) == found["inputs"] - found["right"] > 0
    assert {"strategies", "mistakes"} <= set(result.tables)
    assert "Kinds of mistake" in result.save("out").read_text()
