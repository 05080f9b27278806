"""Users' own tasks, families, cells and analyses: from a file, an object or a package."""

import importlib
import json
import random
import shlex
import shutil
import sys
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path

import modules
import own_code
import pytest
import torch
from helpers import TINY, install_plugins, notebook, same_weights
from torch import nn

import probe
from probe.training.loop import Trainer

QUICK = {"hidden": 8, "epochs": 2}
SOURCE = Path(own_code.__file__).read_text()


@pytest.fixture
def mine():
    return Path(shutil.copy(own_code.__file__, "mine.py"))


@pytest.fixture
def never_trains(monkeypatch):
    monkeypatch.setattr(Trainer, "run_epoch", lambda self: pytest.fail("it began to train"))


def stored(run):
    return json.loads(Path(run, "run.json").read_text())


def test_a_tasks_options_are_flags_and_its_stored_command_repeats_it(cli, mine):
    assert "The longest string.  [4]" in cli("train", "mine.py:HasLetter", "--help").out
    cli("train", "mine.py:HasLetter", "--longest", 3, "--seed", 1, *TINY, "--out", "run")
    task = probe.load("run", code=mine).task
    assert (type(task).__name__, task.longest, task.wanted) == ("HasLetter", 3, "b")
    assert stored("run")["format_version"] == 2
    cli(*shlex.split(stored("run")["command"])[1:], "--out", "again")
    assert same_weights("run", "again")


@pytest.mark.parametrize("words", [["mine.py:HasLetter"], ["--cell", "mine.py:GATED"]])
def test_opening_a_run_runs_no_code_and_a_command_says_which_flag_to_give(cli, mine, words):
    cli("train", *words, "--recipe", "fast", *TINY)
    mine.write_text(SOURCE + "\nopen('ran', 'w').close()")
    (run,) = cli("runs", "--json").json["runs"]
    assert run["label"] == probe.load().label
    assert f"Give --code {mine.resolve()}" in cli("evaluate", status=2).err
    assert not Path("ran").exists()
    assert "its hash differs" in cli("evaluate", "--code", mine).err
    mine.write_text(SOURCE)
    assert "Warning" not in cli("evaluate", "--code", mine).err


def test_an_answer_needs_the_network_and_not_the_task(cli, mine):
    cli("train", "mine.py:HasLetter", *TINY, "--out", "run")
    mine.unlink()
    assert cli("predict", "run", "a b", "--json").json["predictions"][0]["output"] in ("yes", "no")


@pytest.mark.usefixtures("with_a_narrow_search")
def test_a_task_with_no_grammar_of_its_own_gives_its_machine():
    run = probe.train(own_code.HasLetter, cell="gru", hidden=8, epochs=10, learning_rate=0.02)
    (machine,) = probe.analyze("fsa", run).machines
    assert len(machine.states) == 2 and (machine("b a c"), machine("b c")) == ("yes", "no")


def test_naming_the_state_variable_opens_intervention():
    class Carried(own_code.HasLetter):
        state_variable = "seen"

    run = probe.train(Carried, cell="gru", hidden=8, epochs=10, learning_rate=0.02, save=False)
    assert probe.analyze("intervention", run).runs[0]["effects"]["seen subspace"]["followed"] > 0.9


def test_a_subclass_never_passes_for_its_parent():
    parent = probe.train(probe.Possessive(), recipe="fast", **QUICK)
    child = probe.train(own_code.Marked(), recipe="fast", **QUICK)
    assert child.label == f"marked {parent.label}"
    with pytest.raises(probe.ProbeError, match="needs your task, Marked"):
        probe.load(child.path, code=probe.Possessive).trace("Ann")
    assert probe.load(child.path, code=own_code.Marked).trace("Ann")["mark"].tolist() == ["x"]
    assert len(probe.analyze(own_code.SIZE, [parent, child]).groups) == 2


def test_a_subclass_of_data_keeps_its_own_settings():
    @dataclass(frozen=True)
    class Noted(probe.Data):
        name = "data"
        note: int = probe.option(0, "A setting.")

    runs = [probe.train(Noted(file=modules.REVERSALS, note=n), **QUICK) for n in (1, 2)]
    assert probe.load(runs[1].path, code=Noted).task.note == 2
    assert len(probe.analyze(own_code.SIZE, runs).groups) == 2


def test_seeds_are_grouped_but_not_across_a_field_or_an_edit(mine):
    runs = [probe.train("mine.py:HasLetter", seed=seed, **QUICK) for seed in (0, 1)]
    runs.append(probe.train(type(runs[0].task)(letters="abcd"), seed=2, **QUICK))
    mine.write_text(SOURCE.replace('"yes"', '"oui"'))
    runs.append(probe.train("mine.py:HasLetter", seed=3, **QUICK))
    assert [g["seeds"] for g in probe.analyze(own_code.SIZE, runs).groups] == [[0, 1], [2], [3]]


