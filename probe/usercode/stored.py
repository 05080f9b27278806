"""What a run stores of a user's code: its name, its file and a hash."""

import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from probe.blame import file_of_module, is_users
from probe.files import user_path
from probe.hashes import digest
from probe.plugins import entry_of
from probe.usercode.definitions import definition_sha256
from probe.usercode.loading import LOADED, file_sha256, split_reference


@dataclass(frozen=True)
class Code:
    """What a run stores of an object that it needs."""

    name: str
    file: str = ""
    """Empty if no file of the user's defines it, as in a notebook."""
    sha256: str = ""
    plugin: str = ""
    """The name under which an installed package registers it."""
    definition: str = ""
    """For what a script or a notebook defines: a hash of it alone, and not of all around it."""

    @property
    def version(self) -> str:
        """Runs are seeds of one condition only if they share this."""
        if self.definition or not self.sha256:
            return self.definition[:12]
        return digest([self.sha256, self.name])  # a file may make several tasks of one `name`

    @property
    def stamp(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def reference(self) -> str:
        """What names it in a command."""
        file = Path(self.file)
        if file.is_relative_to(Path.cwd()):
            file = file.relative_to(Path.cwd())
        return self.plugin or (f"{file}:{self.name}" if self.file else self.name)

    @classmethod
    def named(cls, text: str) -> Self:
        file, name = split_reference(text)
        return cls(name, file=file, sha256=file_sha256(user_path(file)))

    @classmethod
    def of(cls, thing: Any) -> Self:
        """Of a class or a function."""
        name = getattr(thing, "__name__", type(thing).__name__)
        home = getattr(thing, "__module__", "")
        module, path = sys.modules.get(home), file_of_module(home)
        if path is None or path.is_relative_to(sysconfig.get_path("purelib")):
            return cls(name)
        if getattr(module, name, None) is thing:
            return cls(name, file=str(path), sha256=file_sha256(path))
        return cls(name)

    @classmethod
    def defining(cls, thing: Any) -> Self:
        """Of a task's class, or of a cell, a family or an analysis, which are mostly instances."""
        if entry := entry_of(thing):
            sha256 = file_sha256(Path(sys.modules[entry.module].__file__ or ""))
            return cls(entry.attr, sha256=sha256, plugin=entry.name)
        core = _core_of(thing)
        home = getattr(core, "__module__", "")
        homes = {home, "__main__", *_users_modules_of(thing)}
        for module in [home, *(name for name in list(sys.modules) if name.startswith(LOADED))]:
            file = file_of_module(module)
            if file and is_users(file) and (name := _name_in(module, thing)):
                return cls(
                    name,
                    file=str(file),
                    sha256=_as_loaded(sys.modules[module]),
                    definition=definition_sha256(thing, homes) if module == "__main__" else "",
                )
        name = getattr(core, "__name__", type(core).__name__)
        return cls(name, definition=definition_sha256(thing, homes))


def code_versions(code: Mapping[str, Code]) -> dict[str, str]:
    """As settings, so that runs from before and after an edit are never averaged as seeds."""
    return {f"{role}_code": code[role].version for role in ("task", "cell") if role in code}


def _as_loaded(module: ModuleType) -> str:
    """Its file's hash when first asked: an edit counts only once the module is reloaded."""
    noted = vars(module.__spec__ or module)  # reloading makes a new spec
    return noted.setdefault("_probe_sha256", file_sha256(Path(module.__file__ or "")))


def _core_of(thing: Any) -> Any:
    """A class or a function itself, and of any other object the first function that it holds."""
    if hasattr(thing, "__name__"):
        return thing
    held = (thing.func,) if isinstance(thing, partial) else getattr(thing, "__dict__", {}).values()
    return next((_core_of(each) for each in held if callable(each)), thing)


def _users_modules_of(thing: object) -> set[str]:
    """Those of the functions that it holds: a family from a file may get a notebook's `forward`."""
    held = () if isinstance(thing, type) else getattr(thing, "__dict__", {}).values()
    modules = {getattr(_core_of(each), "__module__", "") for each in held if callable(each)}
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in modules}
    return {name for name, file in files.items() if not file or is_users(Path(file))}


def _name_in(module: str, thing: object) -> str | None:
    defined = vars(sys.modules[module])
    return next((name for name, value in defined.items() if value is thing), None)
