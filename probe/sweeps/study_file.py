"""Read a study from TOML, and refuse what it cannot mean."""

import tomllib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from probe.analysis import ANALYSES
from probe.errors import ProbeError, unknown
from probe.formats.text import read_text
from probe.sweeps.study import ALL_SETTINGS, Row, Study, StudyTable, crossed

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("studies").glob("*.toml"))}
FIGURES = ("lines", "points", "antecedents", "none")
KINDS: dict[str, tuple[Any, str]] = {
    "seeds": (int | list, "a number or a list"),
    **dict.fromkeys(("analyses", "tables", "rows", "published"), (list, "a list")),
    **dict.fromkeys(("settings", "grid", "columns"), (dict, "a table")),
}


def read_study(name: str) -> Study:
    path = Path(name) if Path(name).is_file() else BUILT_IN.get(name)
    if path is None:
        raise unknown("study or file", name, BUILT_IN)
    try:
        data = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ProbeError(f"{path} is not valid TOML: {error}.") from error
    if not data:
        raise ProbeError(f"{path} is empty. A study needs seeds, [settings] or a [grid].")
    keys = ("title", "note", "seeds", "analyses", "settings", "grid", "tables")
    _check(data, keys, path)
    tables = [_table(table, path) for table in data.pop("tables", [])]
    if "grid" in data or not tables:
        axes = list(data.pop("grid", {}).items())
        tables.append(StudyTable("grid", grid=dict(axes[:-1]), columns=dict(axes[-1:])))
    study = Study(path.stem, path.absolute().parent, **data, tables=tables)
    for analysis in study.analyses:
        if analysis not in ANALYSES:
            raise unknown("analysis", analysis, ANALYSES, f" in {path}")
    return study


def _table(data: Any, path: Path) -> StudyTable:
    _check(data, [each.name for each in fields(StudyTable)], path)
    for row in data.get("rows", []):
        _check(row, [each.name for each in fields(Row)], path)
    if "name" not in data:
        raise ProbeError(f"Every table in {path} needs a name.")
    table = StudyTable(**data | {"rows": [Row(**row) for row in data.get("rows", [{}])]})
    if table.figure not in FIGURES:
        raise unknown("figure", table.figure, FIGURES, f" in {path}")
    if table.compare and table.compare not in table.columns:
        raise unknown("column setting", table.compare, table.columns, f" in {path}")
    if any(len(row.published) not in (0, len(crossed(table.columns))) for row in table.rows):
        raise ProbeError(f"In table {table.name} of {path}, `published` needs a value a column.")
    return table


def _check(data: Any, keys: Sequence[str], path: Path) -> None:
    if not isinstance(data, dict):
        raise ProbeError(f"In {path}, {data!r} should be a TOML table.")
    for key, value in data.items():
        if key not in keys:
            if key in ALL_SETTINGS:
                raise ProbeError(
                    f"In {path}, the setting {key!r} belongs under [settings] or [grid]."
                )
            raise unknown("key", key, keys, f" in {path}")
        kind, words = KINDS.get(key, (str, "text"))
        if not isinstance(value, kind):
            raise ProbeError(f"In {path}, {key} should be {words}, not {value!r}.")
