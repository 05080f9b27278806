import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import handbuilt
import pandas as pd
import pictures
import pytest
import saved_reports
from helpers import HOSTILE

import probe
from probe import ProbeError, testing
from probe.formats.machine import read_machine
from probe.results.document import Chapter, Document
from probe.results.parts import Section, Table
from probe.results.statistics import Estimate


@pytest.fixture(scope="module")
def hostile_report(tmp_path_factory):
    return saved_reports.hostile(tmp_path_factory).parent


@pytest.mark.usefixtures("with_a_narrow_search")
def test_a_report_has_every_analysis_that_applies_and_says_why_not_the_others(exact, cli):
    data = cli("report", exact.path, "--out", "out", "--json").json
    done = [each["analysis"] for each in data["analyses"]]
    assert done == [
        "accuracy",
        "fsa",
        "dynamics",
        "memory",
        "failure",
        "diagnostic",
        "geometry",
        "intervention",
        "attribution",
    ]
    page = Path(data["report"]).read_text()
    assert list(data["skipped"]) == ["attention"] and "it has no attention" in page
    assert "<code>probe analyze attribution</code>" in page and "&lt;code" not in page
    assert page.index("gives the true answer") < page.index("<article")
    assert all(words in page for words in ("Paperno, D. (2022)", "torch 2.", "probe report "))
    files = json.loads(Path("out/result.json").read_text())["files"]
    assert {Path(name).suffix for name in files} == {".csv", ".tex", ".pdf", ".dot"}
    assert all(
        Path("out", name).read_bytes().startswith(b"%PDF") for name in files if name.endswith("pdf")
    )
    assert (
        read_machine(Path(data["analyses"][1]["runs"][0]["dot"])).machine.difference(
            exact.task.machine
        )
        is None
    )


def test_conditions_are_compared_by_seed_and_methods_tell_what_was_used(tmp_path_factory):
    runs, result = saved_reports.compared(tmp_path_factory)
    with pytest.raises(ProbeError, match="They differ in: weight_decay"):
        probe.report(runs, compare="cell")
    (row,) = [row for row in result.groups if row.get("measure") == "train accuracy"]
    gains = [
        late.accuracy["train"] - early.accuracy["train"]
        for early, late in zip(runs[:3], runs[3:], strict=True)
    ]
    assert (row["mean"], row["n"]) == (pytest.approx(sum(gains) / 3), 3) and row["low"] < row[
        "mean"
    ] < row["high"]
    assert "L2 weight decay 0.5, batches of at most 1, at most 2 epochs" in result._repr_html_()


@pytest.mark.usefixtures("with_a_narrow_search")
def test_fifty_runs_make_a_small_report_that_leads_with_the_summary():
    runs = [handbuilt.exact(Path(f"runs/{seed}"), seed=seed, states=False) for seed in range(50)]
    result = probe.analyze("fsa", runs, max_length=8, walks=10, proof_budget=0, details=2)
    page = result.save("out")
    assert result.findings[0].startswith("50 of 50 networks learned the task's machine")
    assert (
        page.stat().st_size < 1_000_000
        and len(list(Path("out/machines").glob("*-machine.dot"))) >= 50
    )


def test_saving_over_a_report_leaves_no_stale_machine(exact):
    probe.analyze("fsa", exact, max_length=8).save("out")
    Path("out/machines/mine.dot").write_text("mine")
    probe.analyze("fsa", exact, max_length=8, max_states=3).save("out")
    assert [path.name for path in Path("out/machines").iterdir()] == ["mine.dot"]


def test_users_tokens_stay_text(hostile_report):
    run = probe.load(hostile_report.parent)
    assert (
        set(HOSTILE)
        == set(run.manifest.vocabulary.inputs)
        == set((run.path / "data/train.tsv").read_text().split()[2:])
    )
    assert set(read_machine(hostile_report / "machines/fsa-machine.dot").inputs) == set(HOSTILE)
    page = (hostile_report / "report.html").read_text()
    assert "<img/src" not in page and page.count("</script>") == 2
    drawing = ElementTree.fromstring(page[page.index("<svg") : page.index("</svg>") + 6])
    assert set(HOSTILE[:4]) <= set(drawing.itertext())
    for path in hostile_report.glob("tables/*.csv"):
        cells = (cell for row in csv.reader(path.read_text().splitlines()) for cell in row)
        assert not any(cell.startswith(("=", "@")) for cell in cells)
    assert all(path.parent.parent == hostile_report for path in hostile_report.rglob("*.pdf"))


@pictures.real()
def test_a_label_is_drawn_as_it_is(exact):
    variable = {"../$x_$": lambda prefix: "_odd" if len(prefix) % 2 else "$\\nope$"}
    result = probe.analyze("geometry", exact, variable=variable)
    (figure,) = result.figures.values()
    assert [text.get_text() for text in figure.legends[0].texts] == ["$\\nope$", "_odd"]
    assert [path.name for path in (result.save("out").parent / "figures").iterdir()] == [
        "by-..-x_.pdf"
    ]


def test_a_proof_is_linked_from_the_page():
    task = testing.random_machine(states=3, words=2, seed=0)
    run = testing.network(task, examples=60, cell="gru", rotated=False)
    page = probe.analyze("fsa", run, max_length=12, walks=20).save("out")
    (link,) = re.findall(r'certificate:\s*<a href="(.*?)"', page.read_text())
    assert probe.verify(page.parent / link, run)


def test_a_result_shows_estimates_as_the_report_does():
    table = Table("gains", "", "", pd.DataFrame({"n": [3], "gain": [Estimate(0.5, 0.25, 1, 3)]}))
    chapter = Chapter("own", "", [], [Section("", "", [table])], method="")
    frame = probe.Result(Document("", "", [chapter], "", {})).tables["gains"]
    assert frame.to_dict("records") == [{"n": 3, "gain": "0.50 [0.25, 1.00]"}]
