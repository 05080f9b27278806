"""Results as text. Nothing in it is read as markup."""

import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from probe.reporting.exports import cells, plain
from probe.reporting.text_tables import table_lines, wrapped
from probe.results.document import Chapter, Document
from probe.results.parts import Table
from probe.results.rounding import Writer, decimal
from probe.results.statistics import words

WIDTH = 100
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def print_table(
    header: Iterable[str], rows: Iterable[Sequence[Any]], written: Writer = decimal
) -> None:
    texts = [map(str, header), *([words(plain(value), written) for value in row] for row in rows)]
    grid = [list(map(_inert, row)) for row in texts]
    print(*table_lines(grid, _width()), sep="\n")


def print_tables(tables: Iterable[Table]) -> None:
    for table in tables:
        print_table(table.frame.columns, cells(table.frame), table.written)
        print()
        if table.caption:
            print(*wrapped(_inert(table.caption), _width()), "", sep="\n")


def print_sentences(text: str, indent: str = "") -> None:
    """In a file or a pipe they stay on one line, so that a search finds them."""
    text = _inert(text)
    for line in wrapped(text, _width() - len(indent)) if sys.stdout.isatty() else [text]:
        print(indent + line)


def print_document(document: Document) -> None:
    for chapter in document.chapters:
        print(chapter.title)
        lines = list(chapter.findings)
        if document.is_one_analysis:
            lines += [note for section in chapter.sections for note in section.notes]
            if len(chapter.runs) > 1:
                _print_summary(chapter)
        paragraphs = [paragraph for line in lines for paragraph in line.split("\n")]
        for number, paragraph in enumerate(paragraphs):
            if number and len(paragraphs) > len(lines):
                print()
            print_sentences(paragraph, indent="  ")
        print()
    for warning in document.warnings:
        print_sentences(f"Warning: {warning}")
    for name, reason in document.skipped.items():
        print_sentences(f"Skipped {name}: {reason}.")


def _print_summary(chapter: Chapter) -> None:
    tables = {part.name: part for part in chapter.parts if isinstance(part, Table)}
    print()
    print_tables(tables[name] for name in ("runs", "groups") if name in tables)


def _inert(text: str) -> str:
    """A terminal would obey a control character in a user's token."""
    return CONTROL_CHARACTER.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def _width() -> int:
    return min(WIDTH, shutil.get_terminal_size().columns) if sys.stdout.isatty() else WIDTH
