"""Write a document to a folder: the page, and beside it everything that a paper might use."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from probe.automata.dot_writer import exchange_dot
from probe.files import numbered, slug, user_path
from probe.ownership.rule import check_outputs, write_outputs
from probe.ownership.signatures import exports_in, is_report_file
from probe.reporting.drawing import draw_machine
from probe.reporting.exports import as_csv, as_json
from probe.reporting.images import as_images
from probe.reporting.latex import as_latex
from probe.reporting.page import Exported, render_page
from probe.results.document import Chapter, Document
from probe.results.parts import Attachment, Chart, Machines, Part, Table

PAGE, DATA = "report.html", "result.json"


def check_report_folder(folder: Path, tables: Iterable[str]) -> None:
    """Refuse before the work, as far as the names of the report's files are known by then."""
    folder = user_path(folder)
    exported = [f"tables/{slug(name)}.{suffix}" for name in tables for suffix in ("csv", "tex")]
    check_outputs(folder, [PAGE, DATA, *exported, *sorted(exports_in(folder))], is_report_file)


def save_document(document: Document, folder: Path) -> dict[str, Any]:
    """Returns what `--json` prints."""
    folder = user_path(folder).absolute()
    files: dict[str, str | bytes] = {}
    exported = Exported()
    for name, part in named_parts(document):
        links = exported.links[part] = {}
        for label, path, content in _exports(name, part):
            files[path] = content
            links[label] = path
        if isinstance(part, Chart):
            links["PDF"] = path = f"figures/{name}.pdf"
            exported.svgs[part], files[path] = as_images(part, "svg", "pdf")

    def attach(attachment: Attachment) -> Path:
        stem, _, suffix = attachment.name.rpartition(".")
        paths = (f"machines/{each}.{suffix}" for each in numbered(Path(slug(stem))))
        path = next(each for each in paths if files.get(each, attachment.text) == attachment.text)
        files[path] = attachment.text
        return folder / path

    chapters = [_chapter_data(chapter, attach) for chapter in document.chapters]
    for chapter in document.chapters:
        exported.certificates[chapter] = [
            attach(certificate).relative_to(folder).as_posix()
            for row in chapter.runs
            if isinstance(certificate := row.get("certificate"), Attachment)
        ]
    whole = {"analyses": chapters, "skipped": document.skipped}
    data = (chapters[0] if document.is_one_analysis else whole) | {"report": folder / PAGE}
    made = {
        "command": document.command,
        "reproduction": document.script,
        "versions": document.versions,
        "files": sorted(files),
    }
    files |= {DATA: as_json(data | made), PAGE: render_page(document, exported)}
    # Left in place, an earlier report's machine could be taken for this one's.
    write_outputs(folder, files, is_report_file, outdated=lambda: exports_in(folder))
    return data


def named_parts(document: Document) -> Iterator[tuple[str, Part]]:
    """Each part, with a name that is safe for files and that no other of its kind has."""
    taken = set()
    for chapter in document.chapters:
        for part in chapter.parts:
            wanted = part.name if document.is_one_analysis else f"{chapter.analysis}-{part.name}"
            names = map(str, numbered(Path(slug(wanted))))
            name = next(each for each in names if (type(part), each.casefold()) not in taken)
            taken.add((type(part), name.casefold()))
            yield name, part


def with_attachments(
    row: Mapping[str, Any], replace: Callable[[Attachment], Any]
) -> dict[str, Any]:
    return {key: replace(v) if isinstance(v, Attachment) else v for key, v in row.items()}


def _chapter_data(chapter: Chapter, attach: Callable[[Attachment], Path]) -> dict[str, Any]:
    return {
        "analysis": chapter.analysis,
        "findings": chapter.findings,
        "runs": [with_attachments(row, attach) for row in chapter.runs],
        "groups": chapter.groups,
        **({"over_training": chapter.over_training} if chapter.over_training else {}),
        **({"answers": chapter.answers} if chapter.answers else {}),
    }


def _exports(name: str, part: Part) -> Iterator[tuple[str, str, str | bytes]]:
    """The label of each link, with its file's path and content."""
    if isinstance(part, Table):
        numbers = part.frame if part.numbers is None else part.numbers
        yield "CSV", f"tables/{name}.csv", as_csv(numbers)
        yield "LaTeX", f"tables/{name}.tex", as_latex(part)
    for drawing in part.drawings if isinstance(part, Machines) else ():
        path = f"machines/{name.removesuffix('machines')}{drawing.name}"
        label = drawing.name.replace("-", " ")
        yield f"{label} DOT", f"{path}.dot", exchange_dot(drawing.machine)
        if drawing.is_drawable:
            yield f"{label} PDF", f"{path}.pdf", draw_machine(drawing, "pdf")
