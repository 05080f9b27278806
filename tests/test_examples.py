"""The tutorial, the guide to extending probe, and the worked analyses all run."""

import re
import runpy
import shlex
import sys
from functools import cache
from pathlib import Path

import pytest

import probe
from probe import testing
from probe.analysis.intervention.subspace import search

ROOT = Path(__file__).parents[1]
PRINTS = {
    "finite_state.py": "networks learned the task's machine",
    "weight_decay_and_strategy.py": "weight_decay=0.0",
    "antecedent_attention.py": "the weight on a withheld antecedent",
    "decodable_but_unused.py": "first_name",
    "proved_right.py": "For 2 of 2 seeds, the network is proved right at every length",
    "own_network.py": "machine",
    "counting.py": "Of 2 networks",
    "why_it_drifts.py": "loops followed",
    "language_model.py": "follows the task's own 4-state machine",
    "why_it_attends.py": "with a reflexive's attention, X V Y gives X in 100%",
    "binding_without_attention.py": "Seed 0: told that it wrote Y for X, it repeats Y in",
    "encoded_or_copied.py": "her median rank as subject",
}
ONE_SEED = ("why_it_attends.py", "binding_without_attention.py", "encoded_or_copied.py")
SHORTER = {
    "fsa": {"max_length": 30, "walks": 100},
    "dynamics": {"max_length": 40, "loops": 10},
    "memory": {"max_depth": 12},
    "failure": {"count": 100},
}


def python_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_tutorial_goes_from_training_to_a_finding(capsys):
    exec(python_in("docs/tutorial.md"), {})
    assert "the task's own 5-state machine" in capsys.readouterr().out
    assert Path("reports/tutorial/report.html").exists()


def test_the_page_on_generated_networks_runs(capsys):
    exec(python_in("docs/testing.md"), {})
    assert "Drifts" in capsys.readouterr().out


def test_the_guides_code_and_commands_run(cli):
    page = (ROOT / "docs/extending.md").read_text()
    *definitions, usage = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    Path("mine.py").write_text("\n".join(definitions))
    shell = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    commands = [shlex.split(line) for line in re.findall(r"^probe (.*)", shell, re.MULTILINE)]
    for words in commands:
        cli(*words, *(["--epochs", 2] if words[0] == "train" else []))
    assert len(commands) > 4 and len(list(Path("reports").glob("*/report.html"))) == 2
    notebook = {"__name__": "notebook"}
    exec("\n".join([*definitions, usage]), notebook)
    assert 0 < notebook["result"].runs[0]["saturated"] < 1


@cache
def small_writer(experiment, cell, train):
    """Good enough to give each subject an answer of its own."""
    task = probe.Reflexive(experiment=experiment, female_names=8, male_names=1)
    settings = {"recipe": "fast", "hidden": 32, "learning_rate": 0.02, "epochs": 6}
    return train(task, cell=cell, attention="none", save=False, **settings)


@pytest.mark.parametrize("script", sorted(path.name for path in ROOT.glob("analyses/*.py")))
@pytest.mark.usefixtures("with_a_narrow_search")
def test_a_worked_analysis_runs(script, monkeypatch, capsys, trained, pointer):
    """With small networks in place of those that take minutes to train, and no reports drawn."""
    train, analyze = probe.train, probe.analyze

    def briefly(name, runs, **options):
        return analyze(name, runs, **SHORTER.get(name, {}) | options)

    def quickly(task=None, **settings):
        match script:
            case "decodable_but_unused.py":
                return trained
            case "why_it_attends.py":
                return pointer
            case "binding_without_attention.py" | "encoded_or_copied.py":
                cell = settings["cell"].replace("srn", "gru")
                return small_writer(task.experiment, cell, train)
            case "proved_right.py":
                machine = testing.machine(0, lambda _, word: int(word == "1"), bool, "01")
                exact = {"cell": "gru", "rotated": False, "examples": 60}
                return testing.network(machine, seed=settings["seed"], **exact)
        smaller = {"female_names": 3, "male_names": 1} if isinstance(task, probe.Reflexive) else {}
        return train(task, **settings | smaller | {"hidden": 16, "epochs": 2})

    monkeypatch.setattr(probe, "train", quickly, raising=False)
    monkeypatch.setattr(probe, "analyze", briefly, raising=False)
    monkeypatch.setattr(probe.Result, "save", lambda result, folder: folder)
    monkeypatch.setattr(search, "UPDATES", 5)
    monkeypatch.setattr(sys, "argv", [script, "1" if script in ONE_SEED else "2"])
    runpy.run_path(str(ROOT / "analyses" / script), run_name="__main__")
    assert PRINTS[script] in capsys.readouterr().out


def test_the_public_surface_is_what_the_docs_describe():
    described = set(
        re.findall(r"^\| `(?:probe\.)(\w+)", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    )
    assert described == set(probe.__all__)
    assert all(getattr(probe, name) for name in probe.__all__)
