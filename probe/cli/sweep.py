"""`probe sweep`."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from probe.cli import common
from probe.reporting.terminal import print_sentences, print_table
from probe.sweeps.layout import describe
from probe.sweeps.ledger import Ledger
from probe.sweeps.selections import Selection
from probe.sweeps.study_file import BUILT_IN, read_study
from probe.sweeps.sweep import Tally
from probe.sweeps.whole import Sweep
from probe.training.plan import Plan


@click.command("sweep", epilog=f"Built-in studies: {', '.join(BUILT_IN)}.")
@click.argument("name", metavar="STUDY")
@click.option(
    "--jobs", type=click.IntRange(1), default=1, help="Runs at a time, one thread each.  [1]"
)
@click.option("--seeds", type=click.IntRange(1), help="How many seeds, if not the study's number.")
@click.option("--table", "tables", multiple=True, help="Run only this table. May be repeated.")
@click.option(
    "--where", multiple=True, metavar="SETTING=A,B", help="Run only these values. May be repeated."
)
@click.option("--device", help="Train on cpu, cuda or cuda:N, if not the study's choice.  [cpu]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option("--out", type=common.FOLDER, help="The folder for CSVs and report.  [reports/STUDY]")
@click.option("--dry-run", is_flag=True, help="List the runs, and do nothing.")
@click.option("--report-only", is_flag=True, help="Train nothing; make the report from the CSVs.")
@common.json_option
def sweep_command(
    name: str,
    jobs: int,
    seeds: int | None,
    tables: tuple[str, ...],
    where: tuple[str, ...],
    device: str | None,
    scheduler: str | None,
    out: Path | None,
    dry_run: bool,
    report_only: bool,
    as_json: bool,
) -> None:
    """Run a study: a TOML file, or a built-in one by name. It goes on from where it was stopped."""
    study = read_study(name).on(device)
    sweep = Sweep(study, study.plans(seeds, tables, where), out)
    ledger, tally = sweep.ledger, Tally()
    if dry_run:
        _list(sweep.plans, ledger.finished(study.analyses), ledger, as_json)
        return
    sweep.check(report_only)
    if not report_only:
        with common.progress() as show:
            tally = sweep.run(jobs, scheduler, partial(show, "runs"))

    def script(selections: Sequence[Selection]) -> list[str]:
        return [_command(name, selection, device, out) for selection in selections]

    document, report = sweep.report(common.command_line(), script)
    (chapter,) = document.chapters
    if as_json:
        files = {"results": ledger.results, "curves": ledger.curves, "report": report}
        common.emit(files | asdict(tally) | {"answers": chapter.answers})
        return
    print(f"Ran {tally.ran}, skipped {tally.skipped} already done, and {tally.failed} failed.")
    for finding in chapter.findings:
        print_sentences(finding)
    print(f"Results: {ledger.results.absolute()}\nReport: {report}")


def _command(name: str, selection: Selection, device: str | None, out: Path | None) -> str:
    words = ["probe", "sweep", name]
    filters = (f"{key}={','.join(map(str, values))}" for key, values in selection.where.items())
    flags: list[tuple[str, object]] = [("--table", selection.table)]
    flags += [("--where", each) for each in filters]
    flags += [("--seeds", selection.seeds), ("--device", device), ("--out", out)]
    for flag, value in flags:
        if value is not None:
            words += [flag, str(value)]
    return shlex.join(words)


def _list(plans: Sequence[Plan], finished: set[str], ledger: Ledger, as_json: bool) -> None:
    done = sum(plan.key in finished for plan in plans)
    if as_json:
        runs = [{"key": plan.key, "done": plan.key in finished} | plan.settings for plan in plans]
        common.emit({"results": ledger.results, "runs": runs} | asdict(Tally(skipped=done)))
        return
    rows = []
    for plan in plans:
        changes = plan.description.differences() | plan.architecture.differences() | plan.overrides
        state = "done" if plan.key in finished else "to do"
        rows.append([plan.key, state, plan.name, describe(changes)])
    print_table(["Key", "State", "Run", "Settings"], rows)
    print(f"{len(plans):,} runs, of which {done:,} are done.")
