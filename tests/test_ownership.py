"""Probe replaces only what it can show that it wrote."""

import json
import os
import random
import shutil
from pathlib import Path
from unittest import mock

import h5py
import psutil
import pytest
import torch
from helpers import TINY, contents

import probe
from probe import ProbeError
from probe.analysis import ANALYSES
from probe.cli.main import run as run_command
from probe.ownership.rule import RECEIPT, write_outputs
from probe.runs.belongings import MARK
from probe.training.loop import Trainer

STORED = Path(__file__).with_name("format-1")
STUDY = "seeds = 1\n[settings]\nhidden = 4\nepochs = 1"


def plant(*names, text="mine"):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def run(exact):
    return shutil.copytree(exact.path, Path("run"))


@pytest.fixture
def refused(cli, monkeypatch):
    """Checks that a command names the file in its way, does no work, and changes nothing."""

    def check(name, *command):
        before = contents(Path())
        with monkeypatch.context() as patch:
            patch.setattr("probe.analysis.driver.documents.measure_runs", None)
            patch.setattr("probe.analysis.evaluation.items.evaluate", None)
            patch.setattr(Trainer, "run_epoch", None)
            assert str(Path(name)) in cli(*command, status=2).err
        assert contents(Path()) == before

    return check


def test_force_keeps_the_users_files_at_any_depth(cli):
    cli("train", *TINY, "--record-every", 1, "--out", "run")
    mine = ["notes.txt", "plan.json", "data/raw.tsv", "data/a/b.txt", "epochs/1/x", "epochs/x/y"]
    plant(*(f"run/{name}" for name in mine))
    Path("run/empty").mkdir()
    cli("train", *TINY, "--seed", 1, "--out", "run", "--force")
    assert all(Path("run", name).read_text() == "mine" for name in mine)
    assert Path("run/empty").is_dir() and list(Path().iterdir()) == [Path("run")]
    assert probe.load("run").seed == 1 and probe.load("run").epochs == []


@pytest.mark.parametrize("flag", ["--force", "--resume"])
def test_some_other_run_json_makes_no_run(flag, refused):
    plant("exp/data/train.tsv")
    plant("exp/run.json", text='{"format_version": 1, "task": "mnist"}')
    refused("exp", "train", "--out", "exp", flag)


@pytest.mark.parametrize("damage", ["run.json", "states.h5", "weights.pt"])
def test_force_replaces_a_damaged_run(damage, run, cli):
    os.truncate(run / damage, 100)
    plant("run/data/raw.tsv")
    cli("train", *TINY, "--out", run, "--force")
    assert Path("run/data/raw.tsv").exists() and len(probe.load(run).history) == 2


@pytest.mark.parametrize("name", ["data/extra.tsv", "epochs/3/weights.pt"])
def test_a_file_that_the_new_run_would_take_for_its_own_is_refused(name, run, refused):
    plant(run / name)
    plant("words.tsv", text="a b\tx\nb a\ty\n")
    refused(
        name, "train", "data", "words.tsv", "--test", "extra=words.tsv", "--out", run, "--force"
    )


@pytest.mark.parametrize("name", ["run.partial", "run.replaced"])
@pytest.mark.parametrize("kind", ["file", "folder", "copy of the run"])
def test_the_names_that_training_borrows_may_be_the_users(name, kind, run, refused):
    if kind == "copy of the run":
        shutil.copytree(run, name)
    else:
        plant(name if kind == "file" else f"{name}/plan.json")
    refused(name, "train", "--out", run, "--force")


def test_a_copy_named_replaced_outlives_a_new_run(run, cli):
    before = contents(run.rename("run.replaced"))
    cli("train", *TINY, "--out", "run")
    assert contents(Path("run.replaced")) == before


def test_an_earlier_releases_unfinished_work_is_taken_up(run, cli):
    plant("run/notes.txt")
    shutil.copytree(STORED / "data", "run.partial")
    run.rename("run.replaced")
    plant("run.partial/plan.json", text='{"key": "0", "command": "probe train data x"}')
    plant("run.partial/.lock", text="")
    cli("train", *TINY, "--out", "run", "--force")
    assert list(Path().iterdir()) == [Path("run")] and Path("run/notes.txt").exists()
    assert not list(run.glob(".*"))


def test_notes_in_an_unfinished_run_outlive_a_failure_and_a_fresh_start(cli):
    plant(f"run.partial/{MARK}", text='{"splits": ["train"]}')
    plant("run.partial/data/notes.txt")
    cli("train", *TINY, "--optimizer", "sgd", "--learning-rate", 1e38, "--out", "run", status=2)
    cli("train", *TINY, "--out", "run")
    assert Path("run/data/notes.txt").read_text() == "mine"


def test_evaluate_does_not_overwrite_its_stimuli(run, cli, refused):
    plant("s.csv", text="input\nAnn\n")
    refused("s.csv", "evaluate", run, "--input", "s.csv", "--out", "s.csv")
    refused("s.csv", "evaluate", run, "--out", "s.csv")
    cli("evaluate", run, "--out", "items.csv")
    refused("items.csv", "evaluate", run, "--input", "items.csv", "--out", ".")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("analyze failure run", "report.html"),
        ("analyze failure run", "result.json"),
        ("analyze failure run", "tables/runs.tex"),
        ("analyze failure run", "tables"),
        ("analyze failure run", RECEIPT),
        ("report run", "tables/fsa-runs.csv"),
        ("record run", "states.h5"),
        ("sweep study.toml", "results.csv"),
        ("sweep study.toml", "curves.csv"),
        ("sweep study.toml", "report.html"),
    ],
)
def test_a_users_file_in_the_way_is_refused_before_any_work(command, name, run, refused):
    plant("study.toml", text=STUDY)
    plant(f"paper/{name}", text="key,status\n")
    refused(f"paper/{name}", *command.split(), "--out", "paper")


