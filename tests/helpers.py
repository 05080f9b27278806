import shutil
import sys
import time
from pathlib import Path
from types import ModuleType

import handbuilt
import torch

import probe
from probe.automata.dot_writer import exchange_dot
from probe.automata.moore import Moore

TINY = ("--hidden", 8, "--epochs", 2)
HOSTILE = ("</script><img/src=x/onerror=alert(1)>", '=1+"\\N"', "$x_&amp;%", "{a|b}->é")


def analysed(name, run, **options):
    """One run's figures, and the finding in words."""
    result = probe.analyze(name, run, **options)
    return result.runs[0], result.findings[0]


def weights_of(folder):
    return torch.load(f"{folder}/weights.pt", weights_only=True)


def same_weights(first, second):
    first, second = weights_of(first), weights_of(second)
    return first.keys() == second.keys() and all(first[k].equal(second[k]) for k in first)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def hostile_run(folder):
    """An exact network whose every input and output is markup in some language."""
    rows = [{word: (state + n) % 4 for n, word in enumerate(HOSTILE)} for state in range(4)]
    (folder / "m.dot").write_text(exchange_dot(Moore(rows, HOSTILE)))
    task = probe.Automaton(file=folder / "m.dot", max_length=4, examples=200)
    return handbuilt.of_machine(folder, task)


def notebook(source):
    """A module that has no file, as a notebook's has none."""
    module = sys.modules["notebook"] = ModuleType("notebook")
    exec(source.replace("from __future__ import annotations", ""), vars(module))
    del sys.modules["notebook"]
    return module


def install_plugins(monkeypatch, **names):
    """As if a package were installed that registers these objects of `own_code`."""
    folder = Path("site-packages").absolute()
    (info := folder / "mine-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    entries = [f"{name} = installed_code:{target}" for name, target in names.items()]
    (info / "entry_points.txt").write_text("\n".join(["[probe.plugins]", *entries]))
    shutil.copy(Path(__file__).with_name("own_code.py"), folder / "installed_code.py")
    sys.modules.pop("installed_code", None)
    monkeypatch.syspath_prepend(folder)
    return folder
