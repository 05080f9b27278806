"""Find what a run needs among the code that the user has given, or say how to give it."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from probe.errors import ProbeError, log
from probe.files import user_path
from probe.plugins import load_plugin, registered
from probe.usercode.loading import file_sha256, load_named, names_code, run_file, split_reference
from probe.usercode.stored import Code

ROLES_WITH_A_KEYWORD = ("model", "forward", "step", "generate")
"""In `probe.load`. Every other role is given as `code=`."""


class NeedsCode(ProbeError):
    """A run cannot do this without code that it was not given."""


@dataclass(frozen=True)
class Supplied:
    """The code that a user has given for opening runs."""

    files: Sequence[str] = ()
    """Each is `FILE.py`, or `FILE.py:NAME` to name another function that builds the model."""
    objects: Mapping[str, Any] = field(default_factory=dict)
    """By role, such as `model` or `forward`; or by their own names and stamps."""

    @classmethod
    def of(cls, code: Any = None, **by_role: Any) -> Self:
        """`code` is a file, a class or a function, or a list of them."""
        if not isinstance(code, list | tuple):
            code = [] if code is None else [code]
        files = [os.fspath(each) for each in code if isinstance(each, str | os.PathLike)]
        things = [each for each in code if not isinstance(each, str | os.PathLike)]
        objects: dict[str, Any] = {}
        for thing in things:
            defined = Code.defining(thing)
            objects |= dict.fromkeys([defined.name, defined.stamp, Code.of(thing).name], thing)
        objects |= {role: thing for role, thing in by_role.items() if thing is not None}
        return cls(files, objects)

    def resolve(self, needed: Mapping[str, Code], role: str, run: str) -> Any:
        """The object that has this role in a run."""
        code = needed[role]
        if role in self.objects:
            return self.objects[role]
        if code.stamp in self.objects:  # others may have its name
            return self.objects[code.stamp]
        if code.name in self.objects:
            return _compared(self.objects[code.name], code, run)
        stored_names = {each.name for each in needed.values()}
        for text in filter(names_code, self.files):
            if role == "model" and split_reference(text)[1] not in stored_names:
                return load_named(text)
        for path in self._likeliest_first(code):
            if code.name in (defined := vars(run_file(path))):
                if code.sha256 and file_sha256(path) != code.sha256:
                    log.warning(f"{path} has changed since {run} was made: its hash differs.")
                return defined[code.name]
        if code.plugin in registered():  # to install a package is to ask for its code
            return _compared(load_plugin(code.plugin), code, run)
        raise self._lack(needed, role, run)

    def _likeliest_first(self, code: Code) -> list[Path]:
        files = (split_reference(text)[0] if names_code(text) else text for text in self.files)
        paths = [user_path(file) for file in files]
        name = Path(code.file).name
        return sorted(paths, key=lambda path: (file_sha256(path) != code.sha256, path.name != name))

    def _lack(self, needed: Mapping[str, Code], role: str, run: str) -> NeedsCode:
        code = needed[role]
        if code.plugin:
            return NeedsCode(f"{run} needs the plugin {code.plugin} as its {role}. Install it.")
        if self.files:
            reason = f"which is not in {', '.join(self.files)}"
        else:
            reason = "and opening a run never runs code unasked"
        lack = f"{run} needs your {role}, {code.name}, {reason}."
        loading = f"probe.load(run, {arguments_for(needed)})"
        if files := _files_of(needed):
            flags = shlex.join(word for file in files for word in ("--code", file))
            return NeedsCode(f"{lack} Give {flags}, or use {loading}.")
        return NeedsCode(
            f"{lack} It was made from Python with code that has no file of its own, so --code "
            f"cannot supply it. Open it with {loading}."
        )


def _compared(thing: Any, code: Code, run: str) -> Any:
    if code.version and Code.defining(thing).version != code.version:
        log.warning(f"{code.name} has changed since {run} was made: its hash differs.")
    return thing


def arguments_for(needed: Mapping[str, Code]) -> str:
    """What `probe.load` must be given."""
    if files := _files_of(needed):
        return f"code={files[0] if len(files) == 1 else files!r}"
    keywords = (role if role in ROLES_WITH_A_KEYWORD else "code" for role in needed)
    return ", ".join(f"{keyword}=…" for keyword in dict.fromkeys(keywords))


def _files_of(needed: Mapping[str, Code]) -> list[str]:
    """Empty, unless all of it is in files."""
    files = list(dict.fromkeys(each.file for each in needed.values() if not each.plugin))
    return files if all(files) else []
