"""Results as text. Nothing in it is read as markup."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from probe.reporting.exports import cells, plain
from probe.results import parts
from probe.results.document import Document
from probe.results.statistics import words

LOG_WIDTH = 400


def print_table(header: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(str(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(words(plain(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else LOG_WIDTH).print(table)


def print_frame(frame: Any) -> None:
    print_table(frame.columns, cells(frame))


def print_document(document: Document) -> None:
    for chapter in document.chapters:
        print(chapter.title)
        tables = {part.name: part for part in chapter.parts if isinstance(part, parts.Table)}
        if document.is_one_analysis and len(chapter.runs) > 1:
            for name in ("runs",) if chapter.over_training else ("runs", "groups"):
                print()
                print_frame(tables[name].frame)
            print()
        notes = (note for section in chapter.sections for note in section.notes)
        for line in (*chapter.findings, *(notes if document.is_one_analysis else ())):
            print(f"  {line}")
        print()
    for name, reason in document.skipped.items():
        print(f"Skipped {name}: {reason}.")
