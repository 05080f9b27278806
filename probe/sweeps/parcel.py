"""A job for another process, which may have neither the user's files nor their notebook."""

import dataclasses
import io
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import cloudpickle

from probe.blame import blamed_on, is_users
from probe.usercode import Code


class ModuleText(NamedTuple):
    path: str
    text: bytes


@dataclass(frozen=True)
class Parcel:
    """What a notebook defines is pickled whole, and what a file defines goes with that file."""

    pickled: bytes
    sources: Mapping[str, ModuleText]
    """By the name of the module."""

    @classmethod
    def of(cls, content: Any, sources: Mapping[str, ModuleText]) -> Self:
        pickled = io.BytesIO()
        with blamed_on("Pickling your code for the workers"):
            _Pickler(pickled).dump(content)
        return cls(pickled.getvalue(), sources)

    def opened(self) -> Any:
        _FINDER.offer(self.sources)
        return cloudpickle.loads(self.pickled)


def sources_for(code: Iterable[Code]) -> dict[str, ModuleText]:
    """The user's modules that are loaded from beside this code, as it may import any of them."""
    folders = {Path(each.file).absolute().parent for each in code if not each.plugin}
    folders |= {Path.cwd()} if folders else set()
    sources = {}
    for name, module in list(sys.modules.items()):
        path = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        is_beside = path.suffix == ".py" and any(map(path.is_relative_to, folders))
        if is_beside and is_users(path) and path.is_file() and not name.startswith("__"):
            sources[name] = ModuleText(str(path), path.read_bytes())
    return sources


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: object) -> Any:
        if thing is dataclasses.MISSING:  # a copy would pass for a field's default
            return getattr, (dataclasses, "MISSING")
        return super().reducer_override(thing)


class _Finder(MetaPathFinder, Loader):
    """Imports modules from the text that was sent, in preference to any on the worker's disk."""

    def __init__(self) -> None:
        self._sources: Mapping[str, ModuleText] = {}

    def offer(self, sources: Mapping[str, ModuleText]) -> None:
        """A worker outlives a sweep, and must not answer the next with the code of the last."""
        if sources == self._sources:
            return
        for name in (*self._sources, *sources):
            sys.modules.pop(name, None)
        self._sources = sources
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        file = Path(self._sources[name].path)
        inside = [str(file.parent)] if file.name == "__init__.py" else None
        return spec_from_file_location(name, file, loader=self, submodule_search_locations=inside)

    def exec_module(self, module: ModuleType) -> None:
        path, text = self._sources[module.__name__]
        exec(compile(text, path, "exec"), vars(module))


_FINDER = _Finder()
