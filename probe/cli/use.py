"""`probe predict`, `evaluate`, `record` and `runs`."""

import re
import sys
from datetime import datetime
from pathlib import Path

import click

from probe.cli import common
from probe.errors import ProbeError, log
from probe.files import new_folder, slug, write_whole
from probe.runs.find import find_run, find_runs, readable_runs
from probe.runs.run import Run
from probe.runs.staging import CHECKPOINTS, PARTIAL
from probe.runs.stimuli import fresh_examples, read_stimuli
from probe.tasks.base import Example
from probe.tasks.table import Columns


@click.command("predict")
@click.argument("run")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@common.epoch_option
@common.device_option
@common.json_option
def predict_command(
    run: str, texts: tuple[str, ...], epoch: int | None, device: str, as_json: bool
) -> None:
    """Print the network's answer to each TEXT, or to each line of standard input."""
    opened = find_run(run, epoch, device)
    if not texts and not sys.stdin.isatty():
        texts = tuple(filter(str.strip, sys.stdin.read().removeprefix("\ufeff").splitlines()))
    if not texts:
        raise ProbeError(f'Give a phrase in quotes, such as "{opened.splits["train"][-1].text}".')
    inputs, rows = opened.read(texts), []
    for tokens, prediction in zip(inputs, opened.network.predict(inputs), strict=True):
        text, output = " ".join(tokens), " ".join(prediction.output)
        if opened.task.knows_answers and not opened.task.answer(tokens):
            log.warning(f"“{text}” is outside the task's language, so any answer is arbitrary.")
        rows.append(
            {"input": text, "output": output, "log_probability": prediction.log_probability}
        )
    if as_json:
        common.emit({"run": opened.path, "predictions": rows})
    else:
        print("\n".join("{input} → {output}".format(**row) for row in rows))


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
    out: Path | None,
    epoch: int | None,
    device: str,
    as_json: bool,
) -> None:
    """Score runs, with a CSV row for each item; by default, on their own held-out sets."""
    if file and complexity:
        raise ProbeError("Give --input or --complexity, not both.")
    opened = find_runs(runs, epoch, device)
    from probe.analysis.evaluation import evaluate
    from probe.reporting.exports import as_csv
    from probe.reporting.terminal import print_frame

    def examples(run: Run) -> list[Example]:
        if file:
            return read_stimuli(run, file, Columns(input_column, target_column))
        if complexity:
            return fresh_examples(run, complexity, count, seed)
        return [each for name, split in run.splits.items() if name != "train" for each in split]

    items, overview, rows = evaluate(opened, examples, "complexity" if complexity else "split")
    out = out or new_folder(common.REPORTS / slug(f"evaluate-{opened[0].name}"))
    write_whole(path := out if out.suffix == ".csv" else out / "items.csv", as_csv(items))
    if as_json:
        common.emit({"csv": path, "runs": rows, "groups": overview.groups()})
        return
    print_frame(overview.run_table().frame)
    if len(opened) > 1:
        print()
        print_frame(overview.group_table().frame)
    print(f"\n{len(items):,} items in {path.absolute()}")


@click.command("record")
@click.argument("run", required=False)
@click.option(
    "--input", "file", type=common.FILE, help="A file of inputs.  [a sample of the run's]"
)
@common.column_options
@click.option(
    "--out", type=click.Path(path_type=Path), help="A folder, or an .h5 file.  [the run's]"
)
@common.epoch_option
@common.device_option
@common.json_option
def record_command(
    run: str | None,
    file: Path | None,
    input_column: str | None,
    target_column: str | None,
    out: Path | None,
    epoch: int | None,
    device: str,
    as_json: bool,
) -> None:
    """Write every state, gate and attention weight to states.h5, in place of the earlier one."""
    opened = find_run(run, epoch, device)
    stimuli = read_stimuli(opened, file, Columns(input_column, target_column)) if file else None
    from probe.models.compute import computing
    from probe.recording.record import bounded_sample, record

    path = opened.states_path
    if out:
        path = out if out.suffix in (".h5", ".hdf5") else out / path.name
    examples = stimuli or bounded_sample(opened.splits)
    with computing():
        record(path, opened.network, opened.task, examples, opened.weights_sha256)
    if as_json:
        common.emit({"run": opened.path, "states": path, "examples": len(examples)})
    else:
        print(f"Recorded {len(examples):,} inputs in {path.absolute()}")


@click.command("runs")
@click.argument("folder", type=common.FOLDER, default=CHECKPOINTS)
@common.json_option
def runs_command(folder: Path, as_json: bool) -> None:
    """List the runs in FOLDER (checkpoints/), the latest last."""
    from probe.reporting.terminal import print_table

    runs, unfinished = readable_runs(folder), sorted(folder.glob(f"*{PARTIAL}"))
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
        print_table(
            ["Run", "Settings", "Seed", "Test", "Finished"], (_listed(run, folder) for run in runs)
        )
    for path in unfinished:
        log.info(f"Unfinished: {path}. Its command goes on with --resume.")


def _listed(run: Run, folder: Path) -> list[object]:
    test = run.manifest.counts.get("test")
    finished = datetime.fromisoformat(run.manifest.finished).astimezone()
    name = str(run.path.relative_to(folder.absolute()))
    return [
        name,
        run.label,
        run.seed,
        test and "{} of {}".format(*test),
        f"{finished:%Y-%m-%d %H:%M}",
    ]
