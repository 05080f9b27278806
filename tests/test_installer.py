"""What `make.py` installs. Nothing is installed here: pip is a stand-in."""

import subprocess
from pathlib import Path

import pytest

import make
from installer import pytorch
from installer.environment import PYPROJECT, Environment
from installer.oldest import lower_bounds


@pytest.mark.parametrize(
    ("system", "gpu", "source", "cpu_build", "says_size"),
    [
        ("Linux", False, "+cpu", True, False),
        ("Linux", False, pytorch.CPU_INDEX, True, False),
        ("Linux", False, "nowhere", False, True),
        ("Linux", True, "+cpu", False, True),
        ("Linux", True, "--no-index", False, False),
        ("Darwin", False, "+cpu", False, False),
        ("Windows", True, "+cpu", False, False),
    ],
)
def test_cuda_is_never_downloaded_in_silence(
    system, gpu, source, cpu_build, says_size, monkeypatch, capsys
):
    monkeypatch.setattr(pytorch.platform, "system", lambda: system)
    monkeypatch.setattr(pytorch, "has_gpu", lambda: gpu)
    installed = []

    def pip(*arguments):
        if found := source in " ".join(arguments):
            installed.extend(arguments)
        return found

    pytorch.choose_build(pip, "# A remark\ntorch==2.13.0\n")
    assert ("torch==2.13.0+cpu" in installed) == cpu_build
    assert ("2.7 GB" in capsys.readouterr().out) == says_size


def test_the_demo_installs_no_tools_and_nothing_is_installed_twice(monkeypatch):
    installed = []

    def run(command, **options):
        if "--editable" in command:
            installed.append(command[-1])
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(make, "VENV", Environment(Path()))
    for target in (make.demo, make.demo, make.test, make.lint, make.demo):
        target()
    assert installed == [".", ".[dev]"]


def test_the_oldest_environment_is_made_of_the_lower_bounds():
    pyproject = """[project]
    dependencies = ["a-b>=1.2,<3", "torch>=2.10"]
    optional-dependencies = {dev = ["c[d] >= 2025.1", "pytest"]}"""
    assert lower_bounds(pyproject) == ["a-b==1.2", "c==2025.1"]
    with pytest.raises(SystemExit, match="a-b<3 needs a lower bound"):
        lower_bounds(pyproject.replace(">=1.2,", ""))
    assert lower_bounds(PYPROJECT.read_text(encoding="utf-8"))
