"""`probe predict`, `record` and `runs`."""

import sys
from datetime import datetime
from pathlib import Path

import click

from probe.cli import common
from probe.errors import ProbeError, log
from probe.formats.table import Columns
from probe.runs.belongings import is_unfinished
from probe.runs.find import find_run, readable_runs
from probe.runs.run import Run
from probe.runs.staging import CHECKPOINTS, PARTIAL
from probe.runs.stimuli import read_stimuli
from probe.tasks.base import Tokens
from probe.usercode import NeedsCode, Supplied


@click.command("predict")
@click.argument("run")
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@common.epoch_option
@common.device_option
@common.code_option
@common.json_option
def predict_command(
    run: str,
    texts: tuple[str, ...],
    epoch: int | None,
    device: str,
    supplied: Supplied,
    as_json: bool,
) -> None:
    """Print the network's answer to each TEXT, or to each line of standard input."""
    opened = find_run(run, epoch, device, supplied)
    if not texts and not sys.stdin.isatty():
        texts = tuple(filter(str.strip, sys.stdin.read().removeprefix("\ufeff").splitlines()))
    if not texts:
        raise ProbeError(f'Give a phrase in quotes, such as "{opened.splits["train"][-1].text}".')
    inputs, rows = opened.read(texts), []
    for tokens, prediction in zip(inputs, opened.network.predict(inputs), strict=True):
        text, output = " ".join(tokens), " ".join(prediction.output)
        if _is_outside_the_task(opened, tokens):
            log.warning(f"“{text}” is outside the task's language, so any answer is arbitrary.")
        rows.append(
            {"input": text, "output": output, "log_probability": prediction.log_probability}
        )
    if as_json:
        common.emit({"run": opened.path, "predictions": rows})
    else:
        print("\n".join("{input} → {output}".format(**row) for row in rows))


def _is_outside_the_task(run: Run, tokens: Tokens) -> bool:
    try:
        return run.task.knows_answers and not run.task.answer(tokens)
    except NeedsCode:  # an answer needs only the network
        return False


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
@common.code_option
@common.json_option
def record_command(
    run: str | None,
    file: Path | None,
    input_column: str | None,
    target_column: str | None,
    targets: str | None,
    tokens: str | None,
    out: Path | None,
    epoch: int | None,
    device: str,
    supplied: Supplied,
    as_json: bool,
) -> None:
    """Write every state, gate and attention weight to states.h5, in place of the earlier one."""
    opened = find_run(run, epoch, device, supplied)
    columns = Columns(input_column, target_column)
    stimuli = read_stimuli(opened, file, columns, targets=targets, tokens=tokens) if file else None
    from probe.models.compute import computing
    from probe.recording.cache import record_states
    from probe.recording.sample import bounded_sample

    path = opened.states_path
    if out:
        path = out if out.suffix in (".h5", ".hdf5") else out / path.name
    examples = stimuli or bounded_sample(opened.splits)
    with computing():
        record_states(path, opened.network, opened.task, examples, opened.weights_sha256)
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
