"""A finding over seeds keeps the limits that each run's has, and claims nothing untested."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace as Found

import handbuilt
import pytest

import probe
from probe.analysis.attention import wording as attention
from probe.analysis.attribution import wording as attribution
from probe.analysis.diagnostic import views as diagnostic_views
from probe.analysis.diagnostic import wording as diagnostic
from probe.analysis.diagnostic.decoding import Decoded
from probe.analysis.diagnostic.measure import Diagnostic
from probe.analysis.dynamics import wording as dynamics
from probe.analysis.geometry import wording as geometry
from probe.analysis.memory import wording as memory
from probe.analysis.memory.measure import MemoryMeasures, Tried

SHORT_SEARCH = {"max_length": 10, "walks": 5, "proof_budget": 0, "details": 0}


def test_fsa_says_what_failing_networks_do_and_denies_nothing_that_it_did_not_test(tmp_path):
    runs = [handbuilt.constant(tmp_path / name, name) for name in ("Ann", "Bill")]
    (headline,) = probe.analyze("fsa", runs, **SHORT_SEARCH).findings
    assert "For both networks a small machine holds" in headline
    assert "In 2 the network and its machine are both wrong" in headline
    assert "In 2 the machine is trivial: it always gives one answer." in headline
    (headline,) = probe.analyze("fsa", runs, budget=0, **SHORT_SEARCH).findings
    assert headline.startswith("0 of 2 networks can be shown to have learned")


def test_a_whole_report_warns_once_of_runs_that_were_cut_short(cli, monkeypatch):
    monkeypatch.setattr("probe.analysis.tools.naming.ANALYSES", {})
    for seed in (0, 1):
        probe.train(hidden=2, epochs=1, relations=2, seed=seed, out=f"runs/s{seed}")
    warning = "s0, s1: Training stopped after epoch 1"
    assert cli("report", "runs", "--out", "out").out.count(warning) == 1
    assert Path("out/report.html").read_text().count(warning) == 1


def test_the_ladder_keeps_the_headings_that_programs_use(exact):
    headings = probe.analyze("failure", exact, count=30).tables["ladder"].columns
    assert "A constant's" in headings and headings[1].startswith("Fit at 3 (n = ")


def test_too_few_errors_are_not_taken_for_resets_that_found_nothing():
    cause, resets = Found(verdict="rare", witness=None), Found(cure=None, tried=[])
    headline = dynamics.headline([Found(cause=cause, resets=resets, matches_task=True)] * 2)
    assert "In 2, there are too few errors" in headline and "single out" not in headline


def test_a_wrong_machine_is_not_taken_for_a_solution_without_memory():
    finite = Tried("finite", None, states=1, fidelity=0.97, objection=None, is_chosen=True)
    found = MemoryMeasures([finite], inputs=9, task_inputs=9, task_error=("a", "b"))
    assert "97% of its answers, averaged over the answers," in memory.finding(found)
    assert "not the task's: it is wrong on “a b”" in memory.finding(found)
    assert "In 1, the machine is not" in memory.headline([found, replace(found, task_error=None)])


def test_heads_that_cannot_be_masked_are_not_said_not_to_matter():
    study = Found(found=[], looking=[Found(use="untested")], matter_together=False)
    headline = attention.headline([Found(antecedent_heads=study)] * 2)
    assert "In 2, a head looks at it but cannot be masked." in headline and " 0" not in headline


def test_gradients_that_overflow_do_not_hide_the_other_runs_error():
    same = {"verdict": "no word", "agreement": lambda *_: Found(same=1), "workload": 0, "whole": 0}
    headline = attribution.headline([Found(error=e, **same) for e in (float("nan"), 0.02)])
    assert headline.endswith("convergence error is 2%. In 1, the gradients overflow.")


def laid_out(untrained, without_read_out):
    shares = {"trained": 0.9, "untrained": 0.25, "without the read-out": without_read_out}
    clusters = {"clusters": "clear", "silhouette": 0.5, "untrained": untrained, "rivals": []}
    return Found(
        coreference={which: {"nearest": s, "chance": 0.25} for which, s in shares.items()},
        analogy={},
        clusters={"x": clusters},
        part="layer0/cell",
        names_its_part=True,
    )


def test_geometry_over_seeds_keeps_its_controls_and_names_its_part():
    headline = geometry.headline([laid_out(0.6, 0.1), laid_out(0.1, 0.8)])
    assert "In 1 of 2 networks it falls to about chance" in headline
    assert "the states of layer0/cell form clear clusters by “x” in 2." in headline
    assert "Untrained, they cluster as well by “x” in 1." in headline
    untested = Found(coreference={}, analogy={}, clusters={})
    assert geometry.headline([untested] * 2).startswith("There are too few values")


def decoded(**verdicts):
    """Those that cannot be read from the top layer can be from the cell."""
    rivals = dict.fromkeys(["untrained", "majority", "position", "word", "surface"], 0.5)
    variables = {}
    for name, verdict in verdicts.items():
        scores = {"own": 0.5 if verdict == "not-decodable" else 1.0, **rivals}
        variables[name] = Decoded(verdict, False, scores, {}, {"layer0/cell": 1.0}, None)
    return Diagnostic(variables, skipped={}, curriculum={})


@pytest.mark.parametrize("others", [0, 8])
def test_what_another_part_holds_is_said_over_seeds_too(others):
    found = decoded(x="not-decodable", **dict.fromkeys("abcdefgh"[:others], "decodable"))
    assert "In 2, another layer or part scores high for “x”." in diagnostic.headline([found] * 2)


def test_many_variables_get_a_short_answer_and_a_table():
    dull = dict.fromkeys("cdefgh", "as-surface")
    first = decoded(a="decodable", b="decodable", **dull)
    second = decoded(a="decodable", b="as-untrained", **dull)
    finding, headline = diagnostic.finding(first), diagnostic.headline([first, second])
    assert "hidden state reads “a” and “b” well" in finding and len(finding) < 400
    assert headline.startswith("In 2 of 2 networks") and len(headline) < 400
    assert "reads “a” well" in headline and "In 1 of 2 networks, it does so for “b”." in headline
    (table,) = diagnostic_views.across({"mine": [first, second]})
    assert table.frame.iloc[1].tolist() == ["mine", "b", 1, 1, 0]