def test_an_edit_to_an_imported_file_counts_once_it_is_reloaded(mine, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    module = importlib.import_module("mine")
    runs = [probe.train(module.HasLetter, seed=0, **QUICK)]
    mine.write_text(SOURCE.replace('"yes"', '"certainly"'))
    runs.append(probe.train(module.HasLetter, seed=1, **QUICK))
    runs.append(probe.train(importlib.reload(module).HasLetter, seed=2, **QUICK))
    del sys.modules["mine"]
    assert [g["seeds"] for g in probe.analyze(own_code.SIZE, runs).groups] == [[0, 1], [2]]


def test_what_a_notebook_defines_reopens_from_python_alone(cli, caplog):
    first = notebook(SOURCE)
    run = probe.train(first.HasLetter, cell=first.GATED, out="run", **QUICK)
    assert "probe.load(run, code=…)" in cli("evaluate", "run", status=2).err
    again = notebook(SOURCE + "\nunrelated = 1")
    reopened = probe.load("run", code=[again.HasLetter, again.GATED])
    assert reopened.trace("a b")["hidden"].tolist() == run.trace("a b")["hidden"].tolist()
    assert "hash differs" not in caplog.text
    edited = notebook(SOURCE.replace("candidate.tanh()", "candidate.relu()"))
    with pytest.raises(probe.ProbeError, match="computes something other"):
        probe.load("run", code=[edited.HasLetter, edited.GATED]).trace("a b")
    assert "gated_step has changed" in caplog.text and "HasLetter has" not in caplog.text
    with pytest.raises(probe.ProbeError, match="--force"):
        probe.train(edited.HasLetter, cell=edited.GATED, out="run", resume=True, **QUICK)


def test_wrap_and_import_take_a_users_task(cli, mine):
    module = modules.made(modules.Stock, nn.GRU, 3)
    run = probe.wrap(module, own_code.HasLetter(), inputs=list("abc"), longest=3)
    assert (run.task.longest, run.trace("b a")["seen"].tolist()) == (3, ["False", "True"])
    torch.save(module.state_dict(), "model.pt")
    cli("import", "model.pt", "--task", "mine.py:HasLetter", "--inputs", "a,b,c", "--out", "run")
    assert "--code" in cli("evaluate", "run", status=2).err
    cli("evaluate", "run", "--code", mine)


def building(splits, *fields, **members):
    members["build"] = lambda self, seed: (self, splits)
    return make_dataclass("Mine", fields, bases=(probe.Task,), namespace=members, frozen=True)


def of_one(*example):
    return {"train": [probe.Example(*example)], "dev": [], "test": []}


SOUND = of_one(("a",), ("yes",))


class Undecorated(own_code.HasLetter):
    depth: int = probe.option(1, "A setting.")


class Longer(own_code.HasLetter):
    longest = 9


class Unseeded(own_code.HasLetter):
    def build(self, seed):
        return super().build(random.getrandbits(32))


class KeepsASecret(own_code.HasLetter):
    secret = "a"

    def build(self, seed):
        object.__setattr__(self, "secret", "b")
        return self, SOUND

    def answer(self, tokens):
        return ("yes" if self.secret == "b" else "no",)


class FirstName(probe.Possessive):
    def answer(self, tokens):
        return tokens[:1]


class OnlySplits(probe.Task):
    def build(self, seed):
        return SOUND


@pytest.mark.parametrize(
    ("task", "message"),
    [
        (Undecorated, r"put @dataclass\(frozen=True\) above it"),
        (OnlySplits, "return self, splits"),
        (probe.Task, "abstract method"),
        (building({"train": SOUND["train"]}), "no 'dev' split"),
        (building(SOUND | {"../x": []}), "cannot name a file"),
        (building(SOUND | {"train": [("a", "b")]}), "list of probe.Example"),
        (building(of_one(("a",), "yes")), "tuple of strings"),
        (building(of_one(("a b",), ("yes",))), "white space"),
        (building(of_one((), ("yes",))), "input cannot be empty"),
        (building(of_one(("a",), ("x", "y"))), "writes_sequences = True"),
        (building(SOUND, ("hidden", int, probe.option(1, ""))), "has its own --hidden"),
        (building(SOUND, ("sizes", list, probe.option(None, ""))), "must be an int"),
        (building(SOUND, ("rule", object, field(default=len))), "cannot store Mine"),
        (building(SOUND, ("size", int, field(default="3"))), "size should be a whole number"),
        (building(SOUND, variables=lambda self, tokens: {"v": []}), "a value for each token"),
        (building(SOUND, variables=lambda self, tokens: {"v": [1]}), "must be strings"),
        (building(SOUND, answer=lambda self, tokens: "yes"), "must give a tuple of strings"),
        (building(SOUND, sample=lambda *given: [("a",)]), "sample must give a list of probe.Ex"),
        (building(SOUND, scores=lambda *given: {"x": "high"}), "a number for each name"),
        (building(SOUND, ("layers", int, field(default=3))), "has its own layers"),
        (Longer, "`longest = 9` in Longer would be ignored"),
        (Unseeded, "other data each time"),
        (KeepsASecret, "Keep all that `build` draws in the dataclass's fields"),
        (building(SOUND, ("word", str, field(default="a", repr=False)))(word="b"), "given word"),
        (FirstName, "set `machine = None`"),
        (building(SOUND, scores=lambda *given: 1 / 0), r"line \d+ of test_extending.py: ZeroDiv"),
    ],
)
def test_a_faulty_task_is_refused_before_training(task, message, never_trains):
    with pytest.raises(probe.ProbeError, match=message):
        probe.train(task, **QUICK)
    assert not list(Path().glob("checkpoints/*"))


def test_an_answer_that_disagrees_with_the_data_is_warned_of(caplog):
    probe.train(building(SOUND, answer=lambda self, tokens: ("no",)), save=False, **QUICK)
    assert "Mine.answer gives ('no',) for “a”" in caplog.text


def test_a_family_learns_has_sites_and_reopens(cli, mine):
    train = "train", "mine.py:HasLetter", "--cell", "mine.py:Transformer", "--layers", 2
    reply = cli(*train, "--epochs", 6, "--learning-rate", 0.01, "--out", "run", "--json")
    assert reply.json["accuracy"]["train"] == 1
    run = probe.load("run", code=mine)
    examples = run.splits["train"]
    assert run.predict([each.text for each in examples]) == [each.target[0] for each in examples]
    assert run.trace("a b c")["blocks.1"].shape == (3, 8)
    with pytest.raises(probe.ProbeError, match="context holds 20"):
        run.predict("a " * 21)
    page = probe.analyze("diagnostic", run).save("report").read_text()
    assert "hidden = 8, layers = 2, built by its own code" in page
    cli(*shlex.split(stored("run")["command"])[1:], "--out", "again")
    assert same_weights("run", "again")


def test_a_familys_twin_has_the_weights_that_it_began_with():
    run = probe.train(own_code.HasLetter, cell=own_code.Transformer, epochs=1, learning_rate=0)
    before = run.trace("a b", untrained=True)["hidden"]
    assert run.trace("a b")["hidden"] == pytest.approx(before, abs=1e-5)


def test_a_family_trains_with_dropout_and_resumes_as_if_never_stopped(monkeypatch):
    modes = set()

    class Watched(own_code.Transformer):
        def forward(self, ids):
            if self.training and not torch.is_grad_enabled():
                pytest.fail("it was scored in training mode")
            modes.add(self.training)
            return super().forward(ids)

    probe.train(own_code.HasLetter, cell=Watched, epochs=1, save=False)
    assert modes == {True, False}
    settings = {"cell": own_code.Transformer, "epochs": 3, "keep": "last"}
    probe.train(own_code.HasLetter, out="whole", **settings)
    run_epoch = Trainer.run_epoch
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Trainer, "run_epoch", lambda t: sys.exit() if t.history else run_epoch(t))
        probe.train(own_code.HasLetter, out="resumed", **settings)
    probe.train(own_code.HasLetter, out="resumed", resume=True, **settings)
    assert same_weights("whole", "resumed")


