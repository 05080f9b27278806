"""pytest's own process loads this before it starts the workers, so it imports nothing slow."""

import compileall
import gc
import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pictures
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import probe
from probe.cli.main import run as run_command

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=80, database=None)
settings.load_profile("seeded")

# Two workers share two cores, where a library's spare threads only spin. The variables reach the
# libraries that load later, and the processes that tests start.
for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"
threadpool_limits(1)

gc.set_threshold(20_000)  # a full collection goes over every object of every library

FIRST_FILES = (
    *("test_verdicts.py", "test_examples.py", "test_browser.py"),
    *("test_sweeps.py", "test_reports.py", "test_model_checks.py"),
)
"""The slowest, so that neither worker is left alone with one of them at the end."""


def pytest_configure(config):
    # Where Python is told to keep no bytecode, each process that a test starts would compile probe.
    compileall.compile_dir(probe.__path__[0], quiet=2)
    config.option.loadscopereorder = False  # xdist would leave files of a few slow tests till last


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in FIRST_FILES)


def pytest_collection_finish():
    gc.freeze()  # what is imported by now stays to the end


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def with_borrowed_pictures():
    with pictures.borrowed():
        yield


@pytest.fixture
def with_a_narrow_search(monkeypatch):
    """For a test that needs some machine, and not every chance to find a fault in it."""
    for name in ("MOVES_AT_A_STEP", "COSTLY_MOVES_AT_A_STEP"):
        monkeypatch.setattr(f"probe.analysis.fsa.search.covering.{name}", 128)
    monkeypatch.setattr("probe.analysis.fsa.search.covering.FEWEST_KEPT", 16)
    monkeypatch.setattr("probe.analysis.fsa.search.whole.RANDOM_INPUTS", 400)
    monkeypatch.setattr("probe.analysis.fsa.agreement.FRESH_INPUTS", 300)


@dataclass
class Reply:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and checks its exit status."""

    def call(*arguments, status=0):
        capsys.readouterr()
        reply = Reply(run_command(list(map(str, arguments))), *capsys.readouterr())
        assert reply.status == status, reply.err
        return reply

    return call


@pytest.fixture
def spawn():
    """Starts a module in a process of its own, which ends with the test."""
    processes = []

    def start(*arguments, module="probe", **keywords):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, **streams | keywords))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def exact(tmp_path_factory):
    import handbuilt

    return handbuilt.exact(tmp_path_factory.mktemp("exact"))


@pytest.fixture(scope="session")
def leaky(tmp_path_factory):
    import handbuilt

    return handbuilt.exact(tmp_path_factory.mktemp("leaky"), leak=0.05)


@pytest.fixture(scope="session")
def pointer(tmp_path_factory):
    import handbuilt

    return handbuilt.pointer(tmp_path_factory.mktemp("pointer"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """What bare `probe train` makes, with its states along the way."""
    return probe.train(out=tmp_path_factory.mktemp("trained") / "run", record_every=15)
