"""`probe analyze`, with a subcommand for each analysis, and `probe report`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import click

from probe.analysis import ANALYSES
from probe.cli import common
from probe.files import REPORTS, new_folder, slug
from probe.results.document import Document
from probe.runs.find import find_recording, find_runs
from probe.runs.run import Run
from probe.usercode import Supplied

Epoch = int | Literal["all"] | None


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
            "--details", type=click.IntRange(0), default=6, help="Runs to show in full.  [6]"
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
    def command(
        runs: tuple[str, ...],
        epoch: Epoch,
        out: Path | None,
        details: int,
        device: str,
        supplied: Supplied,
        as_json: bool,
        **options: Any,
    ) -> None:
        from probe.analysis.driver.documents import one_analysis
        from probe.analysis.driver.recordings import analysis_of_recording

        if epoch != "all" and (recording := find_recording(runs, epoch)):
            _check(out, tables=[])
            line = common.command_line()
            document = analysis_of_recording(analysis, recording, common.given(options), line)
            _deliver(document, out or _new_folder(analysis.name, recording.path.stem), as_json)
            return
        opened = find_runs(runs, None if epoch == "all" else epoch, device, supplied)
        _check(out, tables=["runs"])
        with common.progress() as show:
            line = _command_line(runs, opened)
            document = one_analysis(
                analysis,
                opened,
                common.given(options),
                details,
                line,
                show,
                every_epoch=epoch == "all",
            )
        _deliver(document, out or _default_folder(analysis.name, opened), as_json)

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
def report_command(
    runs: tuple[str, ...],
    compare: str | None,
    epoch: Epoch,
    out: Path | None,
    details: int,
    device: str,
    supplied: Supplied,
    as_json: bool,
) -> None:
    """Put every analysis that applies to some runs (by default, the latest), in one report."""
    if epoch != "all" and (recording := find_recording(runs, epoch)):
        from probe.analysis.driver.recordings import report_on_recording

        _check(out, tables=[])
        document = report_on_recording(recording, compare, common.command_line())
        _deliver(document, out or _new_folder("report", recording.path.stem), as_json)
        return
    opened = find_runs(runs, None if epoch == "all" else epoch, device, supplied)
    from probe.analysis.driver.documents import every_analysis

    _check(out, tables=[f"{name}-runs" for name in ANALYSES])
    with common.progress(time_left=False) as show:
        line = _command_line(runs, opened)
        document = every_analysis(opened, compare, details, line, show, every_epoch=epoch == "all")
    _deliver(document, out or _default_folder("report", opened), as_json)


def _command_line(named: Sequence[str], runs: Sequence[Run]) -> str:
    """With the run spelt out, as the latest one will not stay the latest."""
    return common.command_line(*([] if named else [os.path.relpath(runs[0].path)]))


def _default_folder(name: str, runs: Sequence[Run]) -> Path:
    return _new_folder(name, runs[0].name if len(runs) == 1 else f"{len(runs)}-runs")


def _new_folder(name: str, subject: str) -> Path:
    return new_folder(REPORTS / slug(f"{name}-{subject}"))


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
