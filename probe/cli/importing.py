"""`probe import`."""

import csv
from pathlib import Path
from typing import Any

import click

from probe.api import task_in
from probe.cli import common
from probe.cli.train import print_run


def _names(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[str] | None:
    if text is None:
        return None
    return next(csv.reader([text], skipinitialspace=True)) if "," in text else text.split()


@click.command("import")
@click.argument("weights", type=common.FILE)
@click.option("--task", required=True, help="A machine, a data file or a built-in language.")
@click.option("--kind", help="dfa, moore or mealy, for a machine that can be read in two ways.")
@click.option("--inputs", callback=_names, help="The inputs in order: a,b,…  [as in the task file]")
@click.option("--classes", callback=_names, help="The classes in order: x,y,…  [sorted]")
@click.option(
    "--nonlinearity",
    type=click.Choice(["tanh", "relu"], False),
    default="tanh",
    help="An nn.RNN's.",
)
@click.option("--key", help="Where the weights are, in a checkpoint that holds several networks.")
@click.option(
    "--max-length", type=int, help="The longest input that a machine's network trained on."
)
@click.option("--dev", help="Dev examples, for a data file.")
@click.option("--test", multiple=True, help="Examples that it never trained on, for a data file.")
@common.column_options
@click.option("--out", type=common.FOLDER, help="The run's folder.  [a new one in checkpoints/]")
@common.force_option
@common.json_option
def import_command(
    weights: Path,
    task: str,
    inputs: list[str] | None,
    classes: list[str] | None,
    nonlinearity: str,
    key: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **task_settings: Any,
) -> None:
    """Make a run from the weights of an nn.RNN, nn.GRU or nn.LSTM with a linear read-out.

    WEIGHTS is a state_dict, a training checkpoint or a safetensors file. No code in it is run.
    """
    loaded = task_in(task, **common.given(task_settings)).loaded()
    from probe.importing.weights import import_weights
    from probe.runs.checkpoint import read_weights

    run = import_weights(
        read_weights(weights, key),
        loaded,
        name=weights.stem,
        inputs=inputs,
        classes=classes,
        nonlinearity=nonlinearity,
        out=out,
        force=force,
        command=common.command_line(),
    )
    print_run(run, as_json)
