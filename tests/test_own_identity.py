"""A user's run is never pooled with, reopened as, or said to be made by, other code."""

import sys
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import own_code
import pytest
import torch
from helpers import install_plugins, notebook, same_weights

import probe
from probe.analysis import ANALYSES
from probe.tasks.naming import as_task
from probe.training.plan import Plan
from probe.training.train import train

QUICK = {"hidden": 8, "epochs": 1}
SOURCE = Path(own_code.__file__).read_text()
FACTORY = """
def finding(letter):
    class Finds(HasLetter):
        def answer(self, tokens):
            return (str(letter in tokens),)
    return Finds

A, B = finding("a"), finding("b")
"""
USES_VALUE = """
import pathlib, re, types, numpy, own_code, pandas, torch
VALUE = {}
count = {}
class Mine(own_code.HasLetter):
    def answer(self, tokens):
        return VALUE, tokens.count
"""


def key(task, **settings):
    return Plan.of(as_task(task), settings).key


@pytest.mark.parametrize(
    "value",
    [
        "re.compile('a{}')",
        "types.SimpleNamespace(k={})",
        "pathlib.Path('{}.txt')",
        "torch.nn.Dropout(0.{})",
        "'{}'.count",
        "pandas.DataFrame([{}])",
    ],
)
def test_any_value_that_a_notebooks_task_uses_is_part_of_its_key(value):
    one, same, other = (
        key(notebook(USES_VALUE.format(value.format(number), 0)).Mine) for number in (1, 1, 2)
    )
    assert one == same != other


@pytest.mark.parametrize(
    ("first", "second"),
    [("[[1], 2]", "[[1, 2]]"), ("[a := [0], b := [1], a]", "[a := [0], b := [1], b]")],
)
def test_so_is_the_way_that_values_are_nested_and_repeated(first, second):
    one, other = (key(notebook(USES_VALUE.format(value, 0)).Mine) for value in (first, second))
    assert one != other


def test_a_generators_state_and_a_namesake_of_an_attribute_are_not():
    sources = (USES_VALUE.format("numpy.random.default_rng()", count) for count in (1, 2))
    assert len({key(notebook(source).Mine) for source in sources}) == 1


def test_a_files_family_is_told_apart_by_a_forward_from_elsewhere():
    forwards = (lambda model, ids: model(ids), lambda model, ids: model(ids.flip(1)))
    families = [probe.Family(own_code.Transformer, forward=each) for each in forwards]
    assert key("tomita-4", cell=families[0]) != key("tomita-4", cell=families[1])


def test_tasks_of_one_name_in_one_file_are_two_conditions():
    Path("mine.py").write_text(SOURCE + FACTORY)
    grid = {"task": ["mine.py:A", "mine.py:B"]}
    result = probe.sweep({"seeds": 1, "settings": QUICK, "grid": grid})
    assert result.results["task_code"].nunique() == 2


def test_of_two_objects_with_one_name_a_run_takes_its_own():
    tasks = [notebook(SOURCE.replace('"yes"', f'"{word}"')).HasLetter for word in ("oui", "ja")]
    run = probe.train(tasks[0], **QUICK)
    assert type(probe.load(run.path, code=tasks).task) is tasks[0]


def test_a_file_never_gets_another_folders_neighbour(request):
    request.addfinalizer(lambda: sys.modules.pop("constants_beside", None))
    for folder, size in {"first": 1, "copy": 1, "second": 2}.items():
        Path(folder).mkdir()
        Path(folder, "mine.py").write_text(SOURCE + "import constants_beside")
        Path(folder, "constants_beside.py").write_text(f"SIZE = {size}")
    assert key("first/mine.py:HasLetter") == key("copy/mine.py:HasLetter")
    with pytest.raises(probe.ProbeError, match="imports constants_beside, but would get"):
        key("second/mine.py:HasLetter")


@pytest.mark.parametrize(
    ("cell", "before", "after"),
    [
        ("mine.py:GATED", "candidate.tanh()", "-candidate.tanh()"),
        ("mine.py:Transformer", "states.mean(dim=1)", "states[:, 0]"),
        ("gru", "self.wanted in tokens else", "self.wanted not in tokens else"),
    ],
)
def test_code_that_now_computes_something_else_is_refused(cell, before, after):
    (mine := Path("mine.py")).write_text(SOURCE)
    path = probe.train("mine.py:HasLetter", cell=cell, record_every=1, **QUICK).path
    mine.write_text(SOURCE.replace('"seen"', '"found"'))
    assert len(probe.load(path, code=mine).trace("a b")["found"]) == 2
    mine.write_text(SOURCE.replace(before, after))
    for epoch in (None, 1):
        with pytest.raises(probe.ProbeError, match="than when the run was made"):
            probe.load(path, code=mine, epoch=epoch).trace("a b")


class Reservoir(own_code.Transformer):
    def __init__(self, inputs, outputs):
        super().__init__(inputs, outputs)
        self.fixed = torch.tensor(self.draw(), dtype=torch.float32)

    def draw(self):
        return np.random.randn(2, 2)

    def forward(self, ids):
        return super().forward(ids) @ self.fixed


