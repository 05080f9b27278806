"""`probe runs`."""

from datetime import datetime
from pathlib import Path

import click

from probe.cli import common
from probe.errors import log
from probe.runs.belongings import is_unfinished
from probe.runs.find import readable_runs
from probe.runs.run import Run
from probe.runs.staging import CHECKPOINTS, PARTIAL


@click.command("runs")
@click.argument("folder", type=common.FOLDER, default=CHECKPOINTS)
@common.json_option
def runs_command(folder: Path, as_json: bool) -> None:
    """List the runs in FOLDER (checkpoints/), the latest last."""
    from probe.reporting.terminal import print_table

    runs = readable_runs(folder)
    unfinished = sorted(filter(is_unfinished, folder.glob(f"*{PARTIAL}")))
    if as_json:
        rows = [
            {"run": run.path, "name": run.name, "label": run.label, "seed": run.seed}
            | {"accuracy": run.accuracy, "finished": run.manifest.finished}
            for run in runs
        ]
        common.emit({"runs": rows, "unfinished": unfinished})
        return
    if not runs:
        print(f"There are no runs in {folder}. Make one with `probe train`.")
    else:
        headings = ["Run", "Settings", "Seed", "Right in test", "Finished"]
        print_table(headings, (_listed(run, folder) for run in runs))
    for path in unfinished:
        log.info(f"Unfinished: {path}. Its command goes on with --resume.")


def _listed(run: Run, folder: Path) -> list[object]:
    test = run.manifest.counts.get("test")
    finished = datetime.fromisoformat(run.manifest.finished).astimezone()
    name = str(run.path.relative_to(folder.absolute()))
    score = f"{test[0]:,} of {test[1]:,}" if test else None
    return [name, run.label, run.seed, score, f"{finished:%Y-%m-%d %H:%M}"]