def test_a_family_learns_to_write_sequences():
    settings = {"hidden": 32, "epochs": 25, "learning_rate": 0.02, "min_steps": 2, "keep": "last"}
    probe.train(own_code.Backwards(3), cell=own_code.Writer, out="run", patience=30, **settings)
    run = probe.load("run", code=own_code.__file__)
    assert run.accuracy["train"] > 0.8 and run.predict("a b") == ["b a"]


def test_a_family_that_diverges_says_so():
    settings = {"optimizer": "sgd", "learning_rate": 1e30, "clip": 0}
    with pytest.raises(probe.ProbeError, match="in epoch 1; if it diverged, lower"):
        probe.train(own_code.HasLetter, cell=own_code.Transformer, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cell": "lstn"}, "Unknown cell 'lstn'. Did you mean 'lstm'"),
        ({"cell": own_code.HasLetter}, "A cell is a probe.Cell"),
        ({"cell": own_code.Transformer(2, 2)}, "goes to probe.wrap"),
        ({"cell": lambda vocabulary: None}, "needs 'vocabulary'"),
        ({"cell": lambda inputs: None}, "built a NoneType"),
        ({"cell": nn.Identity}, "no logits"),
        ({"cell": lambda inputs: own_code.Transformer(inputs, 5)}, "there are 2 classes"),
        ({"cell": own_code.Transformer, "hidden": 7}, "Building own-Transformer failed at line"),
        ({"cell": own_code.Transformer, "bidirectional": True}, "takes no bidirectional"),
        ({"cell": own_code.GATED, "nonlinearity": "relu"}, "takes no nonlinearity"),
        ({"cell": probe.Family(own_code.Transformer, context=3)}, "no more than 3"),
        ({"cell": probe.Family(own_code.Transformer, sites=["nope"])}, "Unknown submodule"),
        ({"cell": probe.Cell(own_code.gated_step, 2, gates=("other",))}, "never shows it"),
    ],
)
def test_a_faulty_family_or_cell_is_refused_before_training(settings, message, never_trains):
    with pytest.raises(probe.ProbeError, match=message):
        probe.train(own_code.HasLetter, **settings)
    assert not list(Path().glob("checkpoints/*"))


