"""A report's "To reproduce this", run in an empty folder, gives the same findings."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import own_code
import pytest
import torch
from helpers import notebook

import probe
from probe.analysis.driver.inquiry import Inquiry
from probe.analysis.driver.reproducing import reproduction
from probe.usercode import load_named

SMALL = {"hidden": 6, "epochs": 2, "recipe": "fast", "record": False}
SMALL_FLAGS = ("--hidden", 6, "--epochs", 2, "--recipe", "fast", "--no-record")
MINE = """
import probe
from torch import nn

def ends_in_a(tokens):
    return tokens[-1] == "a"

def build():
    return nn.Sequential(nn.Embedding(2, 4), nn.Linear(4, 2))

class Summing(nn.Embedding):
    def __init__(self):
        super().__init__(2, 2)

def last(model, ids):
    return model(ids).sum(dim=1)

def exactly(run, options):
    return {"logits": str(run.logits([run.splits["train"][0].input]).tolist())}

EXACT = probe.Analysis(measure=exactly)
"""
PHRASES = [f"{name} 's {kin}" for name in ("Ann", "Bill", "Donna") for kin in ("child", "friend")]


@pytest.fixture(autouse=True)
def with_my_files(in_an_empty_folder, monkeypatch):
    """A whole report then has one quick analysis."""
    monkeypatch.setattr("probe.analysis.driver.documents.known_analyses", lambda: ["geometry"])
    Path("mine.py").write_text(MINE)


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Two seeds of two conditions, whose folders have the same names."""
    folder = tmp_path_factory.mktemp("elsewhere")
    return [
        probe.train(cell=cell, seed=seed, record_every=1, out=folder / cell / str(seed), **SMALL)
        for cell in ("srn", "gru")
        for seed in (0, 1)
    ]


def script_in(page):
    return html.unescape(re.search(r"To reproduce this.*?<pre[^>]*>(.*?)</pre>", page, re.S)[1])


def script_of(result):
    return script_in(html.unescape(result._repr_html_()))


def comments_in(script):
    return " ".join(line[2:] for line in script.splitlines() if line.startswith("# "))


def findings_in(data):
    return [finding for each in data.get("analyses", [data]) for finding in each["findings"]]


@pytest.fixture
def repeat(cli, tmp_path_factory, monkeypatch):
    """Runs a script in this process, in a folder that has only the files that it asks for."""

    def run(script, **defined):
        empty = tmp_path_factory.mktemp("empty")
        for name in re.findall(r"[\w.]+\.(?:py|tsv|txt|pt|h5)\b", comments_in(script)):
            if Path(name).exists():
                shutil.copy(name, empty)
        monkeypatch.chdir(empty)
        shell, _, python = script.partition("python - <<'END'\n")
        for words in filter(None, (shlex.split(line, comments=True) for line in shell.split("\n"))):
            assert words[0] == "probe"
            data = cli(*words[1:], "--json").json
        if not python:
            return findings_in(data)
        exec(python.removesuffix("END"), defined)
        return defined["result"].findings

    return run


@pytest.fixture
def is_repeated(cli, repeat):
    """Checks the script on a command's page, and returns it."""

    def check(*words):
        data = cli(*words, "--json").json
        script = script_in(Path(data["report"]).read_text())
        assert repeat(script) == findings_in(data)
        return script

    return check


def test_runs_are_trained_into_the_folders_that_are_analysed(cli, is_repeated):
    for seed in (0, 1):
        cli("train", *SMALL_FLAGS, "--seed", seed, "--out", f"my runs/seed{seed}")
    script = is_repeated(
        "analyze", "fsa", "my runs", "--max-length", 8, "--walks", 5, "--details", 0
    )
    assert "--seed 1 --out 'my runs/seed1'" in script and "your own" not in script


def test_the_latest_run_is_named_though_the_folder_has_others(cli, is_repeated):
    for decay in (0, 0.1):
        cli("train", *SMALL_FLAGS, "--weight-decay", decay)
    assert is_repeated("analyze", "mine.py:EXACT").count("probe train") == 1


@pytest.mark.parametrize(
    "asked", ["report --compare cell", "analyze mine.py:EXACT --epoch 1", "report --epoch all"]
)
def test_runs_from_elsewhere_are_made_again_here(asked, elsewhere, is_repeated):
    runs = elsewhere[:1] if "all" in asked else elsewhere
    script = is_repeated(*asked.split(), *(run.path for run in runs), "--details", 0)
    assert str(runs[0].path.parent) not in script


def test_a_file_of_inputs_is_asked_for(elsewhere, is_repeated):
    Path("new.txt").write_text("\n".join(PHRASES))
    script = is_repeated("analyze", "geometry", elsewhere[0].path, "--input", "new.txt")
    assert "needs your own files, and any that they read: new.txt" in script


