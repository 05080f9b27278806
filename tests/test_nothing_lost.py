"""Kills, full disks, rivals and stale files."""

import multiprocessing
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, contents, same_weights, wait_for

import probe
from probe import ProbeError
from probe.cli.main import run as run_command
from probe.runs.staging import staging

LONG = ("--hidden", 8, "--curriculum", "none", "--epochs", 25, "--patience", 99)
SLOW_TO_IMPORT = ["pytest", "probe.cli.main", "probe.training.train", "torch._dynamo"]
"""PyTorch imports the last as it makes its first optimiser."""


def exit_with_status_of(arguments):
    sys.exit(run_command(arguments))


@pytest.fixture
def start():
    """Starts a command in a process of its own, forked from one that has loaded torch."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(SLOW_TO_IMPORT)
    processes = []

    def started(*arguments):
        process = context.Process(target=exit_with_status_of, args=[list(map(str, arguments))])
        process.start()
        processes.append(process)
        return process

    yield started
    for process in processes:
        process.kill()
        process.join()


def statuses(processes):
    wait_for(lambda: not any(each.is_alive() for each in processes))
    return [each.exitcode for each in processes]


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill"])
def test_a_stopped_training_harms_no_earlier_run_and_resumes(stop, cli, spawn, start):
    cli("train", *TINY, "--out", "run")
    before = contents(Path("run"))
    command = ("train", *LONG, "--out", "run", "--force")
    has_an_epoch = Path("run.partial/progress.pt").exists
    if stop == "kill":
        training = start(*command)
        wait_for(has_an_epoch)
        training.kill()
        assert statuses([training]) == [-signal.SIGKILL]
    else:  # the program itself, which must end without a traceback
        training = spawn(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_for(has_an_epoch)
        training.send_signal(signal.SIGINT)
        assert "Traceback" not in training.communicate()[1] and training.returncode != 0
    assert contents(Path("run")) == before
    assert [row["name"] for row in cli("runs", ".", "--json").json["runs"]] == ["run"]
    assert "Resuming after epoch" in cli("train", *LONG, "--out", "run", "--force", "--resume").err
    cli("train", *LONG, "--out", "unbroken")
    assert same_weights("run", "unbroken") and not Path("run.partial").exists()


def test_a_kill_between_two_renames_says_where_the_run_is(cli, monkeypatch):
    cli("train", *TINY, "--out", "run")
    Path("run/notes.txt").write_text("mine")
    rename = Path.rename

    def die_at_the_second(path, target):
        if path.name == "run.partial":
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", die_at_the_second)
        cli("train", *TINY, "--seed", 1, "--out", "run", "--force", status=130)
    assert "whole in run.replaced" in cli("predict", "run", "Ann", status=2).err
    cli("train", *TINY, "--seed", 1, "--out", "run", "--force", "--resume")
    assert probe.load("run").seed == 1 and Path("run/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "room"),
    [
        ("record run", 1000),
        ("record run", 100_000),
        ("train --epochs 1 --out run --force", 100_000),
        ("analyze geometry run --out report", 20_000),
        ("evaluate run --complexity 9 --out report", 20_000),
    ],
)
def test_a_full_disk_leaves_earlier_files_whole(command, room, exact, cli):
    shutil.copytree(exact.path, "run")
    earlier = ("analyze", "failure") if command.startswith("analyze") else ("evaluate",)
    cli(*earlier, "run", "--out", "report")
    before, limits = contents(Path()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        reply = cli(*command.split(), status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Could not write" in reply.err and contents(Path()) == before
    cli(*command.split())


def test_two_trainings_started_together_each_get_a_run(start):
    assert statuses([start("train", *TINY) for _ in range(2)]) == [0, 0]
    first, second = Path("checkpoints").iterdir()
    assert same_weights(first, second)


def test_a_run_that_is_being_made_is_left_alone(tmp_path):
    with staging(tmp_path / "run", force=False) as partial:
        (partial / "weights.pt").write_text("theirs")
        with pytest.raises(ProbeError, match="Another process"):
            probe.train(out="run", force=True)
    assert Path("run/weights.pt").read_text() == "theirs"


def test_recording_beside_an_analysis_harms_neither(exact, start):
    run = probe.load(shutil.copytree(exact.path, "run"))
    expected = run.trace("Ann's child")["hidden"]
    recordings = [start("record", "run") for _ in range(2)]
    while any(each.is_alive() for each in recordings):
        np.testing.assert_array_equal(run.trace("Ann's child")["hidden"], expected)
        time.sleep(0.01)
    assert statuses(recordings) == [0, 0]
    assert {path.name for path in contents(Path("run"))} == {
        path.name for path in contents(exact.path)
    }


def test_a_read_only_run_can_be_analysed(exact):
    run = shutil.copytree(exact.path, Path("run"))
    (run / "states.h5").unlink()
    everything = [run, *run.rglob("*")]
    for path in everything:
        path.chmod(0o555)
    stamps = [path.stat().st_mtime_ns for path in everything]
    assert probe.analyze("geometry", run).runs[0]["status"] == "ok"
    # Permissions do not bind root, so look too for any sign of a write.
    assert [path.stat().st_mtime_ns for path in [run, *run.rglob("*")]] == stamps


@pytest.mark.parametrize("fault", ["other weights", "damaged"])
def test_states_that_are_not_the_runs_are_noticed_and_not_used(fault, exact, leaky, caplog):
    run = probe.load(shutil.copytree(exact.path, "run"))
    foreign = (leaky.path / "states.h5").read_bytes()
    Path("run/states.h5").write_bytes(foreign if fault == "other weights" else foreign[:5000])
    assert run.trace("Ann's child")["hidden"][-1].max() == 1
    assert fault in caplog.text


def test_changed_weights_are_noticed(exact, leaky, caplog):
    shutil.copy(leaky.path / "weights.pt", shutil.copytree(exact.path, "run"))
    assert probe.load("run").trace("Ann's child")["hidden"][-1].max() == pytest.approx(0.95**2)
    assert "has changed since the run was made" in caplog.text and "other weights" in caplog.text
