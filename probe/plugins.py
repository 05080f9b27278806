"""Tasks, cells, families and analyses that installed packages register as entry points."""

import functools
import sys
from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from probe.errors import ProbeError, log

GROUP = "probe.plugins"


def registered() -> dict[str, EntryPoint]:
    """By name. This runs none of them."""
    return _found_on(tuple(sys.path))


def load_plugin(name: str) -> Any:
    entry = registered()[name]
    try:
        return entry.load()
    except Exception as error:  # the package's own code
        raise ProbeError(
            f"The plugin {name} ({entry.value}) failed to load: {type(error).__name__}: {error}"
        ) from error


def plugins_that(fit: Callable[[Any], bool]) -> dict[str, Any]:
    """Loads them all, to tell their kinds. A broken one must not take the others with it."""
    loaded = {}
    for name in registered():
        try:
            loaded[name] = load_plugin(name)
        except ProbeError as error:
            log.warning(error)
    return {name: plugin for name, plugin in loaded.items() if fit(plugin)}


def entry_of(thing: object) -> EntryPoint | None:
    """The entry under which an object is registered, if it is."""
    imported = (entry for entry in registered().values() if entry.module in sys.modules)
    return next((entry for entry in imported if _named_by(entry) is thing), None)


def _named_by(entry: EntryPoint) -> object:
    found: object = sys.modules[entry.module]
    for name in (entry.attr or "").split("."):
        found = getattr(found, name, None)
    return found


@functools.cache
def _found_on(search_path: tuple[str, ...]) -> dict[str, EntryPoint]:
    """Reading every package's metadata is too slow to do for each run of a study."""
    return {entry.name: entry for entry in entry_points(group=GROUP)}
