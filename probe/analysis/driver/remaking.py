"""How each run can be had again in an empty folder: by training, by importing, or as it is."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from probe.analysis.driver.calls import shown_call
from probe.analysis.driver.groups import as_finished, run_names
from probe.files import user_path
from probe.runs.in_memory import MemoryRun
from probe.runs.run import Run
from probe.runs.staging import CHECKPOINTS
from probe.tasks import Data, Language
from probe.usercode import Code, names_code
from probe.usercode.supplied import ROLES_WITH_A_KEYWORD

FILE_FLAGS = ("--task", "--dev", "--test", "--targets")


@dataclass(frozen=True)
class Remake:
    folder: str = ""
    """Where the run then is, unless only Python has it."""
    variable: str = ""
    """What stands for it in Python, if not its folder."""
    command: Sequence[str] = ()
    call: str = ""
    code: Sequence[str] = ()
    """The files that opening it takes."""
    objects: Sequence[str] = ()
    """The keywords by which it takes code that has no file."""
    files: Sequence[str] = ()
    """All of the user's that it needs."""
    notes: list[str] = field(default_factory=list)

    @property
    def needs_python(self) -> bool:
        return bool(self.variable or self.objects)

    def opening(self, epoch: int | None, device: str) -> str:
        """An expression for the run."""
        if self.variable:
            return self.variable if epoch is None else f"{self.variable}.at({epoch})"
        keywords = {
            "epoch": epoch,
            "device": None if device == "cpu" else device,
            "code": list(self.code) or None,
            **dict.fromkeys(self.objects, ...),
        }
        if all(value is None for value in keywords.values()):
            return repr(self.folder)
        return shown_call("load", [repr(self.folder)], keywords)


def remakes_of(runs: Sequence[Run]) -> dict[Path, Remake]:
    """One for each network, at however many epochs it was opened."""
    distinct = list({run.path: as_finished(run) for run in runs}.values())
    folders = _folders(distinct)
    return {
        run.path: _remake(run, folders[run], f"run{number}")
        for number, run in enumerate(distinct, 1)
    }


def as_it_is(run: Run) -> Remake:
    if isinstance(run, MemoryRun):
        note = (
            f"{run.name} was never saved, and no command makes it, so this cannot be repeated as "
            "it stands. Make that run again in Python, and put it in its place below."
        )
        return Remake(variable=f"<{run.name}, which was not saved>", notes=[note])
    notes = [f"No command makes {run.name} again, so this needs its folder, {run.path}."]
    needed = _needed_code(run)
    if not needed:
        return Remake(str(run.path), notes=notes)
    code = list(run.supplied.files or dict.fromkeys(each.file for each in needed.values()))
    if not all(code):
        roles = list(dict.fromkeys(r if r in ROLES_WITH_A_KEYWORD else "code" for r in needed))
        notes.append(f"Its code has no file. Give your {', '.join(roles)} in place of the dots.")
        return Remake(str(run.path), objects=roles, notes=notes)
    if "model" in needed and not run.supplied.files:
        notes.append(
            f"If {needed['model'].name} takes arguments, name a function that builds it, as "
            "FILE.py:NAME, in place of its file."
        )
    return Remake(str(run.path), code=code, files=list(map(file_in, code)), notes=notes)


def file_in(word: str) -> str:
    """Without the NAME of `FILE.py:NAME`."""
    return word.rpartition(":")[0] if names_code(word) else word


def is_file(word: str) -> bool:
    return os.path.isfile(user_path(word))  # noqa: PTH113 (Path raises if it is long)


def _remake(run: Run, folder: str, variable: str) -> Remake:
    stored = run.manifest.command
    if _had_examples_from_python(run):
        return as_it_is(run)
    if stored.startswith("probe.train("):
        names = ", ".join(dict.fromkeys(code.name for code in _needed_code(run).values()))
        note = f"{run.name} was trained with your own {names}, which must be defined in Python."
        call = f"{variable} = {stored.removesuffix(')')}, out={folder!r})"
        return Remake(variable=variable, call=call, notes=[note])
    if not (words := _words_of(stored)):
        return as_it_is(run)
    code = list(dict.fromkeys(_code_files(words))) if _needed_code(run) else []
    files = [*_data_files(words), *_code_files(words)]
    return Remake(folder, command=[*words, "--out", folder], code=code, files=files)


def _folders(runs: Sequence[Run]) -> dict[Run, str]:
    """Where they are, if all are below the working folder; otherwise under `checkpoints/`."""
    here = Path.cwd()
    if all(here in run.path.parents for run in runs):
        below = {run: run.path.relative_to(here).as_posix() for run in runs}
        if not any(folder.startswith(("-", "~")) for folder in below.values()):
            return below
    return {run: f"{CHECKPOINTS}/{name.lstrip('/')}" for run, name in run_names(runs).items()}


def _needed_code(run: Run) -> dict[str, Code]:
    return {role: code for role, code in run.manifest.code.items() if not code.plugin}


def _had_examples_from_python(run: Run) -> bool:
    """The command then has a name such as `<examples>` where a file's would stand."""
    has_such_a_name = re.search(r"['=]<[^<>']+>'", run.manifest.command)
    is_trained = bool(run.manifest.training)
    return bool(has_such_a_name) and is_trained and run.manifest.task.name != Language.name


def _words_of(command: str) -> list[str]:
    """Of a command that makes a run, without its destination. `run.json` may hold any text."""
    try:
        words = shlex.split(command)
    except ValueError:
        return []
    if words[:2] not in (["probe", "train"], ["probe", "import"]):
        return []
    kept = []
    for before, word in pairwise(["", *words]):
        if before != "--out" and word.partition("=")[0] not in ("--out", "--force"):
            is_joined = word.startswith("--") and "=" in word
            kept += word.split("=", 1) if is_joined else [word]
    return kept


def _code_files(words: Sequence[str]) -> list[str]:
    return [file_in(word) for word in words if names_code(word)]


def _data_files(words: Sequence[str]) -> list[str]:
    """They may be gone by now, so a file is also known by its place and its suffix."""
    files = []
    for before, word in pairwise(words[1:]):
        name = word.rpartition("=")[2] if before == "--test" else word
        may_be_one = before in FILE_FLAGS or not before.startswith("--")
        has_suffix = re.search(r"\.[A-Za-z]\w*$", name)
        if before == Data.name or (may_be_one and has_suffix) or is_file(name):
            files.append(name)
    return files
