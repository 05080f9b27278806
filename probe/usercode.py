"""Users' own code: named as `FILE.py:NAME`, stored as a name and a hash, and never run unasked."""

import hashlib
import importlib.util
import os
import shlex
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from probe.blame import is_users
from probe.definitions import definition_sha256
from probe.errors import ProbeError, log, unknown
from probe.files import digest, user_path
from probe.neighbours import check_neighbours
from probe.plugins import entry_of, load_plugin, registered

LOADED = "probe_user_"
"""How the module of a file that probe has run is named."""


class NeedsCode(ProbeError):
    """A run cannot do this without code that it was not given."""


def names_code(text: object) -> bool:
    return isinstance(text, str) and text.rpartition(":")[0].endswith(".py")


def load_named(text: str) -> Any:
    """The object that `FILE.py:NAME` names. This runs the file."""
    if not names_code(text):
        raise ProbeError(f"Expected FILE.py:NAME, not {text!r}.")
    file, _, name = text.rpartition(":")
    defined = vars(_run(user_path(file)))
    if name not in defined:
        raise unknown("name", name, [k for k in defined if not k.startswith("_")], f" in {file}")
    return defined[name]


def load_own(text: str) -> Any:
    """The object that `FILE.py:NAME` or a plugin's name stands for, or else None."""
    if names_code(text):
        return load_named(text)
    return load_plugin(text) if text in registered() else None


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
        file, _, name = text.rpartition(":")
        return cls(name, file, _sha256(user_path(file)))

    @classmethod
    def of(cls, thing: Any) -> Self:
        """Of a class or a function."""
        name = getattr(thing, "__name__", type(thing).__name__)
        module = sys.modules.get(getattr(thing, "__module__", ""))
        path = Path(getattr(module, "__file__", None) or "")
        is_installed = path.is_relative_to(sysconfig.get_path("purelib"))
        if getattr(module, name, None) is thing and path.is_file() and not is_installed:
            return cls(name, str(path), _sha256(path))
        return cls(name)

    @classmethod
    def defining(cls, thing: Any) -> Self:
        """Of a task's class, or of a cell, a family or an analysis, which are mostly instances."""
        if entry := entry_of(thing):
            sha256 = _sha256(Path(sys.modules[entry.module].__file__ or ""))
            return cls(entry.attr, sha256=sha256, plugin=entry.name)
        core = _core_of(thing)
        home = getattr(core, "__module__", "")
        homes = {home, "__main__", *_users_modules_of(thing)}
        for module in [home, *(name for name in list(sys.modules) if name.startswith(LOADED))]:
            file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
            if file.is_file() and is_users(file) and (name := _name_in(module, thing)):
                own_hash = definition_sha256(thing, homes) if module == "__main__" else ""
                return cls(name, str(file), _as_loaded(sys.modules[module]), definition=own_hash)
        name = getattr(core, "__name__", type(core).__name__)
        return cls(name, definition=definition_sha256(thing, homes))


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
        given = code if isinstance(code, list | tuple) else [] if code is None else [code]
        files = [os.fspath(each) for each in given if isinstance(each, str | os.PathLike)]
        objects = [each for each in given if not isinstance(each, str | os.PathLike)]
        named = {code(each).name: each for each in objects for code in (Code.defining, Code.of)}
        named |= {Code.defining(each).stamp: each for each in objects}
        return cls(files, named | {role: e for role, e in by_role.items() if e is not None})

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
            if role == "model" and text.rpartition(":")[2] not in stored_names:
                return load_named(text)
        for path in self._likeliest_first(code):
            if code.name in (defined := vars(_run(path))):
                if code.sha256 and _sha256(path) != code.sha256:
                    log.warning(f"{path} has changed since {run} was made: its hash differs.")
                return defined[code.name]
        if code.plugin in registered():  # to install a package is to ask for its code
            return _compared(load_plugin(code.plugin), code, run)
        raise self._lack(needed, role, run)

    def _likeliest_first(self, code: Code) -> list[Path]:
        files = (text.rpartition(":")[0] if names_code(text) else text for text in self.files)
        paths = [user_path(file) for file in files]
        name = Path(code.file).name
        return sorted(paths, key=lambda path: (_sha256(path) != code.sha256, path.name != name))

    def _lack(self, needed: Mapping[str, Code], role: str, run: str) -> NeedsCode:
        code = needed[role]
        if code.plugin:
            return NeedsCode(f"{run} needs the plugin {code.plugin} as its {role}. Install it.")
        lack = f"{run} needs your {role}, {code.name}, and opening a run never runs code unasked."
        if self.files:
            lack = f"{run} needs your {role}, {code.name}, which is not in {', '.join(self.files)}."
        loading = f"probe.load(run, {arguments_for(needed)})"
        if files := _files_of(needed):
            flags = shlex.join(word for file in files for word in ("--code", file))
            return NeedsCode(f"{lack} Give {flags}, or use {loading}.")
        return NeedsCode(
            f"{lack} It was made from Python with code that has no file of its own, so --code "
            f"cannot supply it. Open it with {loading}."
        )


def versions(code: Mapping[str, Code]) -> dict[str, str]:
    """As settings, so that runs from before and after an edit are never averaged as seeds."""
    return {f"{role}_code": code[role].version for role in ("task", "cell") if role in code}


def _compared(thing: Any, code: Code, run: str) -> Any:
    if code.version and Code.defining(thing).version != code.version:
        log.warning(f"{code.name} has changed since {run} was made: its hash differs.")
    return thing


def _as_loaded(module: ModuleType) -> str:
    """Its file's hash when first asked: an edit counts only once the module is reloaded."""
    noted = vars(module.__spec__ or module)  # reloading makes a new spec
    return noted.setdefault("_probe_sha256", _sha256(Path(module.__file__ or "")))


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
    return next((name for name, v in vars(sys.modules[module]).items() if v is thing), None)


def arguments_for(needed: Mapping[str, Code]) -> str:
    """What `probe.load` must be given."""
    if files := _files_of(needed):
        return f"code={files[0] if len(files) == 1 else files!r}"
    own = ("model", "forward", "step", "generate")
    return ", ".join(dict.fromkeys(f"{role if role in own else 'code'}=…" for role in needed))


def _files_of(needed: Mapping[str, Code]) -> list[str]:
    """None, unless all of it is in files."""
    files = list(dict.fromkeys(each.file for each in needed.values() if not each.plugin))
    return files if all(files) else []


def _sha256(path: Path) -> str:
    if not path.is_file():
        raise ProbeError(f"No file {path}.")
    # Git changes line ends on Windows, which is no edit of the user's.
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _run(path: Path) -> ModuleType:
    """Once for each version of the file. It may import the files beside it."""
    identity = hashlib.sha256(f"{path.resolve()} {_sha256(path)}".encode()).hexdigest()
    name = LOADED + identity[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path.resolve())
    if spec is None:
        raise ProbeError(f"{path} is not a Python file.")
    check_neighbours(path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.resolve().parent))
    try:
        # Compiled here, as cached bytecode misses an edit that is made within the same second.
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:  # the user's own code
        del sys.modules[name]
        raise ProbeError(f"{path} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(path.resolve().parent))
    return module
