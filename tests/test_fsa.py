from pathlib import Path

import handbuilt
import pytest
import torch
from helpers import analysed

import probe
from probe import Automaton, Data, ProbeError
from probe.analysis.fsa.options import FsaOptions
from probe.analysis.fsa.search.whole import WitnessSearch
from probe.analysis.fsa.voting import repaired
from probe.automata.moore import Moore
from probe.formats.dot import parse_dot
from probe.tasks import Possessive

QUICK = {"max_length": 40, "walks": 100, "proof_budget": 0}


def fsa(run, **options):
    return analysed("fsa", run, **QUICK | options)


def as_data(run, name="data.tsv"):
    """The run's examples as a user's file, which comes with no machine and no answers."""
    examples = {example for split in run.splits.values() for example in split}
    Path(name).write_text("".join(sorted(f"{e.text}\t{e.target[0]}\n" for e in examples)))
    return Data(file=name)


def test_an_exact_machine_holds_by_every_method(exact):
    found, finding = fsa(exact, method="all")
    assert (found["verdict"], found["states"], found["witness"], found["trivial"]) == (
        "holds",
        5,
        None,
        None,
    )
    assert parse_dot(found["dot"]).machine.difference(exact.task.machine) is None
    assert {
        m: (each["states"], each["matches_task"]) for m, each in found["methods"].items()
    } == dict.fromkeys(("merge", "kmeans", "kv"), (5, True))
    assert "up to 40 moves" in finding and "equivalent" not in finding


def test_right_branching_gives_the_machine_of_functions(tmp_path):
    run = handbuilt.exact_right(tmp_path)
    found, _ = fsa(run)
    assert (found["verdict"], found["states"], found["solves_task"]) == ("holds", 12, True)


def test_a_leaky_machine_drifts_on_a_witness_that_predict_confirms(leaky, cli):
    found, _ = fsa(leaky)
    witness = found["witness"]
    assert (found["verdict"], found["states"], found["matches_task"]) == ("drifts", 5, True)
    assert witness["length"] == 13  # .95 a token falls below the bias of .3 after 24 tokens
    said = cli("predict", leaky.path, witness["input"], "--json").json["predictions"][0]["output"]
    assert said == witness["network"] != witness["automaton"]
    assert (witness["automaton"],) == leaky.task.answer(tuple(witness["input"].split()))
    assert found["decay_length"] == 15
    assert fsa(leaky, max_length=12)[0]["verdict"] == "holds"


def test_a_counter_is_not_found_with_or_without_labels(tmp_path):
    counter = handbuilt.counter(tmp_path / "labelled")
    found, finding = fsa(counter)
    assert (found["verdict"], found["states"], found["dot"], found["matches_task"]) == (
        "not-found",
        None,
        None,
        None,
    )
    assert "more memory" in finding
    found, finding = fsa(handbuilt.counter(tmp_path / "unlabelled", as_data(counter)))
    assert found["verdict"] == "not-found" and "counts further" in finding


def test_a_data_set_gets_a_machine_with_nothing_to_match(tmp_path):
    tomita = handbuilt.of_machine(tmp_path / "a", Automaton(file="tomita-5", examples=600))
    task, splits = as_data(tomita).build(0)
    rows, outputs = tomita.task.machine.transitions, tomita.task.machine.outputs
    network = handbuilt.compiled(task, splits, 0, lambda s, w: rows[s][w], outputs.__getitem__)
    found, _ = fsa(handbuilt.saved(tmp_path / "b", network, task, splits))
    assert (found["verdict"], found["states"], found["matches_task"]) == ("holds", 4, None)


@pytest.mark.parametrize("number", range(1, 8))
def test_tomita_machines_are_recovered(number, tmp_path):
    run = handbuilt.of_machine(tmp_path, Automaton(file=f"tomita-{number}", examples=300))
    found, _ = fsa(run)
    assert (found["verdict"], found["states"], found["matches_task"]) == (
        "holds",
        len(run.task.machine),
        True,
    )


def test_states_that_only_a_long_continuation_separates_are_found(tmp_path):
    edges = "".join(
        f"s{n} -> s{min(n + 1, 14)} [label=a]; s{n} -> s{n} [label=b];" for n in range(15)
    )
    Path("deep.dot").write_text(f"digraph {{ i -> s0; s14 [shape=doublecircle]; {edges} }}")
    found, _ = fsa(handbuilt.of_machine(tmp_path / "run", Automaton(file="deep.dot", examples=600)))
    assert (found["states"], found["matches_task"]) == (15, True)


def test_trivial_machines_are_called_so(tmp_path):
    found, finding = fsa(handbuilt.constant(tmp_path / "constant"))
    assert (found["trivial"], found["matches_task"], found["solves_task"]) == (
        "constant",
        False,
        False,
    )
    assert "always answers Bill and does not solve the task" in finding
    found, finding = fsa(handbuilt.suffix_matcher(tmp_path / "suffix", 2))
    assert (found["trivial"], found["matches_task"]) == ("suffix", False)
    assert "last 2 moves" in finding and "Both are wrong on “the " in finding


def test_a_lookup_table_is_no_solution_though_it_yields_the_machine(tmp_path):
    assert not fsa(handbuilt.lookup_table(tmp_path / "train"))[0]["solves_task"]
    found, finding = fsa(handbuilt.lookup_table(tmp_path / "all", ("train", "dev", "test")))
    assert found["matches_task"] and not found["solves_task"] and found["verdict"] == "drifts"
    assert found["next_length_agreement"] < 0.4 and "lookup table" in finding


@pytest.mark.parametrize("cell", ["srn", "gru", "lstm"])
def test_an_untrained_network_is_no_solution(cell, tmp_path):
    found, finding = fsa(handbuilt.untrained(tmp_path, cell=cell, layers=2))
    assert not found["matches_task"] and not found["solves_task"] and "task's own" not in finding


def test_limits_give_no_verdict_that_they_cannot_support(exact, tmp_path):
    assert fsa(exact, budget=0)[0]["verdict"] == "inconclusive"
    assert fsa(exact, max_states=4)[0]["verdict"] == "not-found"
    assert (
        fsa(handbuilt.lookup_table(tmp_path, knows=()), max_states=4)[0]["verdict"]
        == "inconclusive"
    )


def test_extraction_never_looks_at_the_true_machine(trained, monkeypatch):
    monkeypatch.setattr(Possessive, "machine", property(lambda task: None))
    found, _ = fsa(probe.load(trained.path))
    assert found["states"] == 5 and found["matches_task"] is None
    monkeypatch.undo()
    assert parse_dot(found["dot"]).machine.difference(trained.task.machine) is None


@torch.no_grad()
def test_voting_repairs_a_wrong_transition(exact):
    truth = exact.task.machine
    rows = [dict(row) for row in truth.transitions]
    rows[1]["'s child"] = 1
    evidence = WitnessSearch(exact, exact.task.grammar, FsaOptions()).evidence
    assert repaired(Moore(rows, truth.outputs), evidence).difference(truth) is None


def test_an_encoder_decoder_is_refused_alone_and_skipped_among_others(exact, tmp_path):
    run = handbuilt.untrained(tmp_path, probe.Reflexive(female_names=2, male_names=1))
    with pytest.raises(ProbeError, match=r"encoder-decoder.*Others to try: failure, diagnostic"):
        fsa(run)
    assert [row["status"] for row in probe.analyze("fsa", [run, exact], **QUICK).runs] == [
        "skipped",
        "ok",
    ]
