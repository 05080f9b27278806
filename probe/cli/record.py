"""`probe record`."""

from pathlib import Path

import click

from probe.cli import common
from probe.runs.find import find_run
from probe.runs.stimuli import read_stimuli
from probe.usercode import Supplied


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
    out: Path | None,
    epoch: int | None,
    device: str,
    supplied: Supplied,
    as_json: bool,
    **of_the_file: str | None,
) -> None:
    """Write every state, gate and attention weight to states.h5, in place of the earlier one."""
    opened = find_run(run, epoch, device, supplied)
    stimuli = read_stimuli(opened, file, **common.how_to_read(of_the_file)) if file else None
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
