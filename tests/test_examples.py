"""The tutorial, the guide to extending probe, and the worked analyses all run."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import probe
from probe.analysis import ANALYSES
from probe.models.recurrent.cells import CELLS
from probe.tasks import TASKS

ROOT = Path(__file__).parents[1]
PRINTS = {
    "finite_state.py": "networks learned the task's machine",
    "weight_decay_and_strategy.py": "weight_decay=0.0",
    "antecedent_attention.py": "the weight on a withheld antecedent",
    "decodable_but_unused.py": "first_name",
    "own_network.py": "machine",
    "language_model.py": "A token counts as allowed",
}


def python_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_tutorial_goes_from_training_to_a_finding(capsys):
    exec(python_in("docs/tutorial.md"), {})
    assert "the task's own 5-state machine" in capsys.readouterr().out
    assert Path("reports/tutorial/report.html").exists()


def test_the_guide_adds_a_task_a_cell_and_an_analysis(monkeypatch, tmp_path):
    (tmp_path / "extension.py").write_text(python_in("docs/extending.md"))
    monkeypatch.syspath_prepend(tmp_path)
    import extension

    monkeypatch.setitem(TASKS, "palindrome", extension.Palindrome)
    monkeypatch.setitem(CELLS, "gated", extension.SINGLY_GATED)
    monkeypatch.setitem(ANALYSES, "saturation", ("extension", "How saturated are the units?"))
    run = probe.train(extension.Palindrome(), cell="gated", hidden=8, epochs=2)
    assert run.trace("a b")["forget_gate"].shape == (2, 8)
    result = probe.analyze("saturation", run, threshold=0)
    assert result.runs[0]["saturated"] == 1 and result.save("out").exists()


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
