"""Install probe into .venv and run it there, on any system: `python make.py demo`.

Arguments after `test` or `oldest` go to pytest.
"""

import argparse
import subprocess
import sys
from collections.abc import Sequence

if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can check)
    sys.exit(f"probe needs Python 3.11 or newer, and {sys.executable} is {sys.version.split()[0]}.")

from installer.environment import PROJECT, Environment
from installer.oldest import oldest_environment

STUDIES = PROJECT / "probe" / "sweeps" / "studies"
VENV = Environment(PROJECT / ".venv")


def install() -> None:
    VENV.install(with_tools=True)


def demo() -> None:
    VENV.install(with_tools=False)
    runs = [f"checkpoints/demo/seed{seed}" for seed in range(3)]
    for seed, run in enumerate(runs):
        if not (PROJECT / run / "run.json").exists():
            VENV.run("probe", "train", "--seed", str(seed), "--out", run)
    VENV.run("probe", "analyze", "fsa", *runs, "--out", "reports/demo")


def test(*arguments: str) -> None:
    install()
    _pytest(VENV, arguments)


def oldest(*arguments: str) -> None:
    _pytest(oldest_environment(), arguments)


def lint() -> None:
    install()
    VENV.run("ruff", "check", ".")
    VENV.run("ruff", "format", "--check", ".")
    VENV.run("mypy")
    VENV.run("lint-imports")


def reports() -> None:
    VENV.install(with_tools=False)
    for study in sorted(file.stem for file in STUDIES.glob("*.toml")):
        if (PROJECT / "reports" / study / "results.csv").exists():
            VENV.run("probe", "sweep", study, "--report-only")


def _pytest(environment: Environment, arguments: Sequence[str]) -> None:
    environment.run("pytest", "--numprocesses", "2", "--dist", "loadfile", *arguments)


def main() -> int:
    targets = {each.__name__: each for each in (install, demo, test, oldest, lint, reports)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=targets)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    if given.arguments and given.target not in ("test", "oldest"):
        parser.error(f"{given.target} takes no arguments")
    try:
        targets[given.target](*given.arguments)
    except subprocess.CalledProcessError as error:  # the program has said why
        return error.returncode
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
