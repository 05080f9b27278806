"""`probe evaluate`."""

import re
from pathlib import Path

import click

from probe.cli import common
from probe.errors import ProbeError
from probe.files import new_folder, slug
from probe.formats.table import Columns
from probe.ownership.rule import NotOurs, check_outputs, write_outputs
from probe.ownership.signatures import is_items
from probe.runs.find import find_runs
from probe.runs.run import Run
from probe.runs.stimuli import fresh_examples, read_stimuli
from probe.tasks.base import Example


def _complexities(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> range | None:
    if text is None:
        return None
    found = re.fullmatch(r"([1-9]\d{0,8})(?:(?:\.\.|-)(\d{1,9}))?", text.strip())
    if not found or int(found[2] or found[1]) < int(found[1]):
        raise click.BadParameter(
            f"give a number from 1, or a rising range such as 4..8, not {text!r}."
        )
    return range(int(found[1]), int(found[2] or found[1]) + 1)


@click.command("evaluate")
@common.runs_argument
@click.option(
    "--input", "file", type=common.FILE, help="A file of inputs, with or without targets."
)
@click.option("--complexity", callback=_complexities, help="Fresh inputs of complexities A..B.")
@click.option(
    "--count", type=click.IntRange(1), default=200, help="Most inputs a complexity.  [200]"
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the fresh inputs.  [0]")
@common.column_options
@click.option(
    "--out", type=click.Path(path_type=Path), help="The folder for items.csv, or a .csv file."
)
@common.epoch_option
@common.device_option
@common.json_option
def evaluate_command(
    runs: tuple[str, ...],
    file: Path | None,
    complexity: range | None,
    count: int,
    seed: int,
    input_column: str | None,
    target_column: str | None,
    targets: str | None,
    tokens: str | None,
    out: Path | None,
    epoch: int | None,
    device: str,
    as_json: bool,
) -> None:
    """Score runs, with a CSV row for each item; by default, on their own held-out sets."""
    if file and complexity:
        raise ProbeError("Give --input or --complexity, not both.")
    if targets and not file:
        raise ProbeError("--targets needs the inputs too: give --input FILE.")
    opened = find_runs(runs, epoch, device)
    if out:
        _check(_csv_in(out), file)
    from probe.analysis.evaluation.items import evaluate
    from probe.reporting.exports import as_csv
    from probe.reporting.terminal import print_frame

    def examples(run: Run) -> list[Example]:
        if file:
            columns = Columns(input_column, target_column)
            return read_stimuli(run, file, columns, targets=targets, tokens=tokens)
        if complexity:
            return fresh_examples(run, complexity, count, seed)
        return [each for name, split in run.splits.items() if name != "train" for each in split]

    items, overview, rows = evaluate(opened, examples, "complexity" if complexity else "split")
    path = _csv_in(out or new_folder(common.REPORTS / slug(f"evaluate-{opened[0].name}")))
    write_outputs(path.parent, {path.name: as_csv(items)}, is_items)
    if as_json:
        common.emit({"csv": path, "runs": rows, "groups": overview.groups()})
        return
    print_frame(overview.run_table().frame)
    if len(opened) > 1:
        print()
        print_frame(overview.group_table().frame)
    print(f"\n{len(items):,} items in {path.absolute()}")


def _csv_in(out: Path) -> Path:
    return out if out.suffix == ".csv" else out / "items.csv"


def _check(path: Path, stimuli: Path | None) -> None:
    if stimuli and stimuli.exists() and path.exists() and path.samefile(stimuli):
        raise NotOurs(path, "is the input")
    check_outputs(path.parent, [path.name], is_items)
