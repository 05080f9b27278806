"""The tutorial, the guide to extending probe, and the worked analyses all run."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import probe

ROOT = Path(__file__).parents[1]
PRINTS = {
    "finite_state.py": "networks learned the task's machine",
    "weight_decay_and_strategy.py": "weight_decay=0.0",
    "antecedent_attention.py": "the weight on a withheld antecedent",
    "decodable_but_unused.py": "first_name",
    "proved_right.py": "is proved right at every length",
    "own_network.py": "machine",
    "counting.py": "Of 2 networks",
    "why_it_drifts.py": "loops followed",
    "language_model.py": "follows the task's own 4-state machine",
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


@pytest.mark.parametrize("script", sorted(path.name for path in ROOT.glob("analyses/*.py")))
def test_a_worked_analysis_runs(script, monkeypatch, capsys, trained):
    """With small networks in place of those that take minutes to train."""
    train = probe.train

    def quickly(task=None, **settings):
        if script == "decodable_but_unused.py":
            return trained
        smaller = {"female_names": 3, "male_names": 1} if isinstance(task, probe.Reflexive) else {}
        return train(task, **settings | smaller | {"hidden": 16, "epochs": 2})

    monkeypatch.setattr(probe, "train", quickly, raising=False)
    monkeypatch.setattr(sys, "argv", [script, "2"])
    runpy.run_path(str(ROOT / "analyses" / script), run_name="__main__")
    assert PRINTS[script] in capsys.readouterr().out


def test_the_public_surface_is_what_the_docs_describe():
    described = set(
        re.findall(r"^\| `(?:probe\.)(\w+)", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    )
    assert described == set(probe.__all__)
    assert all(getattr(probe, name) for name in probe.__all__)