def test_data_and_code_are_asked_for_even_if_they_have_moved(cli, is_repeated):
    Path("d.tsv").write_text("".join(f"{n:b}\t{n % 2}\n" for n in range(40)))
    cli("train", "data", "d.tsv", "--tokens", "characters", *SMALL_FLAGS, "--out", "data")
    language = "language", "mine.py:ends_in_a", "--alphabet", "ab", "--examples", 40
    cli("train", *language, "--max-length", 5, *SMALL_FLAGS, "--out", "code")
    script = is_repeated("analyze", "mine.py:EXACT", "data", "code", "--code", "mine.py")
    assert "they read: d.tsv, mine.py" in script
    Path("d.tsv").unlink()
    assert "they read: d.tsv" in script_of(probe.analyze("mine.py:EXACT", "data"))


def test_a_file_that_changed_between_two_runs_is_pointed_out():
    runs = []
    for label in ("odd", "even"):
        Path("mine.tsv").write_text("".join(f"{n % 3} {n}\t{label}{n % 2}\n" for n in range(12)))
        runs.append(probe.train(probe.Data("mine.tsv"), hidden=2, epochs=1, out=label))
    warning = "name mine.tsv were not all made from the same data"
    assert warning in comments_in("\n".join(reproduction(Inquiry(), runs)))
    assert warning not in comments_in("\n".join(reproduction(Inquiry(), runs[:1])))


def test_an_imported_run_is_imported_again(cli, is_repeated):
    torch.save(notebook(MINE).build().state_dict(), "w.pt")
    model = "--model", "mine.py:build", "--forward=mine.py:last"
    cli("import", "w.pt", "--task", "tomita-4", "--max-length", 5, *model, "--out=old", "--force")
    Path("old").rename("renamed")
    script = is_repeated("analyze", "mine.py:EXACT", "renamed", "--code", "mine.py")
    assert "they read: w.pt, mine.py" in script and "--force" not in script


def test_a_wrapped_run_is_opened_where_it_is_with_its_code(repeat):
    model, forward = load_named("mine.py:Summing")(), load_named("mine.py:last")
    run = probe.wrap(model, "tomita-4", forward=forward, examples=40, out="wrapped")
    result = probe.analyze("mine.py:EXACT", run)
    script = script_of(result)
    assert "No command makes wrapped again" in script and repeat(script) == result.findings


def test_a_call_from_python_becomes_a_command_where_it_can(repeat):
    result = probe.analyze("geometry", probe.train(save=False, **SMALL), variable=["referent"])
    script = script_of(result)
    assert "--variable referent" in script and repeat(script) == result.findings


@pytest.mark.skipif(not shutil.which("bash") or os.name == "nt", reason="it needs a POSIX shell")
def test_a_shell_runs_what_only_python_can_ask(exact):
    result = probe.analyze("geometry", exact, input=PHRASES)
    script = script_of(result)
    assert f"needs its folder, {exact.path}" in comments_in(script)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert shell.stdout.splitlines()[1:] == result.findings, shell.stderr


def test_each_run_is_taken_at_its_own_epoch(elsewhere, repeat):
    result = probe.analyze("mine.py:EXACT", [elsewhere[0].at(1), elsewhere[0], elsewhere[2].at(2)])
    script = script_of(result)
    assert script.count("probe train") == 2 and repeat(script) == result.findings


def test_what_a_notebook_defines_is_asked_for(repeat):
    mine = notebook(Path(own_code.__file__).read_text() + MINE)
    result = probe.analyze(mine.EXACT, probe.train(mine.HasLetter, **SMALL))
    script = script_of(result)
    assert "your own HasLetter, which must be defined" in comments_in(script)
    assert "Your analysis, exactly, has no file" in comments_in(script)
    assert repeat(script, HasLetter=mine.HasLetter, exactly=mine.EXACT) == result.findings


def test_what_no_script_can_make_is_said_plainly(elsewhere):
    mine = notebook(MINE)

    def said(run, analysis="mine.py:EXACT", **options):
        return comments_in(script_of(probe.analyze(analysis, run, details=0, **options)))

    def wrapped(**keywords):
        return probe.wrap(mine.build(), "tomita-4", forward=mine.last, examples=40, **keywords)

    assert "was never saved, and no command makes it" in said(wrapped(save=False))
    assert "Give your model, forward in place of the dots" in said(wrapped())
    of_a_list = probe.train([(" ".join(f"{n:b}"), str(n % 2)) for n in range(40)], **SMALL)
    assert f"needs its folder, {of_a_list.path}" in said(of_a_list)
    assert "your own variable in place of the dots" in said(elsewhere[0], "geometry", variable=len)


def test_a_recording_is_asked_for(is_repeated):
    model = torch.nn.Sequential(torch.nn.Embedding(3, 4), torch.nn.GRU(4, 4, batch_first=True))
    with probe.record(model, "states.h5", inputs=list("abc")):
        model(torch.randint(3, (30, 6), generator=torch.Generator().manual_seed(0)))
    assert "needs your own files" in is_repeated("analyze", "geometry", "states.h5")


@pytest.mark.parametrize("stored", ["touch mark", "probe train; touch mark", "probe train 'x"])
def test_a_stored_command_stays_one_of_probes(stored, elsewhere):
    path = shutil.copytree(elsewhere[0].path, Path("run")) / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"command": stored}))
    script = script_of(probe.analyze("mine.py:EXACT", "run"))
    assert "touch" not in script and "No command makes run again" in script
