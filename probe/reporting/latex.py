"""A table as LaTeX that fits an A4 page with margins of 25 mm, and needs only booktabs.

Text is wrapped here and each line is a row of its own, so the file holds nothing but plain
`tabular`s. It can then be read in anywhere, a float included, and a page can end between any two.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from probe.reporting.latex_text import escaped, width_of
from probe.reporting.table_layout import Column, columns_of, fitted_panels, unwrapped_width
from probe.results.parts import Table

# A table within these fits even at 12 points, and so is left in the size of the text around it.
SMALL_WIDTH, SMALL_ROWS = 76, 40
OWN_SIZE = r"\fontsize{9}{11}\selectfont\setlength{\tabcolsep}{4.5pt}"
LINES_ON_A_PAGE = 54
MOST_HEADER_LINES = LINES_ON_A_PAGE // 2
MINUS = re.compile(r"(?<![\w.)\]-])-(?=\.?\d)|(?<=\de)-(?=\d)")

WrappedRow = Sequence[Sequence[str]]
"""The lines of one row of the table, each with a piece of every cell."""


def as_latex(table: Table) -> str:
    columns = [column.map(_with_minus_signs) for column in columns_of(table.frame, table.written)]
    notes = [table.title, table.caption, r"Needs \usepackage{booktabs}."]
    if not columns:
        body = []
    elif len(table.frame) <= SMALL_ROWS and unwrapped_width(columns, width_of) <= SMALL_WIDTH:
        body = list(_tabulars(columns))
    else:
        tabulars = [each for panel in fitted_panels(columns, width_of) for each in _tabulars(panel)]
        body = [rf"\begingroup{OWN_SIZE}%", "\\par\\bigskip\n".join(tabulars), r"\par\endgroup"]
        if len(tabulars) > 1:
            notes.append(f"In {len(tabulars)} parts. Outside a float, they can run over pages.")
    comments = [f"% {' '.join(note.split())}" for note in notes if note]
    return "\n".join([*comments, *body, ""])


def _with_minus_signs(text: str) -> str:
    return MINUS.sub("−", text)


def _tabulars(columns: Sequence[Column]) -> Iterator[str]:
    """One for each page, with the header."""
    alignment = "".join("r" if column.is_numeric else "l" for column in columns)
    header = _header([column.heading for column in columns])
    rows = [_row(cells) for cells in zip(*(column.cells for column in columns), strict=True)]
    is_wrapped = any(len(row) > 1 for row in rows)
    between_rows = "\\addlinespace[3pt]\n" if is_wrapped else ""
    for page in _pages(rows, LINES_ON_A_PAGE - len(header), spacing=0.3 if is_wrapped else 0):
        yield (
            f"\\noindent\\begin{{tabular}}{{{alignment}}}\n"
            f"\\toprule\n{_source(header)}\\midrule\n"
            f"{between_rows.join(map(_source, page))}"
            "\\bottomrule\n\\end{tabular}"
        )


def _row(cells: Sequence[str]) -> WrappedRow:
    return list(zip_longest(*(cell.split("\n") for cell in cells), fillvalue=""))


def _header(headings: Sequence[str]) -> WrappedRow:
    """Set on its rule. A heading that would leave no room for rows is cut short."""
    upside_down = []
    for heading in headings:
        lines = heading.split("\n")
        if len(lines) > MOST_HEADER_LINES:
            lines[MOST_HEADER_LINES:] = ["…"]
        upside_down.append("\n".join(reversed(lines)))
    return _row(upside_down)[::-1]


def _pages(rows: Sequence[WrappedRow], room: int, spacing: float) -> list[list[WrappedRow]]:
    """`room` and `spacing` are in lines. Only a row that is longer than a page is split."""
    pages: list[list[WrappedRow]] = [[]]
    used = 0.0
    for row in rows:
        for start in range(0, len(row), room):
            piece = row[start : start + room]
            if used + len(piece) > room:
                pages.append([])
                used = 0
            pages[-1].append(piece)
            used += len(piece) + spacing
    return pages


def _source(row: WrappedRow) -> str:
    lines = (" & ".join(map(escaped, line)) for line in row)
    # The end of the line before would take a leading [ or * for its own.
    return "".join(f"{'{}' if line.startswith(('[', '*')) else ''}{line} \\\\\n" for line in lines)
