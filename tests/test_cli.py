import csv
import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import handbuilt
import pytest
from helpers import TINY

import probe
from probe import testing
from probe.proofs.proving import prove


def test_the_main_job(cli):
    reply = cli("train", *TINY, "--json")
    assert {"schema_version", "run", "accuracy", "epochs", "steps", "seconds"} <= set(reply.json)
    assert "before complexity 3 came in" in reply.err
    run = Path(reply.json["run"])
    files = {str(path.relative_to(run)) for path in run.rglob("*") if path.is_file()}
    assert files == {
        "run.json",
        "weights.pt",
        "history.csv",
        "states.h5",
        "data/train.tsv",
        "data/dev.tsv",
        "data/test.tsv",
    }
    assert " of 6)" in cli("train", *TINY, "--weight-decay", 0).out
    reply = cli("analyze", "fsa", "--max-length", 10, "--walks", 20, "--json")
    assert f"{run}-2" in reply.err and reply.json["runs"][0]["run"] == f"{run}-2"
    assert {"verdict", "bounds", "trivial", "witness", "states", "dot", "matches_task"} <= set(
        reply.json["runs"][0]
    )
    assert "weight_decay=0.0" in Path(reply.json["report"]).read_text()
    assert [row["name"] for row in cli("runs", "--json").json["runs"]] == [
        run.name,
        f"{run.name}-2",
    ]
    assert f"{run.name}-2 " in cli("runs").out


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from probe.cli.main import run; run(['--help']); run(['train', '-h']); "
        "print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "--branching" in loaded.stdout
    assert not {"torch", "pandas", "matplotlib", "sklearn"} & set(loaded.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --complexity 30", "more than 500,000 phrases"),
        ("train --people 5", "must be even"),
        ("train --hidden 0", "at least 1"),
        ("train --hidden 8000 --layers 9", "the limit is"),
        ("train --learning-rate nan", "must be a number"),
        ("train --cell rnn", "lstm, gru, srn"),
        ("train --brnching left", "--branching"),
        ("train --attention dot", "needs a decoder"),
        ("train --device cuda:99", "Use --device cpu"),
        ("train posessive", "Did you mean 'possessive'"),
        ("train automaton missing.dot", "tomita-1"),
        ("train data missing.tsv", "No file missing.tsv"),
        ("analyze fsa", "Make one with `probe train`"),
        ("analyze fsm", "Did you mean 'fsa'"),
        ("predict nothing Ann", "There is no run 'nothing'"),
        ("evaluate --complexity 5..3", "rising range"),
        ("sweep papermo", "Did you mean 'paperno'"),
    ],
)
def test_a_mistake_gets_status_2_a_message_and_leaves_nothing(arguments, message, cli):
    reply = cli(*arguments.split(), "--json", status=2)
    assert message in reply.err and message in reply.json["error"]
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["run.json", "weights.pt", "data/train.tsv"])
@pytest.mark.parametrize("damage", ["missing", "halved", "empty"])
def test_a_damaged_run_names_the_file(name, damage, exact, cli):
    path = shutil.copytree(exact.path, Path("run")) / name
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] if damage == "halved" else b"")
    if damage == "missing":
        path.unlink()
    assert name in cli("analyze", "failure", "run", status=2).err


def test_a_newer_format_is_refused_by_name(exact, cli):
    path = shutil.copytree(exact.path, Path("run")) / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    assert "format version 99" in cli("predict", "run", "Ann", status=2).err


def test_predict(exact, cli):
    (prediction,) = cli("predict", exact.path, "ann’s CHILD", "--json").json["predictions"]
    assert (prediction["input"], (prediction["output"],)) == (
        "Ann 's child",
        exact.task.answer(("Ann", "'s", "child")),
    )
    assert "outside the task's language" in cli("predict", exact.path, "child Ann").err
    assert (
        "Unknown word 'dog'. Choose from: Ann"
        in cli("predict", exact.path, "Ann's dog", status=2).err
    )
    assert "is empty" in cli("predict", exact.path, " ", status=2).err


def items(reply):
    with Path(reply.json["csv"]).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_evaluate_on_fresh_inputs_of_any_complexity(exact, leaky, cli):
    reply = cli(
        "evaluate", exact.path, leaky.path, "--complexity", "30..31", "--count", 40, "--json"
    )
    assert reply.json["runs"][0]["accuracy"] == {"30": 1, "31": 1}
    assert reply.json["runs"][1]["accuracy"]["30"] < 0.5
    assert len(items(reply)) == 160


def test_evaluate_on_a_file_of_stimuli(exact, cli):
    Path("new.csv").write_text(
        "Input;Target;Item\nBill;ann;=1+1\nBill’s friend’s friend’s friend’s friend;;b\n"
    )
    first, second = items(cli("evaluate", exact.path, "--input", "new.csv", "--json"))
    assert (first["target"], first["output"], first["correct"], first["Item"]) == (
        "Ann",
        "Bill",
        "False",
        "'=1+1",
    )
    assert float(first["log_probability"]) == pytest.approx(
        1 - math.log(math.e + math.exp(0.3) + 2)
    )
    assert (second["target"], second["correct"], second["split"]) == ("Bill", "True", "new")
    Path("new.csv").write_text("Ann\nZoe's child\n")
    assert (
        "'Zoe' in new.csv, line 2"
        in cli("evaluate", exact.path, "--input", "new.csv", status=2).err
    )


def test_an_analysis_takes_an_epoch(trained, cli):
    early = cli("analyze", "failure", trained.path, "--epoch", 15, "--details", 0, "--json").json[
        "runs"
    ][0]
    assert early["accuracy"] < probe.analyze("failure", trained).runs[0]["accuracy"]
    assert trained.at(15).accuracy["dev"] == pytest.approx(trained.history["dev_accuracy"][14])
    assert "It has 15, 30" in cli("analyze", "failure", trained.path, "--epoch", 7, status=2).err


def test_a_folder_of_runs_gives_a_row_each_and_a_group(cli):
    for seed in (0, 1, 2):
        handbuilt.exact(Path(f"checkpoints/study/{seed}"), seed=seed)
    shutil.copytree("checkpoints/study/0", "checkpoints/study/copy")
    data = cli("analyze", "failure", "study", "--details", 0, "--json").json
    (group,) = data["groups"]
    assert len(data["runs"]) == 4 and group["seeds"] == [0, 1, 2]
    assert group["measures"]["strategy"]["counts"] == {"compositional": 3}
    assert group["measures"]["accuracy"] == {"mean": 1, "low": 1, "high": 1, "n": 3, "perfect": 1}


def test_verify_keeps_to_its_budget(cli):
    task = testing.random_machine(states=3, words=2, seed=0)
    run = testing.network(task, cell="gru", rotated=False, examples=60, out="run")
    certificate = prove(run, task.moore, 4).certificate.text()
    Path("proof.json").write_text(certificate)
    assert "--budget" in cli("verify", "proof.json", "--budget", 1e-9, status=2).err
    assert cli("verify", "proof.json", "--budget", 1).out.startswith("Proved")
    with pytest.raises(probe.ProbeError, match="budget"):
        probe.verify(certificate, budget=1e-9)


def test_fsa_does_without_the_libraries_that_are_slowest_to_import(exact):
    script = "import sys; from probe.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "analyze", "fsa", exact.path, "--max-length", "10"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "Report:" in printed
    assert not {"sklearn", "scipy.stats", "captum", "aalpy"} & set(printed)
