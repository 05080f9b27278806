"""Read a study from TOML or a dict, and refuse what it cannot mean."""

import bisect
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from probe.analysis import ANALYSES
from probe.errors import ProbeError, unknown
from probe.files import StrPath, user_path
from probe.formats.text import read_text
from probe.models.architecture import BUILT_IN_CELLS
from probe.models.designs import is_built_in
from probe.plugins import registered
from probe.schema import Misfit, Place, UnknownKey, place_name, structured
from probe.settings import options_of
from probe.sweeps.claims import Claim
from probe.sweeps.fresh import Fresh
from probe.sweeps.layout import MAX_RUNS, Condition, StudyRow, StudyTable, crossed, listed
from probe.sweeps.own import StudyAnalysis, as_toml, beside, study_analysis
from probe.sweeps.study import ALL_SETTINGS, BUILT_IN_FOLDER, SETTINGS_CLASSES, Study
from probe.usercode import names_code

BUILT_IN = {path.stem: path for path in sorted(BUILT_IN_FOLDER.glob("*.toml"))}
FIGURES = ("lines", "points", "antecedents", "none")


@dataclass(frozen=True)
class StudyFile:
    """The top level of the TOML."""

    title: str = ""
    note: str = ""
    seeds: int | list[int] = 3
    seeds_per_split: int | None = None
    analyses: list[str] = field(default_factory=list)
    fresh: list[int | str] = field(default_factory=list)
    settings: Condition = field(default_factory=dict)
    grid: Condition | None = None
    tables: list[StudyTable] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    measures: dict[str, str] = field(default_factory=dict)


def read_study(name: StrPath) -> Study:
    path = user_path(name) if user_path(name).is_file() else BUILT_IN.get(str(name))
    if path is None:
        raise unknown("study or file", str(name), BUILT_IN)
    return _study(_parsed(path), str(path), path.stem, path.absolute().parent, objects={})


def study_of(given: Mapping[str, Any]) -> Study:
    """From a dict with a file's keys, which may hold tasks, cells, analyses and DataFrames."""
    objects: dict[str, Any] = {}
    data = as_toml(given, objects)
    if not data:
        raise ProbeError("The study is empty. It needs seeds, settings or a grid.")
    return _study(data, "the study", str(data.get("title") or "study"), Path.cwd(), objects)


def _study(data: Any, source: str, name: str, folder: Path, objects: Mapping[str, Any]) -> Study:
    try:
        given = structured(StudyFile, data)
        tables = _with_grid(given)
        _check(given, tables, source, objects)
        analyses = _analyses(given.analyses, source, folder, objects)
        if given.fresh:
            analyses.append(Fresh.of(given.fresh))
    except UnknownKey as error:
        raise _misplaced(error.place, source) from error
    except Misfit as error:
        raise ProbeError(f"In {source}, {error}.") from error
    return Study(
        name=name,
        folder=folder,
        title=given.title,
        note=given.note,
        seeds=given.seeds,
        seeds_per_split=given.seeds_per_split,
        analyses=analyses,
        settings=given.settings,
        tables=tables,
        claims=given.claims,
        measures=given.measures,
        objects=objects,
    )