@pytest.mark.parametrize(
    ("command", "name"), [("analyze failure", "tables/runs.tex"), ("evaluate", "items.csv")]
)
def test_an_output_that_the_user_has_edited_is_theirs(command, name, run, cli, refused):
    cli(*command.split(), run, "--out", "paper")
    with Path("paper", name).open("a") as file:
        file.write("% my remark\n")
    refused(name, *command.split(), run, "--out", "paper")


@pytest.mark.parametrize("command", ["analyze failure", "evaluate", "record"])
def test_outputs_without_a_receipt_are_known_by_their_content(command, run, cli):
    cli(*command.split(), run, "--out", "paper")
    Path("paper", RECEIPT).unlink(missing_ok=True)
    cli(*command.split(), run, "--out", "paper")


def test_python_is_held_to_the_same_rule(run):
    result = probe.analyze("failure", run)
    name = json.loads(result.save("first").with_name("result.json").read_text())["files"][0]
    plant(f"paper/{name}")
    with h5py.File("states.h5", "w") as file:
        file["mine"] = [1]
    before = contents(Path())
    with pytest.raises(ProbeError, match="not something that probe wrote"):
        result.save("paper")
    with pytest.raises(ProbeError, match="not something"), probe.record(Gru(), "states.h5"):
        pass
    assert contents(Path()) == before


@pytest.mark.parametrize("epoch", [None, 15])
def test_a_runs_own_states_are_replaced_even_when_damaged(epoch, trained, cli):
    states = probe.load(shutil.copytree(trained.path, "run"), epoch=epoch).states_path
    states.write_text("ruined")
    cli("record", "run", *(["--epoch", epoch] if epoch else []))
    assert h5py.is_hdf5(states)


def test_a_kill_between_two_files_leaves_both_probes(monkeypatch):
    write_outputs(Path(), {"a": "old", "b": "old"})
    replace = Path.replace

    def die_at_b(draft, target):
        if target.name == "b":
            raise KeyboardInterrupt
        return replace(draft, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die_at_b)
        write_outputs(Path(), {"a": "new", "b": "new"})
    assert [Path(name).read_text() for name in "ab"] == ["new", "old"]
    write_outputs(Path(), {"a": "newer", "b": "newer"})


class Gru(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gru, self.readout = torch.nn.GRU(2, 3), torch.nn.Linear(3, 2)


WRITERS = [
    "train --hidden 4 --epochs 1 --record-every 1 --force",
    "import gru.pt --task tomita-4 --max-length 4 --force",
    "evaluate run",
    "record run",
    "analyze failure run",
    "report run",
    "sweep study.toml",
]


@pytest.fixture
def ready(run):
    """All that the writers read, with `report` cut down to one quick analysis."""
    plant("study.toml", text=STUDY)
    torch.save(Gru().state_dict(), "gru.pt")
    with mock.patch.dict(ANALYSES, {"failure": ANALYSES["failure"]}, clear=True):
        yield


@pytest.mark.parametrize("command", WRITERS)
def test_files_planted_in_and_beside_any_output_survive(command, ready, cli):
    cli(*command.split(), "--out", "first/out")
    written = sorted(path.relative_to("first") for path in contents(Path("first")))
    folders = {Path(), Path("out.partial"), Path("out.replaced"), *(p.parent for p in written)}
    names = {"notes.txt", ".lock", ".saving", "plan.json", *(path.name for path in written)}
    anywhere = sorted(folder / name for folder in folders for name in names)
    rng, refusals, survivors = random.Random(0), 0, 0
    for trial in range(6):
        chosen = [*rng.sample(anywhere, 8), rng.choice(written)]
        while True:  # after a refusal, try again with one file fewer
            top = Path(f"trial{trial}-{len(chosen)}")
            if trial % 3:
                shutil.copytree("first", top)
            planted = [top / path for path in chosen if not (top / path).exists()]
            plant(*planted)
            status = run_command([*command.split(), "--out", str(top / "out")])
            assert [p for p in planted if not p.exists() or p.read_text() != "mine"] == []
            if status == 0:
                break
            refusals += 1
            chosen.pop()
        survivors += len(planted)
    assert refusals and survivors


@pytest.mark.parametrize("command", WRITERS)
def test_nothing_is_open_when_it_is_renamed(command, ready, cli, monkeypatch):
    """Windows refuses to rename an open file, or a folder that holds one."""
    renamed = []

    def watched(rename):
        def checked(source, target):
            opened = [Path(each.path) for each in psutil.Process().open_files()]
            for moved in (Path(source).resolve(), Path(target).resolve()):
                assert [path for path in opened if path.is_relative_to(moved)] == []
            renamed.append(source)
            return rename(source, target)

        return checked

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    for _ in range(2):
        cli(*command.split(), "--out", "out")
    assert renamed
