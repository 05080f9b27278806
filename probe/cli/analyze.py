"""`probe analyze`, with a subcommand for each analysis, and `probe report`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from probe.analysis import ANALYSES
from probe.analysis.driver import DETAILED_RUNS, Epoch
from probe.cli import common
from probe.files import REPORTS, new_folder, slug
from probe.results.document import Document
from probe.runs.find import find_recording, find_runs
from probe.settings import options_of
from probe.usercode import Supplied


def _epoch(given: str | None) -> Epoch:
    if given is None:
        return None
    try:
        return "all" if given.lower() == "all" else int(given)
    except ValueError:
        raise click.BadParameter(f"{given!r} is neither a whole number nor all.") from None


def _report_options(command: Any) -> Any:
    for decorate in (
        common.json_option,
        common.code_option,
        common.device_option,
        click.option(
            "--details",
            type=click.IntRange(0),
            default=DETAILED_RUNS,
            help=f"Runs to show in full.  [{DETAILED_RUNS}]",
        ),
        click.option(
            "--out", type=common.FOLDER, help="The report's folder.  [a new one in reports/]"
        ),
        click.option(
            "--epoch",
            metavar="N|all",
            callback=lambda context, parameter, given: _epoch(given),
            help="Use the weights kept after this epoch; with all, give curves over training.",
        ),
        common.runs_argument,
    ):
        command = decorate(command)
    return command


def _analysis_command(name: str) -> click.Command:
    from probe.analysis.tools.naming import load_analysis

    analysis = load_analysis(name)

    @click.command(name, params=common.flags_of(analysis.options), help=analysis.question)
    @_report_options
    def command(**values: Any) -> None:
        own = {option: values.pop(option) for option in options_of(analysis.options)}
        _report(name, common.given(own), **values)

    return command


def _installed() -> dict[str, str]:
    from probe.analysis.tools.naming import known_analyses, load_analysis

    return {name: load_analysis(name).question for name in known_analyses() if name not in ANALYSES}


analyze_command = common.LazyGroup(
    "analyze",
    {name: question for name, (_, question) in ANALYSES.items()},
    _analysis_command,
    plugins=_installed,
    help="Put one question to some runs (by default, the latest) or a recording, in a report.",
    epilog="Your own analysis is named as FILE.py:NAME.",
)


@click.command("report")
@click.option("--compare", metavar="SETTING", help="Give the difference that this setting makes.")
@_report_options
def report_command(**values: Any) -> None:
    """Put every analysis that applies to some runs (by default, the latest), in one report."""
    _report(None, {}, **values)


def _report(
    name: str | None,
    options: Mapping[str, Any],
    *,
    runs: tuple[str, ...],
    epoch: Epoch,
    out: Path | None,
    details: int,
    device: str,
    supplied: Supplied,
    as_json: bool,
    compare: str | None = None,
) -> None:
    """Of the analysis that is named, or else of all."""
    recording = None if epoch == "all" else find_recording(runs, epoch)
    one_epoch = None if epoch == "all" else epoch
    opened = [] if recording else find_runs(runs, one_epoch, device, supplied)
    from probe.analysis.driver.documents import document_on_runs
    from probe.analysis.driver.inquiry import Inquiry
    from probe.analysis.driver.recordings import document_on_recording
    from probe.analysis.tools.naming import load_analysis

    # With the run spelt out, as the latest one will not stay the latest.
    typed = common.command_line(*([] if runs else [os.path.relpath(opened[0].path)]))
    inquiry = Inquiry(
        analysis=load_analysis(name) if name else None,
        given=name,
        options=options,
        compare=compare,
        every_epoch=epoch == "all",
        details=details,
        typed=typed,
    )
    if recording:
        _check(out, tables=[])
        document, subject = document_on_recording(inquiry, recording), recording.path.stem
    else:
        _check(out, tables=["runs"] if name else [f"{each}-runs" for each in ANALYSES])
        with common.progress(time_left=name is not None) as show:
            document = document_on_runs(inquiry, opened, show)
        subject = opened[0].name if len(opened) == 1 else f"{len(opened)}-runs"
    kind = inquiry.analysis.name if inquiry.analysis else "report"
    _deliver(document, out or new_folder(REPORTS / slug(f"{kind}-{subject}")), as_json)


def _check(out: Path | None, tables: Sequence[str]) -> None:
    from probe.reporting.save import check_report_folder

    if out:
        check_report_folder(out, tables)


def _deliver(document: Document, folder: Path, as_json: bool) -> None:
    from probe.reporting.save import save_document
    from probe.reporting.terminal import print_document

    data = save_document(document, folder)
    if as_json:
        common.emit(data)
    else:
        print_document(document)
        print(f"Report: {data['report']}")