def _parsed(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        data = tomllib.loads(text)
    except ValueError as error:
        raise ProbeError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError:
        raise ProbeError(f"Line {_deep_line(text)} of {path} is nested too deeply.") from None
    if not data:
        raise ProbeError(f"{path} is empty. A study needs seeds, [settings] or a [grid].")
    return data


def _deep_line(text: str) -> int:
    """The line at which the parser runs out of stack, which it does not report."""
    lines = text.split("\n")

    def overflows(count: int) -> bool:
        try:
            tomllib.loads("\n".join(lines[:count]))
        except (RecursionError, ValueError) as error:
            return isinstance(error, RecursionError)
        return False

    return bisect.bisect_left(range(len(lines)), True, key=overflows)


def _misplaced(place: Place, source: str) -> ProbeError:
    *parent, key = place
    if key in ALL_SETTINGS and "claims" not in parent:
        return ProbeError(
            f"In {source}, the setting {place_name(place)!r} belongs under [settings] or [grid]."
        )
    shapes = {"rows": StudyRow, "tables": StudyTable, "claims": Claim}
    shape = next((shapes[name] for name in shapes if name in parent), StudyFile)
    where = f" in {place_name(parent)} of {source}" if parent else f" in {source}"
    return unknown("key", key, [each.name for each in fields(shape)], where)


def _with_grid(given: StudyFile) -> list[StudyTable]:
    """A top-level grid is one more table, with its last setting across the columns."""
    if given.tables and given.grid is None:
        return given.tables
    axes = list((given.grid or {}).items())
    rows, columns = dict(axes[:-1]), dict(axes[-1:])
    compared = next(iter(columns), "")
    return [*given.tables, StudyTable("grid", grid=rows, columns=columns, compare=compared)]


def _analyses(
    names: Sequence[str], source: str, folder: Path, objects: Mapping[str, Any]
) -> list[StudyAnalysis]:
    analyses: dict[str, StudyAnalysis] = {}
    for index, name in enumerate(names):
        if not (name in ANALYSES or name in objects or names_code(name) or name in registered()):
            raise unknown("analysis", name, ANALYSES, f" in {source}")
        found = study_analysis(objects.get(name) or beside(name, folder))
        if analyses.setdefault(found.name, found) != found:
            raise Misfit(["analyses", index], f"is called {found.name}, as another one is")
    return list(analyses.values())


def _check(
    given: StudyFile,
    tables: list[StudyTable],
    source: str,
    objects: Mapping[str, Any],
) -> None:
    if isinstance(given.seeds, int) and given.seeds > MAX_RUNS:
        raise Misfit(["seeds"], f"asks for too many runs; the limit is {MAX_RUNS:,}")
    if given.seeds_per_split is not None and given.seeds_per_split < 1:
        raise Misfit(["seeds_per_split"], "should be at least 1")
    for place, name, value in _setting_values(given):
        _check_setting(place, name, value)
        if name == "split_seed" and given.seeds_per_split is not None:
            raise Misfit(place, "is decided by seeds_per_split. Give one of them")
        if name == "cell" and value not in objects:
            _check_cell(place, value)
    names = [table.name for table in tables]
    for index, table in enumerate(given.tables):
        if names.count(table.name) > 1:
            raise Misfit(["tables", index, "name"], f"is {table.name!r}, as is another table's")
        _check_table(table, ["tables", index], source)
    for index, claim in enumerate(given.claims):
        if claim.table not in names:
            raise unknown("table", claim.table, names, f" in claims[{index}] of {source}")
        claim.check(tables[names.index(claim.table)], ["claims", index])


def _check_table(table: StudyTable, place: Place, source: str) -> None:
    where = f" in {place_name(place)} of {source}"
    if table.figure not in FIGURES:
        raise unknown("figure", table.figure, FIGURES, where)
    if table.compare and table.compare not in table.columns:
        raise unknown("column setting", table.compare, table.columns, where)
    _check_not_overridden(table.grid, table.columns, [*place, "grid"])
    for index, row in enumerate(table.rows):
        axes = table.grid | table.columns
        _check_not_overridden(row.settings, axes, [*place, "rows", index, "settings"])
        if len(row.published) not in (0, len(crossed(table.columns))):
            raise Misfit([*place, "rows", index, "published"], "needs a value a column")


def _check_not_overridden(settings: Condition, axes: Condition, place: Place) -> None:
    """The entry would keep the name of a setting that its runs do not have."""
    for name, value in settings.items():
        if name in axes and listed(value) != listed(axes[name]):
            raise Misfit([*place, name], "is also in the table's grid or columns. Give it once")


def _setting_values(given: StudyFile) -> Iterator[tuple[Place, str, Any]]:
    """Each value that a setting is given, with its place and the setting's name."""
    for name, value in given.settings.items():
        yield ["settings", name], name, value
    for place, axes in _axes(given):
        for name, values in axes.items():
            for inner, value in _members([*place, name], values):
                # A list among the values of a grid or of columns is pooled in its cell.
                pooled = [(inner, value)] if place[-1] == "settings" else _members(inner, value)
                yield from ((at, name, each) for at, each in pooled)


def _members(place: Place, given: Any) -> list[tuple[Place, Any]]:
    if isinstance(given, list):
        return [([*place, at], value) for at, value in enumerate(given)]
    return [(place, given)]


def _axes(given: StudyFile) -> Iterator[tuple[Place, Condition]]:
    """The places in which a list stands for each of its values in turn."""
    yield ["grid"], given.grid or {}
    for index, table in enumerate(given.tables):
        for key in ("settings", "columns", "grid"):
            yield ["tables", index, key], getattr(table, key)
        for at, row in enumerate(table.rows):
            yield ["tables", index, "rows", at, "settings"], row.settings


def _check_cell(place: Place, name: Any) -> None:
    if not (is_built_in(name) or names_code(name) or name in registered()):
        cause = str(unknown("cell", name, BUILT_IN_CELLS)).removesuffix(".")
        raise Misfit(place, f"is not valid: {cause}")


def _check_setting(place: Place, name: str, value: Any) -> None:
    """Tasks may share a setting's name, so one that takes the value is enough here."""
    hint = ". To try several values, list them under [grid]" if isinstance(value, list) else ""
    if name == "task" and not isinstance(value, str):
        raise Misfit(place, f"should be the name of one task, not {value!r}{hint}")
    options = [options_of(cls)[name] for cls in SETTINGS_CLASSES if name in options_of(cls)]
    refusals = []
    for option in options:
        try:
            option.checked(value)
        except ProbeError as error:
            refusals.append(str(error).removesuffix("."))
    if options and len(refusals) == len(options):
        raise Misfit(place, f"is not valid: {refusals[0]}{hint}")
