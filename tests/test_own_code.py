"""A run that needs the user's code never runs it unasked."""

import html
import json
from pathlib import Path

import modules
import numpy as np
import pytest
import torch
from modules import made, wrapped

import probe
from probe import ProbeError

SOURCE = """
from pathlib import Path

import modules

Path("ran").touch()


def build():
    return modules.TimeFirst()


def call(model, ids):
    return model(ids.T)
"""
IMPORT = ("import", "w.pt", "--task", "tomita-4", "--max-length", 6, "--out", "run")
PHRASE = "0 1 0 0"


@pytest.fixture
def module(cli):
    """It has been imported as `run`, from `mine.py`."""
    Path("mine.py").write_text(SOURCE)
    module = made(modules.TimeFirst, seed=3)
    torch.save(module.state_dict(), "w.pt")
    cli(*IMPORT, "--model", "mine.py:build", "--forward", "mine.py:call")
    Path("ran").unlink()
    Path("mine.py").write_text(SOURCE + "\n# not yet run in this process\n")
    return module


def test_without_the_flag_a_command_refuses_and_names_it(module, cli):
    for command in (("predict", "run", PHRASE), ("analyze", "fsa", "run"), ("evaluate", "run")):
        assert "--code mine.py" in cli(*command, status=2).err
    assert "TimeFirst" in cli("runs", ".").out and probe.load("run").accuracy
    assert not Path("ran").exists()


def test_with_the_flag_it_gives_the_modules_answers_and_warns_of_a_changed_file(module, cli):
    reply = cli("predict", "run", PHRASE, "--code", "mine.py", "--json")
    expected = modules.own_logits(module, PHRASE.split()).log_softmax(0).max().item()
    assert reply.json["predictions"][0]["log_probability"] == pytest.approx(expected, abs=1e-6)
    assert "hash differs" in reply.err
    Path("mine.py").write_bytes(SOURCE.replace("\n", "\r\n").encode())
    assert not cli("predict", "run", PHRASE, "--code", "mine.py").err


def test_code_that_now_computes_something_else_is_refused(module):
    Path("mine.py").write_text(SOURCE.replace("ids.T", "ids.T.flip(0)"))
    with pytest.raises(ProbeError, match="computes something other"):
        probe.load("run", code="mine.py").predict(PHRASE)


def test_a_run_from_a_notebook_reopens_only_from_python(cli):
    module, forward = made(modules.TimeFirst), lambda model, ids: model(ids.T)
    run = wrapped(module, forward=forward, save=True, out="run")
    assert "probe.load(run, model=…, forward=…)" in cli("predict", "run", PHRASE, status=2).err
    other = made(modules.TimeFirst, seed=1)
    again = probe.load("run", model=other, forward=forward)
    np.testing.assert_array_equal(again.logits(PHRASE), run.logits(PHRASE))
    assert not other.first.equal(module.first)


def test_a_stock_module_imported_with_its_code_needs_none(cli):
    torch.save(made(modules.Stock).state_dict(), "w.pt")
    cli(*IMPORT, "--model", f"{modules.__file__}:Stock")
    assert json.loads(Path("run/run.json").read_text())["format_version"] == 1
    assert cli("predict", "run", PHRASE).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--forward", "mine.py:call"], "--forward needs the model's code"),
        (["--model", "mine.py:bild"], "build"),
        (["--model", "gone.py:build"], "No file gone.py"),
        (["--model", "mine.py:call"], "takes no arguments"),
        (["--model", f"{modules.__file__}:Looped"], "do not fit Looped"),
    ],
)
def test_a_mistake_in_naming_code_is_named(flags, message, module, cli):
    assert message in cli(*IMPORT[:-1], "other", *flags, status=2).err
    assert not Path("other").exists()


def test_a_report_says_how_to_open_the_run_again(module):
    page = probe.analyze("failure", probe.load("run", code="mine.py")).save("out").read_text()
    assert "--out run\nprobe analyze failure run --code mine.py" in html.unescape(page)


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("model", {"input_ids": []}, "an id for each word"),
        ("model", {"output_ids": [0, 5]}, "an id for each word"),
        ("vocabulary", {"inputs": ["0", "2"]}, "which the vocabulary in its run.json lacks"),
    ],
)
def test_a_manifest_that_contradicts_itself_is_refused(part, change, message, module, cli):
    stored = json.loads(Path("run/run.json").read_text())
    Path("run/run.json").write_text(json.dumps(stored | {part: stored[part] | change}))
    assert message in cli("evaluate", "run", "--code", "mine.py", status=2).err
