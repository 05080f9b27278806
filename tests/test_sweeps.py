import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import wait_for

import probe
from probe.sweeps.cells import fill
from probe.sweeps.ledger import read_rows
from probe.sweeps.schedulers import in_threads, locally
from probe.sweeps.study_file import BUILT_IN, read_study

REPORTS = Path(__file__).parents[1] / "reports"
STUDY = """
seeds = 3
[settings]
hidden = 8
epochs = {epochs}
[grid]
cell = ["srn", "gru"]
"""


def write_study(text=STUDY, epochs=3):
    Path("study.toml").write_text(text.format(epochs=epochs))
    return "study.toml"


def counts(data):
    return data["ran"], data["skipped"], data["failed"]


def csvs(folder):
    return [Path(folder, name).read_text() for name in ("results.csv", "curves.csv")]


def test_a_study_runs_and_goes_on_from_its_csvs_alone(cli):
    study = write_study('analyses = ["failure"]' + STUDY)
    assert (
        len(cli("sweep", study, "--dry-run", "--json").json["runs"]) == 6
        and not Path("reports").exists()
    )
    assert counts(cli("sweep", study, "--seeds", 2, "--where", "cell=gru", "--json").json) == (
        2,
        0,
        0,
    )
    assert "no runs" in cli("runs").out
    shutil.rmtree("checkpoints")
    data = cli("sweep", study, "--json").json
    assert counts(data) == (4, 2, 0) and " n=3" in Path(data["report"]).read_text()
    rows = list(read_rows(Path(data["results"])))
    assert len(rows) == 6 and len(list(read_rows(Path(data["curves"])))) == 18
    (row,) = [row for row in rows if (row["cell"], row["seed"]) == ("srn", "1")]
    run = probe.train(cell="srn", seed=1, hidden=8, epochs=3)
    assert float(row["accuracy_train"]) == pytest.approx(run.accuracy["train"], abs=1e-5)
    assert int(row["group_size"]) == run.task.universe.group_size()
    assert row["failure_strategy"] == probe.analyze("failure", run).runs[0]["strategy"]


def test_results_depend_neither_on_jobs_nor_on_a_kill(cli, spawn):
    study = write_study(epochs=20)
    sweep = spawn("sweep", study, "--jobs", 2, "--out", "killed")
    wait_for(Path("killed/results.csv").exists)
    sweep.kill()
    sweep.communicate()  # returns once the workers, which share its pipes, have gone too
    ran, skipped, failed = counts(cli("sweep", study, "--out", "killed", "--json").json)
    assert ran > 0 and skipped > 0 and failed == 0
    cli("sweep", study, "--out", "unbroken")
    assert csvs("killed") == csvs("unbroken")


def test_a_worker_leaves_a_dead_sweep_even_if_it_is_given_no_new_parent():
    """As on Windows. Here the sweep is a sibling, so the worker's own parent never changes."""
    sweep = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    work = f"_watch({sweep.pid}); time.sleep(1); print('alive', flush=True); time.sleep(120)"
    code = f"import time; from probe.sweeps.schedulers import _watch; {work}"
    worker = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)
    try:
        assert worker.stdout.readline() == "alive\n"
        sweep.kill()
        assert worker.wait(timeout=20) == 1
    finally:
        for process in (sweep, worker):
            process.kill()
            process.communicate()


