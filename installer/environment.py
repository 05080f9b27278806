"""A virtual environment with probe in it."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from installer.pytorch import choose_build

PROJECT = Path(__file__).resolve().parents[1]
PYPROJECT, CONSTRAINTS = PROJECT / "pyproject.toml", PROJECT / "constraints.txt"


@dataclass(frozen=True)
class Environment:
    folder: Path

    def install(self, with_tools: bool, pins: Sequence[str] = ()) -> None:
        """Install probe, and the tools that test it if asked, unless that is done already."""
        requirements = PYPROJECT.read_bytes() + CONSTRAINTS.read_bytes()
        wanted = hashlib.sha256(requirements).hexdigest()
        stamp = self.folder / ("installed-with-tools" if with_tools else "installed")
        if stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"Installing into {self.folder}, which takes a few minutes.", flush=True)
        if not self._program("pip").exists():
            subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)
        choose_build(self._pip_succeeds, CONSTRAINTS.read_text(encoding="utf-8"))
        probe = ["--editable", ".[dev]" if with_tools else "."]
        try:
            self.run("pip", "install", "--quiet", "--constraint", CONSTRAINTS.name, *probe, *pins)
        except subprocess.CalledProcessError:
            print("pip failed. See docs/installing.md for the systems that probe can run on.")
            raise
        for each in {stamp, self.folder / "installed"}:
            each.write_text(wanted)

    def run(self, program: str, *arguments: str) -> None:
        print(program, *arguments, flush=True)
        subprocess.run([self._program(program), *arguments], cwd=PROJECT, check=True)

    def _pip_succeeds(self, *arguments: str) -> bool:
        command = [str(self._program("pip")), *arguments]
        return subprocess.run(command, capture_output=True).returncode == 0

    def _program(self, name: str) -> Path:
        return self.folder / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")
