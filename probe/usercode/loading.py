"""From `FILE.py:NAME`, or a plugin's name, to the object. This runs the user's code."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from probe.errors import ProbeError, unknown
from probe.files import user_path
from probe.hashes import sha256_of, sha256_of_lines
from probe.plugins import load_plugin, registered
from probe.usercode.neighbours import check_neighbours

LOADED = "probe_user_"
"""How the module of a file that probe has run is named."""


def names_code(text: object) -> bool:
    return isinstance(text, str) and split_reference(text)[0].endswith(".py")


def split_reference(text: str) -> tuple[str, str]:
    """The two parts of `FILE.py:NAME`. A file's path may hold a colon, as on Windows."""
    file, _, name = text.rpartition(":")
    return file, name


def load_named(text: str) -> Any:
    """The object that `FILE.py:NAME` names. This runs the file."""
    if not names_code(text):
        raise ProbeError(f"Expected FILE.py:NAME, not {text!r}.")
    file, name = split_reference(text)
    defined = vars(run_file(user_path(file)))
    if name not in defined:
        public = [each for each in defined if not each.startswith("_")]
        raise unknown("name", name, public, f" in {file}")
    return defined[name]


def load_own(text: str) -> Any:
    """The object that `FILE.py:NAME` or a plugin's name stands for, or else None."""
    if names_code(text):
        return load_named(text)
    return load_plugin(text) if text in registered() else None


def file_sha256(path: Path) -> str:
    if not path.is_file():
        raise ProbeError(f"No file {path}.")
    return sha256_of_lines(path.read_bytes())


def run_file(path: Path) -> ModuleType:
    """Once for each version of the file. It may import the files beside it."""
    name = LOADED + sha256_of(f"{path.resolve()} {file_sha256(path)}")[:16]
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path.resolve())
    if spec is None:
        raise ProbeError(f"{path} is not a Python file.")
    check_neighbours(path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        # Compiled here, as cached bytecode misses an edit that is made within the same second.
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:  # the user's own code
        del sys.modules[name]
        raise ProbeError(f"{path} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    return module