def test_a_failed_run_is_reported_and_stops_no_other(cli):
    grid = '[settings]\ncell = "srn"\nnonlinearity = "relu"\noptimizer = "sgd"\nhidden = 8\n'
    reply = cli(
        "sweep", write_study(f"seeds = 1\n{grid}[grid]\nlearning_rate = [1e12, 0.01]"), "--json"
    )
    assert counts(reply.json) == (1, 0, 1) and "diverged" in reply.err
    assert "diverged" in Path(reply.json["report"]).read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = 3", "belongs under [settings]"),
        ("seedz = 3", "Did you mean 'seeds'"),
        ("[grid]\nwieght_decay = [0]", "Did you mean 'weight_decay'"),
        ('[grid]\ncell = ["lstn"]', "Did you mean 'lstm'"),
        ('analyses = ["fas"]', "Did you mean 'fsa'"),
        ('seeds = "many"', "should be a whole number or a list"),
        ("[grid]\ncell = []", "No run of the study is left"),
        ("", "is empty"),
        ("[grid", "not valid TOML"),
    ],
)
def test_a_faulty_study_is_refused_before_anything_runs(text, message, cli):
    assert message in cli("sweep", write_study(text), status=2).err
    assert not Path("reports").exists()


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_studies_expand_and_only_the_paper_recipe_meets_published_figures(name):
    study = read_study(name)
    plans = study.plans(seeds=1)
    assert len({plan.key for plan in plans}) == len(plans) >= 2
    for table in study.tables:
        if table.rows[0].published:
            planned = map(study.plan, table.all_conditions())
            assert all(plan.procedure.recipe == "paper" and not plan.overrides for plan in planned)
            assert fill(study, table, {})[0].published is not None
            decayed = replace(study, settings=study.settings | {"weight_decay": 0.5})
            assert fill(decayed, table, {})[0].published is None


@pytest.mark.parametrize("name", [name for name in BUILT_IN if (REPORTS / name).exists()])
def test_the_committed_results_belong_to_their_study(name):
    """A change to how runs are hashed would orphan every user's CSVs."""
    rows = list(read_rows(REPORTS / name / "results.csv"))
    assert rows and {row["key"] for row in rows} <= {plan.key for plan in read_study(name).plans()}


def test_a_cluster_with_no_shared_folder_survives_a_killed_worker(cli, spawn, tmp_path):
    places = [tmp_path / name for name in ("scheduler", "first", "second", "client")]
    for place in places:
        place.mkdir()
    address_file, local = places[0] / "address.json", ("--host", "127.0.0.1", "--no-dashboard")
    serving = ("--port", 0, "--dashboard-address", "127.0.0.1:0", "--scheduler-file", address_file)
    spawn("scheduler", *local, *serving, module="dask", cwd=places[0])
    wait_for(lambda: address_file.exists() and address_file.read_text().endswith("}"))
    address = json.loads(address_file.read_text())["address"]
    working = ("--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0")
    workers = [
        spawn(
            "worker",
            address,
            *local,
            *working,
            module="dask",
            cwd=place,
            env=os.environ | {"TMPDIR": str(place)},
        )
        for place in places[1:3]
    ]
    shutil.copy(write_study(epochs=20), places[3])
    sweep = spawn(
        "sweep", "study.toml", "--scheduler", address, "--out", "out", "--json", cwd=places[3]
    )
    wait_for(lambda: any(places[1].glob("tmp*/*.partial")))
    workers[0].kill()
    assert counts(json.loads(sweep.communicate(timeout=200)[0])) == (6, 0, 0)
    cli("sweep", "study.toml", "--out", "here")
    assert csvs(places[3] / "out") == csvs("here")
    assert len(cli("runs", places[3] / "out", "--json").json["runs"]) == 6


def test_threads_give_what_one_process_gives(tmp_path):
    """They are meant for a GPU, but what they share is the same on a CPU."""
    plans = read_study(write_study()).plans()
    rows = [
        sorted(each(plans, [], tmp_path / each.__name__, jobs), key=lambda o: o.result["key"])
        for each, jobs in ((in_threads, 3), (locally, 1))
    ]
    assert rows[0] == rows[1] and {each.result["status"] for each in rows[0]} == {"ok"}


def test_a_missing_gpu_is_refused_before_anything_runs(cli):
    assert "no device 'cuda:99'" in cli("sweep", write_study(), "--device", "cuda:99", status=2).err
    assert not Path("reports/study/results.csv").exists()


def test_a_study_needs_no_graphviz_and_a_machine_says_what_it_lacks(cli, exact, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert counts(cli("sweep", write_study(), "--seeds", 1, "--json").json) == (2, 0, 0)
    assert "libglib2.0-0" in cli("analyze", "fsa", exact.path, status=2).err
