"""A study's `fresh` bands and `beside` counts, and the two studies that use them."""

from dataclasses import replace
from pathlib import Path

import handbuilt
import pytest

import probe
from probe.sweeps.cells import fill
from probe.sweeps.findings import of_the_perfect
from probe.sweeps.frames import of_beside
from probe.sweeps.fresh import Fresh
from probe.sweeps.ledger import read_rows
from probe.sweeps.study_file import read_study, study_of


def test_each_class_counts_alike_however_rare_its_members():
    exact = handbuilt.counter(Path("exact"))
    assert Fresh.of(["41-50", 60]).figures(exact) == {"41-50": 1, "60": 1}
    task, splits = probe.Automaton("anbn").build(0)
    network = handbuilt.blank(task, splits, 1)
    network.readout.bias[network.output_ids["False"]] = 1
    always_no = handbuilt.saved(Path("no"), network, task, splits)
    assert Fresh.of(["41–50"]).figures(always_no) == {"41-50": 0.5}
    assert Fresh.of([41]).figures(always_no) == {"41": None}  # no member is so long


def test_a_new_band_is_scored_on_the_runs_that_there_are():
    settings = {"task": "language", "source": "parity", "examples": 100, "max_length": 6}
    settings |= {"cell": "transformer", "hidden": 8, "epochs": 1, "context": 20}
    study = {"seeds": 1, "settings": settings}
    first = probe.sweep(study | {"fresh": ["7-8"]}, out="out").results
    second = probe.sweep(study | {"fresh": ["7-8", "19-21"]}, out="out").results
    assert second["fresh_7-8"][0] == first["fresh_7-8"][0] > 0
    assert second["fresh_19-21"].isna().all()  # past its context


@pytest.mark.parametrize("band", [0, "9-3", "long", "1-99999"])
def test_a_band_that_is_none_is_refused(band):
    with pytest.raises(probe.ProbeError, match=r"fresh.*31-40"):
        study_of({"fresh": [band]})


def test_verdicts_are_counted_beside_each_cell_and_among_the_perfect():
    study = study_of({"seeds": 3, "tables": [{"name": "all", "beside": "fsa_verdict"}]})
    rows = zip(study.plans(), ["1", "1", "0.4"], ["drifts", "holds", "drifts"], strict=True)
    results = {
        plan.key: {"seed": str(plan.procedure.seed), "accuracy_test": score, "fsa_verdict": verdict}
        for plan, score, verdict in rows
    }
    table = study.tables[0]
    cells = fill(study, table, results)
    counts = of_beside(table, cells, "verdict").frame
    assert counts[["drifts", "holds", "All runs"]].values.tolist() == [[2, 1, 3]]
    sentence = "Of the 2 runs with a perfect score, the verdict is “drifts” in 1 and “holds” in 1."
    assert of_the_perfect(cells, "verdict").text == sentence
    assert of_the_perfect(cells * 2, "verdict").text == sentence
    misspelt = fill(study, replace(table, beside="verdcit"), results)
    assert of_the_perfect(misspelt, "verdcit").text == "No run has a verdcit."


def test_an_added_analysis_that_fails_leaves_the_rows_that_there_are():
    study = {"seeds": 1, "settings": {"hidden": 4, "epochs": 1}}
    before = probe.sweep(study, out="out")
    with pytest.raises(probe.ProbeError, match="limit of complexity"):
        probe.sweep(study | {"fresh": [700]}, out="out")
    failing = probe.Analysis(name="failing", measure=lambda run, options: 1 / 0)
    after = probe.sweep(study | {"analyses": [failing]}, out="out")
    assert after.results.equals(before.results) and after.curves.equals(before.curves)


@pytest.mark.parametrize("cell", ["stack", "transformer", "mine.py:Mine"])
def test_other_families_never_stand_beside_a_published_figure(cell):
    Path("mine.py").write_text(
        "from torch import nn\ndef Mine(inputs, outputs): return nn.Embedding(inputs, outputs)\n"
    )
    table = {"name": "all", "columns": {"cell": ["lstm", cell]}, "rows": [{"published": [1, 1]}]}
    study = study_of({"settings": {"recipe": "paper"}, "tables": [table]})
    assert [each.published for each in fill(study, study.tables[0], {})] == [1, None]


@pytest.mark.parametrize("name", ["architectures", "hierarchy"])
def test_the_committed_rows_give_every_cell_three_seeds(name):
    rows = read_rows(Path(__file__).parents[1] / "reports" / name / "results.csv")
    study, results = read_study(name), {row["key"]: row for row in rows}
    cells = [cell for table in study.tables for cell in fill(study, table, results)]
    assert min(len(cell.values) for cell in cells) >= 3