@pytest.mark.usefixtures("with_a_narrow_search")
def test_a_users_cell_is_compared_with_a_built_in_one():
    def lstm(inputs, outputs, hidden):
        return own_code.Transformer(inputs, outputs, hidden)

    runs = [probe.train(own_code.HasLetter, cell=cell, **QUICK) for cell in ("lstm", lstm)]
    finding = probe.report(runs, compare="cell").findings[0]
    assert "cell own-lstm in place of lstm" in finding


def test_an_analysis_from_a_file_has_flags_json_and_a_mean_over_seeds(cli, mine):
    runs = [probe.train(seed=seed, recipe="fast", **QUICK) for seed in (0, 2)]
    reply = cli("analyze", "mine.py:SIZE", *(run.path for run in runs), "--scale", 2, "--json").json
    assert reply["analysis"] == "size"
    assert reply["runs"][0]["examples"] == 2 * len(runs[0].splits["train"])
    assert reply["groups"][0]["measures"]["own_seed"]["mean"] == 1
    assert "Over 2 seeds" in reply["findings"][0]
    assert "How much data was there?" in Path(reply["report"]).read_text()
    assert "not a probe.Analysis" in cli("analyze", "mine.py:GATED", status=2).err
    assert "not a task" in cli("train", "mine.py:GATED", status=2).err


def test_an_analysis_has_its_own_words_and_parts_and_is_blamed_for_its_errors(exact):
    analysis = probe.Analysis(
        name="names",
        measure=lambda run, options: run.name,
        summary=lambda name: {"letters": len(name)},
        finding=lambda name: f"It is {name}.",
        parts=lambda name: [probe.Chart("line", "A line", "", lambda figure: figure.subplots())],
    )
    result = probe.analyze(analysis, exact)
    assert result.findings == [f"It is {exact.name}."] and list(result.figures) == ["line"]
    for faulty, message in [
        (probe.Analysis(measure=lambda run, options: 1 / 0), "`measure` .* failed at line"),
        (probe.Analysis(measure=lambda run, options: 3), "Return a dict"),
        (probe.Analysis(measure=own_code.size, name="fsa"), "is a built-in analysis"),
    ]:
        with pytest.raises(probe.ProbeError, match=message):
            probe.analyze(faulty, exact)


@pytest.mark.usefixtures("with_a_narrow_search")
def test_plugins_go_by_their_names_and_their_runs_need_no_flag(cli, monkeypatch):
    folder = install_plugins(monkeypatch, letter="HasLetter", gated="GATED", amount="SIZE")
    assert "How much data was there?" in cli("analyze", "--help").out
    cli("train", "letter", "--longest", 3, "--cell", "gated", *TINY, "--out", "run")
    assert stored("run")["command"].startswith("probe train letter --longest 3 --cell gated")
    assert cli("analyze", "amount", "run", "--json").json["runs"][0]["examples"] == 29
    assert "amount" in [row["analysis"] for row in probe.report("run").runs]
    sys.path.remove(str(folder))
    assert "needs the plugin" in cli("evaluate", "run", status=2).err


def test_a_broken_plugin_is_named_and_stops_no_other(cli, monkeypatch):
    install_plugins(monkeypatch, broken="Missing", letter="HasLetter")
    assert "The plugin broken" in cli("train", "broken", status=2).err
    assert "Did you mean 'letter'?" in cli("train", "leter", status=2).err
