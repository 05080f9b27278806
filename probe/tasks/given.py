"""Examples that are given to `Data` from Python, where a file's name would stand."""

import os
from collections.abc import Mapping
from typing import Any

from probe.errors import ProbeError
from probe.formats.rows.base import INPUT_AND_TARGET, Sheet
from probe.formats.rows.memory import memory_sheet
from probe.formats.sheet import Source


def set_aside(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Sheet]]:
    """Settings with a name such as `<dev>` in place of each table, and the tables by those names.

    So settings stay text, which is what a run stores.
    """
    sheets = {}

    def named(value: Any, name: str, pairs: bool) -> Any:
        if value is None or isinstance(value, int) or _is_file(value):
            return value
        sheets[f"<{name}>"] = memory_sheet(value, f"<{name}>", pairs)
        return f"<{name}>"

    tests = []
    for number, (name, value) in enumerate(_test_sets(settings["test"]), 1):
        by_number = "test" if number == 1 else f"test{number}"
        source = named(value, name or by_number, pairs=True)
        tests.append(f"{name}={source}" if name else source)
    names = {
        "file": named(settings["file"], "examples", pairs=settings["targets"] is None),
        "targets": named(settings["targets"], "targets", pairs=False),
        "dev": named(settings["dev"], "dev", pairs=True),
        "test": tuple(tests),
    }
    return names, sheets


def source_named(name: str, sheets: Mapping[str, Sheet]) -> Source:
    if name not in sheets and name.startswith("<") and name.endswith(">"):
        raise ProbeError(f"{name} was given from Python, not as a file. Give it again.")
    return sheets.get(name, name)


def _test_sets(test: Any) -> list[tuple[str, Any]]:
    """`test` is one set, a list of files and DataFrames, or a dict of sets by name."""
    if isinstance(test, Mapping) and not all(name in test for name in INPUT_AND_TARGET):
        return [(str(name), value) for name, value in test.items()]
    if isinstance(test, list | tuple) and all(map(_is_whole_set, test)):
        return [("", value) for value in test]
    return [("", test)]


def _is_whole_set(value: object) -> bool:
    return _is_file(value) or isinstance(value, int) or hasattr(value, "itertuples")


def _is_file(value: object) -> bool:
    return isinstance(value, str | os.PathLike)
