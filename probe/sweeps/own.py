"""The tasks, cells and analyses that a study names, or holds as objects."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from probe.analysis import ANALYSES
from probe.runs.run import Run
from probe.tasks.base import Task
from probe.tasks.own import given_fields
from probe.usercode import Code, names_code


@dataclass(frozen=True)
class StudyAnalysis:
    """An analysis that is put to every run."""

    name: str
    analysis: Any
    """Its name if it is built in, and otherwise the object."""
    code: Code | None = None

    @property
    def stamp(self) -> str:
        """What marks a row as analysed. Once the code is edited, the row is not."""
        return f"{self.name}@{self.code.version}" if self.code else self.name

    def figures(self, run: Run) -> dict[str, Any]:
        from probe.analysis.driver.measuring import summary_of  # they load torch
        from probe.analysis.tools.naming import load_analysis

        return summary_of(load_analysis(self.analysis), run)


def study_analysis(given: Any) -> StudyAnalysis:
    if isinstance(given, str) and given in ANALYSES:
        return StudyAnalysis(given, given)
    from probe.analysis.tools.naming import load_analysis, own_analysis  # they load torch

    analysis = own_analysis(given)
    name = load_analysis(analysis).name
    return StudyAnalysis(name, replace(analysis, name=name), Code.defining(analysis))


def beside(text: str, folder: Path) -> str:
    """`FILE.py:NAME`, with the file's path if it lies in the study's folder."""
    file, _, name = text.rpartition(":")
    return f"{folder / file}:{name}" if names_code(text) and (folder / file).is_file() else text


def as_toml(given: Any, objects: dict[str, Any]) -> Any:
    """A dict as a file would have it: each object goes into `objects`, and leaves its name."""
    if isinstance(given, Mapping):
        return {str(key): as_toml(value, objects) for key, value in given.items()}
    if isinstance(given, list | tuple | range):
        return [as_toml(each, objects) for each in given]
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    if hasattr(given, "tolist"):
        return given.tolist()
    if given is None or isinstance(given, str | int | float):
        return given
    usual = _name_of(given)
    names = chain([f"<{usual}>"], (f"<{usual} ({number})>" for number in count(2)))
    name = next(each for each in names if objects.get(each, given) is given)
    objects[name] = given
    return name


def _name_of(thing: Any) -> str:
    if isinstance(thing, Task):
        given = (f"{name}={value!s:.40}" for name, value in given_fields(thing).items())
        return " ".join([thing.name, *given])
    return "table" if hasattr(thing, "itertuples") else Code.defining(thing).name.strip("<>")
