"""Tables as CSV and LaTeX, charts as SVG and PDF, and results as JSON."""

import csv
import io
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from probe.files import spreadsheet_text
from probe.results.figures import drawn
from probe.results.parts import Chart
from probe.results.statistics import words

SCHEMA_VERSION = 1

LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*-`"},  # these would join a line end or a ligature
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "–": "--",
    "×": r"$\times$",
    "κ": r"$\kappa$",
    "…": r"\dots{}",
    "“": "``",
    "”": "''",
    "’": "'",
}


def as_csv(frame: Any) -> bytes:
    """With a byte-order mark if need be, or Excel misreads accents."""

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return spreadsheet_text(value)
        return "" if plain(value) is None else str(plain(value))

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(cell, row) for row in [frame.columns, *cells(frame)]
    )
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def as_latex(frame: Any, title: str) -> str:
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(frame))
    header, *rows = (
        " & ".join(latex_text(words(plain(value))) for value in row) + r" \\"
        for row in [frame.columns, *cells(frame)]
    )
    lines = [f"% {' '.join(title.split())}", r"% Needs \usepackage{booktabs}."]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def latex_text(text: str) -> str:
    def escaped(char: str) -> str:
        accented = char <= "ÿ" and unicodedata.normalize("NFD", char)[0].isascii()
        if char in LATEX or (accented and char.isprintable()):
            return LATEX.get(char, char)
        # pdfLaTeX stops at a character that it has no font for; XeLaTeX and LuaLaTeX do not.
        shown = char if char.isprintable() else ""
        return rf"\ifdefined\Umathcode {shown}\else(U+{ord(char):04X})\fi{{}}"

    return "".join(map(escaped, re.sub(r"\s+", " ", text)))


def cells(frame: Any) -> list[list[Any]]:
    return [list(row) for row in frame.itertuples(index=False)]


def numeric_columns(frame: Any) -> list[bool]:
    columns = zip(*cells(frame), strict=True) if len(frame) else [[]] * len(frame.columns)
    return [all(type(plain(v)) in (int, float, type(None)) for v in column) for column in columns]


def as_images(chart: Chart, *file_formats: str) -> list[bytes]:
    """The chart in each format, laid out once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has fonts of its own
        with drawn(chart) as figure:
            if engine := figure.get_layout_engine():
                engine.execute(figure)
            # While a figure has an engine, even the one called "none", saving draws it twice.
            figure.set_layout_engine(None)
            return [_saved(figure, file_format) for file_format in file_formats]


def _saved(figure: Any, file_format: str) -> bytes:
    undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=160, metadata=undated[file_format])
    return buffer.getvalue()


def plain(value: Any) -> Any:
    """As JSON has it: NaN is null, and a path is absolute."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Path):
        return str(value.absolute())
    missing = type(value).__name__ == "NAType" or (
        isinstance(value, float) and not math.isfinite(value)
    )
    return None if missing else value


def as_json(data: Mapping[str, Any]) -> str:
    return json.dumps({"schema_version": SCHEMA_VERSION} | plain(data), indent=1, allow_nan=False)
