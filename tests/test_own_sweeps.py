"""Studies of users' own code, and studies from Python."""

import json
import shutil
import sys
from pathlib import Path

import own_code
import pandas as pd
import pytest
from helpers import install_plugins, notebook, wait_for

import probe
from probe.training.loop import Trainer

SOURCE = Path(own_code.__file__).read_text()
QUICK = {"hidden": 8, "epochs": 1}
STUDY = """
seeds = 1
analyses = ["questions.py:SIZE"]
[settings]
task = "mine.py:HasLetter"
hidden = 8
epochs = 1
[grid]
longest = [3, 4]
cell = ["mine.py:GATED", "mine.py:Transformer"]
"""


@pytest.fixture
def study():
    """In a folder of its own, with code that imports a file beside it."""
    (folder := Path("work")).mkdir()
    (folder / "beside.py").write_text("HELD_OUT = 10")
    imports = "import probe\nfrom beside import HELD_OUT\n"
    (folder / "mine.py").write_text(
        SOURCE.replace("import probe\n", imports).replace("examples[10:]", "examples[HELD_OUT:]")
    )
    shutil.copy(own_code.__file__, folder / "questions.py")
    (folder / "study.toml").write_text(STUDY)
    yield folder / "study.toml"
    sys.modules.pop("beside", None)


def edit(file, old, new):
    Path(file).write_text(Path(file).read_text().replace(old, new))


def test_a_study_goes_on_until_its_code_is_edited(cli, study, monkeypatch):
    def ran(*flags):
        return cli("sweep", study, "--json", *flags).json["ran"]

    assert (ran("--where", "longest=3"), ran(), ran()) == (2, 2, 0)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "run_epoch", None)
        edit("work/questions.py", "option(1.0", "option(2.0")
        stale = probe.sweep(study, report_only=True)
        assert stale.findings[-2:] == [
            "0 of 4 runs are done.",
            "A new or edited analysis has no figures yet for 4 runs.",
        ]
        assert stale.tables["runs"]["size_examples"].isna().all()
        assert ran() == 4
    edit("work/mine.py", "[HELD_OUT:]", "[12:]")
    result = probe.sweep(study)
    assert len(pd.read_csv("reports/study/results.csv")) == 8
    assert sorted(result.results["size_examples"]) == [54, 54, 216, 216]
    assert {"longest", "cell", "size_examples"} <= set(result.tables["runs"])


def test_workers_get_files_a_notebook_and_plugins_and_never_stale_ones(study, monkeypatch):
    install_plugins(monkeypatch, letter="HasLetter")

    def sizes(source):
        cells = notebook(source)
        tasks = ["letter", "work/mine.py:HasLetter", cells.HasLetter(longest=3)]
        settings = QUICK | {"cell": cells.GATED}
        given = {
            "seeds": 2,
            "analyses": [cells.SIZE],
            "settings": settings,
            "grid": {"task": tasks},
        }
        rows = probe.sweep(given, jobs=2).results
        assert set(rows["status"]) == {"ok"}, list(rows["error"])
        return sorted(rows["size_examples"])

    assert sizes(SOURCE) == [29, 29, 110, 110, 110, 110]
    edit("work/beside.py", "10", "100")
    edit("work/mine.py", "The longest", "The very longest")
    del sys.modules["beside"]
    assert sizes(SOURCE.replace("examples[10:]", "examples[11:]")) == [20, 20, 28, 28, 110, 110]


def test_a_cluster_needs_none_of_the_users_files(cli, spawn, study, tmp_path):
    (away := tmp_path / "away").mkdir()
    file, local = away / "address.json", ("--host", "127.0.0.1", "--no-dashboard")
    local += ("--dashboard-address", "127.0.0.1:0")
    spawn("scheduler", *local, "--port", 0, "--scheduler-file", file, module="dask", cwd=away)
    wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    spawn("worker", address, *local, "--nthreads", 1, "--no-nanny", module="dask", cwd=away)
    data = cli("sweep", study, "--scheduler", address, "--out", "out", "--json").json
    assert (data["ran"], data["failed"]) == (4, 0)
    assert "Warning" not in cli("evaluate", "out/runs", "--code", "work/mine.py").err


def test_a_dict_is_the_same_study_as_its_file():
    Path("s.toml").write_text(
        'seeds = 2\n[settings]\nhidden = 8\nepochs = 1\n[grid]\ncell = ["srn", "gru"]'
    )
    given = {"seeds": range(2), "settings": QUICK, "grid": {"cell": ("srn", "gru")}}
    first = probe.sweep(given, out="out", where={"cell": "gru"})
    assert list(first.results["cell"]) == ["gru", "gru"] and len(first.curves) == 2
    assert "2 of 4 runs are done." in first.findings and Path("out/report.html").exists()
    assert probe.sweep("s.toml", out="out", report_only=True).results.equals(first.results)


def test_a_dict_takes_dataframes_as_files():
    frame = pd.DataFrame({"input": ["a b", "b a", "a a", "b b"], "target": list("xyxy")})
    settings = QUICK | {"task": "data", "file": frame, "test": [frame[:2]]}
    assert list(probe.sweep({"seeds": 1, "settings": settings}).results["status"]) == ["ok"]


@pytest.mark.parametrize(
    ("given", "keywords", "message"),
    [
        ({}, {}, "The study is empty"),
        (["gru"], {}, "a name, a file or a dict"),
        ({"cell": "gru"}, {}, r"In the study, the setting 'cell' belongs under \[settings\]"),
        ({"grid": {"cell": ["gru", "lstn"]}}, {}, r"grid.cell\[1\] is not valid: Unknown cell"),
        ({"settings": {"task": own_code.HasLetter, "longest": 1}}, {}, "at least 3"),
        ({"settings": {"task": "absent.py:Task"}}, {}, "No file absent.py"),
        ({"analyses": [own_code.GATED]}, {}, "not a probe.Analysis"),
        ({"analyses": [own_code.SIZE, probe.Analysis(measure=own_code.size)]}, {}, "another one"),
        ({"seeds": 1}, {"jobs": 0}, "jobs must be at least 1"),
        ({"seeds": 1}, {"where": "cell=gru"}, "is a dict"),
        ({"seeds": 1}, {"where": {"cel": "gru"}}, "Did you mean 'cell'"),
    ],
)
def test_a_faulty_study_is_refused_before_anything_runs(given, keywords, message):
    with pytest.raises(probe.ProbeError, match=message):
        probe.sweep(given, **keywords)
    assert not list(Path().iterdir())