class Unseeded(Reservoir):
    def draw(self):
        return np.random.default_rng().normal(size=(2, 2))


class Annealed(Reservoir):
    def forward(self, ids):
        if self.training:
            self.fixed = self.fixed * 0.9
        return super().forward(ids)


class Detached(Reservoir):
    def forward(self, ids):
        return super().forward(ids).detach()


VECTORS = torch.ones(3, 8)


@pytest.mark.parametrize("is_frozen", [True, False])
def test_members_of_a_family_share_no_weights_that_train(is_frozen):
    def pretrained(inputs, outputs):
        module = own_code.Transformer(inputs, outputs)
        module.words = torch.nn.Embedding.from_pretrained(VECTORS, freeze=is_frozen)
        return module

    refusal = pytest.raises(probe.ProbeError, match=r"has the same words\.weight")
    with nullcontext() if is_frozen else refusal:
        probe.train(own_code.HasLetter, cell=pretrained, epochs=1, save=False)
    assert (VECTORS == 1).all()


def test_a_family_that_draws_from_numpy_reopens_as_itself():
    run = probe.train(own_code.HasLetter, cell=Reservoir, epochs=1)
    assert (probe.load(run.path, code=Reservoir).logits("a b") == run.logits("a b")).all()


@pytest.mark.parametrize(
    ("family", "message"),
    [(Unseeded, "another network each time"), (Annealed, "buffer"), (Detached, "no gradient")],
)
def test_a_family_that_could_not_be_trained_and_reopened_fails_its_check(family, message):
    with pytest.raises(probe.ProbeError, match=message):
        probe.check(family)


@pytest.mark.parametrize("task", [own_code.HasLetter(letters="abcd"), probe.Possessive(people=6)])
def test_what_no_command_could_train_is_given_as_a_call_that_repeats_it(task):
    defined = vars(notebook(SOURCE))
    run = probe.train(task, cell=defined["Transformer"], recipe="fast", **QUICK)
    assert same_weights(run.path, eval(run.manifest.command, defined).path)


def interrupted(task, **settings):
    def stop(trainer):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(Plan.of(task, settings), Path("run"), hooks=[stop])


def test_a_run_that_only_a_call_could_train_is_resumed(caplog):
    task, settings = own_code.HasLetter(letters="ab"), QUICK | {"epochs": 2}
    interrupted(task, **settings)
    with caplog.at_level("INFO", "probe"):
        probe.train(task, out="run", resume=True, **settings)
    assert "Resuming after epoch 1" in caplog.text


def test_a_field_with_no_flag_is_in_the_command_and_in_a_studys_table():
    tasks = [own_code.HasLetter(letters=letters) for letters in ("ab", "abcd")]
    assert "HasLetter(letters='ab')" in Plan.of(tasks[0], {}).command
    result = probe.sweep({"seeds": 1, "settings": QUICK, "grid": {"task": tasks}})
    assert "has-letter letters=abcd" in next(iter(result.tables.values())).to_csv()


def test_a_subclass_with_other_answers_trains_once_it_disowns_its_parents_machine():
    class First(probe.Possessive):
        machine = None

        def answer(self, tokens):
            return tokens[:1]

    run = probe.train(First, recipe="fast", save=False, **QUICK)
    assert probe.analyze("fsa", run, max_length=4).runs[0]["status"] == "ok"


def test_labels_tell_a_subclass_from_its_parent_and_one_complexity_from_another():
    class Left(probe.Possessive):
        pass

    @dataclass(frozen=True)
    class Deep(own_code.HasLetter):
        complexity: int = probe.option(1, "A setting.")

    assert Plan.of(Left(), {}).name != Plan.of(probe.Possessive(), {}).name
    runs = [probe.train(Deep(complexity=n), save=False, **QUICK) for n in (1, 2)]
    assert probe.analyze(own_code.SIZE, runs).groups[1]["label"].endswith("complexity=2")


def test_test_inputs_that_were_trained_on_are_warned_of():
    class Leaky(own_code.HasLetter):
        def build(self, seed):
            task, splits = super().build(seed)
            return task, splits | {"test": splits["test"] + splits["train"][:3]}

    run = probe.train(Leaky, save=False, **QUICK)
    assert run.manifest.warnings == ["3 of the 8 test inputs are in the training set too."]


def test_a_plugin_may_name_an_attribute_and_one_that_fails_stops_no_report(monkeypatch):
    folder = install_plugins(monkeypatch, inner="Box.cell", faulty="FAULTY")
    added = "class Box: cell = GATED\nFAULTY = probe.Analysis(measure=lambda *given: 1 / 0)"
    (folder / "installed_code.py").write_text(SOURCE + added)
    path = probe.train("tomita-4", examples=50, cell="inner", **QUICK).path
    with mock.patch.dict(ANALYSES, {"failure": ANALYSES["failure"]}, clear=True):
        report = probe.report(path).save("report").read_text()
    assert "of the analysis faulty failed" in report and "Which strategy explains" in report


def test_a_figure_cannot_replace_the_name_of_its_run(exact):
    with pytest.raises(probe.ProbeError, match="its own 'run'"):
        probe.analyze(probe.Analysis(measure=lambda run, options: {"run": 1}), exact)
