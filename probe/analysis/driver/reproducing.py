"""A report's "To reproduce this": a shell script that gives its findings in an empty folder."""

import os
import shlex
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from probe.analysis.driver.groups import ALWAYS_TOLD
from probe.analysis.driver.inquiry import Inquiry
from probe.analysis.driver.remaking import Remake, as_it_is, file_in, is_file, remakes_of
from probe.errors import listing
from probe.runs.run import Run
from probe.usercode import Code, names_code

COMMENTS = textwrap.TextWrapper(96, break_long_words=False, break_on_hyphens=False)
OTHER_MACHINES = (
    "Another kind of processor, or another version of PyTorch, rounds differently, and may train "
    "another network from the same seed."
)


def reproduction(inquiry: Inquiry, runs: Sequence[Run]) -> list[str]:
    remakes = remakes_of(runs)
    each = list(remakes.values())
    notes = [note for remake in each for note in remake.notes]
    notes += _versions_of_files(runs, remakes)
    if plugins := {code.plugin for run in runs for code in run.manifest.code.values()} - {""}:
        notes.append(f"These plugins must be installed: {listing(sorted(plugins))}.")
    if any(run.manifest.training for run in runs):
        notes.append(OTHER_MACHINES)
    lines = _comments(inquiry, [file for remake in each for file in remake.files], notes)
    lines += [shlex.join(remake.command) for remake in each if remake.command]
    if command := _command(inquiry, runs, each):
        return [*lines, shlex.join(command)]
    calls = [remake.call for remake in each if remake.call]
    return [*lines, *_in_python(calls, _call(inquiry, runs, remakes))]


def reproduction_from_recording(inquiry: Inquiry, path: Path) -> list[str]:
    lines = _comments(inquiry, [str(path)], [])
    if command := inquiry.as_command([str(path)], None):
        return [*lines, shlex.join(command)]
    return [*lines, *_in_python([], inquiry.as_call(repr(str(path)), None))]


def as_asked(inquiry: Inquiry, runs: Sequence[Run]) -> str:
    """The command or the call that made a report, of the runs where they are."""
    return inquiry.typed or _call(inquiry, runs, {run.path: as_it_is(run) for run in runs})


def _versions_of_files(runs: Sequence[Run], remakes: Mapping[Path, Remake]) -> list[str]:
    """Commands that name the same files would otherwise all read one version of them."""
    versions = defaultdict(set)
    for run in runs:
        if files := ", ".join(dict.fromkeys(remakes[run.path].files)):
            versions[files].add(tuple(map(run.manifest.condition.get, ALWAYS_TOLD)))
    return [
        f"The runs that name {files} were not all made from the same data or code. If that is "
        "because a file changed, put its version for each run in place before that run's command."
        for files, known in versions.items()
        if len(known) > 1
    ]


def _command(inquiry: Inquiry, runs: Sequence[Run], remakes: Sequence[Remake]) -> list[str] | None:
    """A command has one epoch and one device for all its runs."""
    is_uniform = len({(run.epoch, run.device) for run in runs}) == 1
    if not is_uniform or any(remake.needs_python for remake in remakes):
        return None
    words = inquiry.as_command([remake.folder for remake in remakes], runs[0].epoch)
    if words is None:
        return None
    for file in dict.fromkeys(file for remake in remakes for file in remake.code):
        words += ["--code", file]
    return words if runs[0].device == "cpu" else [*words, "--device", runs[0].device]


def _call(inquiry: Inquiry, runs: Sequence[Run], remakes: Mapping[Path, Remake]) -> str:
    shared = runs[0].epoch if len({run.epoch for run in runs}) == 1 else None
    opened = (
        remakes[run.path].opening(None if run.epoch == shared else run.epoch, run.device)
        for run in runs
    )
    return inquiry.as_call(f"[{', '.join(opened)}]", shared)


def _in_python(calls: Sequence[str], asking: str) -> list[str]:
    program = ["import probe", *calls, f"result = {asking}", "print(result)"]
    return ["python - <<'END'", *program, "END"]


def _comments(inquiry: Inquiry, files: Sequence[str], notes: Sequence[str]) -> list[str]:
    """Whatever the script cannot make for itself."""
    said = list(notes)
    if inquiry.given is not None and inquiry.name is None:
        name = Code.defining(inquiry.given).name
        said.insert(0, f"Your analysis, {name}, has no file, and must be defined in Python.")
    if inquiry.unwritten:
        said.insert(0, f"Give your own {listing(inquiry.unwritten)} in place of the dots.")
    if own := dict.fromkeys([*files, *_files_of(inquiry)]):
        said.insert(0, f"This needs your own files, and any that they read: {', '.join(own)}")
    return [f"# {line}" for note in dict.fromkeys(said) for line in COMMENTS.wrap(note)]


def _files_of(inquiry: Inquiry) -> Iterable[str]:
    for value in (inquiry.name, *inquiry.options.values()):
        for each in value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, str | os.PathLike) and (names_code(each) or is_file(str(each))):
                yield file_in(str(each))
