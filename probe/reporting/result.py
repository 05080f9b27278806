"""The result that users hold: it shows itself in a notebook, and saves itself."""

import html
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from probe.files import StrPath
from probe.reporting.exports import cells, plain
from probe.reporting.page import render_page
from probe.reporting.save import named_parts, save_document, with_attachments
from probe.results.document import Chapter, Document
from probe.results.figures import drawn
from probe.results.machine import Machine
from probe.results.parts import Chart, Table
from probe.results.statistics import Estimate


class Result:
    """What `probe.analyze` and `probe.report` found."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def __repr__(self) -> str:
        return "\n".join([self._document.title, *self.findings])

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        page = html.escape(render_page(self._document))
        style = "width:100%;height:640px;border:1px solid #ddd"
        return f'<iframe title="probe report" style="{style}" srcdoc="{page}"></iframe>'

    @property
    def findings(self) -> list[str]:
        """One for each analysis and condition, in sentences. A newline parts its paragraphs."""
        return [finding for chapter in self._document.chapters for finding in chapter.findings]

    @property
    def runs(self) -> list[dict[str, Any]]:
        """Each run's figures, as in the JSON, but with `dot` as text rather than a path."""
        return self._rows(
            lambda chapter: (with_attachments(row, lambda file: file.text) for row in chapter.runs)
        )

    @property
    def groups(self) -> list[dict[str, Any]]:
        """Summaries over the runs that differ only in their seed."""
        return self._rows(lambda chapter: chapter.groups)

    @property
    def over_training(self) -> list[dict[str, Any]]:
        """With `epoch="all"`, each run's measures over its recorded epochs."""
        return self._rows(lambda chapter: chapter.over_training)

    @property
    def machines(self) -> list[Machine | None]:
        """For each run that `fsa` was put to, its machine, or None if it has none."""
        chapters = (each for each in self._document.chapters if each.analysis == "fsa")
        files = (row.get("dot") for chapter in chapters for row in chapter.runs)
        return [file and file.machine for file in files]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables, by the names of their exported files."""
        return {
            name: _with_estimates_as_text(part).infer_objects()
            for name, part in named_parts(self._document)
            if isinstance(part, Table)
        }

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's charts, drawn anew, by the names of their exported files."""
        figures = {}
        for name, part in named_parts(self._document):
            if isinstance(part, Chart):
                with drawn(part) as figures[name]:
                    pass
        return figures

    def save(self, folder: StrPath) -> Path:
        """Write `report.html` and its exports, in place of any earlier report. Returns its path."""
        return Path(save_document(self._document, Path(folder))["report"])

    def _rows(self, of: Callable[[Chapter], Iterable[Mapping[str, Any]]]) -> list[dict[str, Any]]:
        return [
            {"analysis": chapter.analysis} | plain(row)
            for chapter in self._document.chapters
            for row in of(chapter)
        ]


def _with_estimates_as_text(table: Table) -> pd.DataFrame:
    shown = table.frame.copy()
    for row, values in enumerate(cells(shown)):
        for column, value in enumerate(values):
            if isinstance(value, Estimate):
                shown.iat[row, column] = value.text(table.written)
    return shown
