"""`probe import`."""

import csv
from pathlib import Path
from typing import Any, get_args

import click

from probe.cli import common
from probe.cli.train import print_run
from probe.errors import ProbeError
from probe.models.architecture import Output
from probe.tasks import Language
from probe.tasks.naming import as_tried_task
from probe.usercode import Code, load_named

FUNCTIONS = ("forward", "step", "generate")
OF_A_MODULE = (*FUNCTIONS, "output", "bos", "eos", "context", "sites")
"""Flags that need the module's code."""


def _names(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[str] | None:
    if text is None:
        return None
    return next(csv.reader([text], skipinitialspace=True)) if "," in text else text.split()


def _sites(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> dict[str, str] | None:
    named = (text.partition("=") for text in given)
    return {name: role or "hidden" for name, _, role in named} or None


@click.command("import")
@click.argument("weights", type=common.FILE)
@click.option("--task", help="A machine, a data file, a language, FILE.cfg or FILE.py:NAME.")
@click.option("--regex", help="A regular expression, in place of --task.")
@click.option("--alphabet", help="The tokens of an expression, a grammar or a function.")
@click.option("--kind", help="dfa, moore or mealy, for a machine that can be read in two ways.")
@click.option("--inputs", callback=_names, help="The inputs in order: a,b,…  [as in the task file]")
@click.option("--classes", callback=_names, help="The classes in order: x,y,…  [sorted]")
@click.option(
    "--nonlinearity",
    type=click.Choice(["tanh", "relu"], False),
    default="tanh",
    help="An nn.RNN's.",
)
@click.option(
    "--model", metavar="FILE.py:NAME", help="A function or class that builds your module."
)
@click.option("--forward", metavar="FILE.py:NAME", help="forward(model, ids), if not model(ids).")
@click.option("--step", metavar="FILE.py:NAME", help="step(model, state, ids), to search faster.")
@click.option("--generate", metavar="FILE.py:NAME", help="generate(model, ids), if not greedy.")
@click.option("--output", type=click.Choice(get_args(Output)), help="What it gives.  [label]")
@click.option("--bos", help="The token that comes before every input, or starts a decoder.")
@click.option("--eos", help="The token that comes after every input, or ends an output.")
@click.option("--context", type=int, help="The most tokens that it can take, with those two.")
@click.option(
    "--site",
    "sites",
    multiple=True,
    metavar="NAME[=ROLE]",
    callback=_sites,
    help="A submodule to take as hidden, embedding, attention…  May be repeated.",
)
@click.option("--key", help="Where the weights are, in a checkpoint that holds several networks.")
@click.option(
    "--max-length", type=int, help="The longest input that it trained on, for a language."
)
@click.option("--dev", help="Dev examples, for a data file.")
@click.option("--test", multiple=True, help="Examples that it never trained on, for a data file.")
@common.column_options
@click.option("--out", type=common.FOLDER, help="The run's folder.  [a new one in checkpoints/]")
@common.force_option
@common.json_option
def import_command(
    weights: Path,
    task: str | None,
    inputs: list[str] | None,
    classes: list[str] | None,
    nonlinearity: str,
    model: str | None,
    key: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Make a run from weights that were trained elsewhere.

    WEIGHTS is a state_dict, a training checkpoint or a safetensors file. No code in it is run.
    Without --model, they must be those of an nn.RNN, nn.GRU or nn.LSTM with a linear read-out.
    """
    of_module = common.given({name: settings.pop(name) for name in OF_A_MODULE})
    if model in ("classifier", "encoder-decoder"):
        model, settings["model"] = None, model
    if of_module and not model:
        flag = next(iter(of_module)).replace("sites", "site")
        raise ProbeError(f"--{flag} needs the model's code: give --model FILE.py:build.")
    if task is None and settings["regex"] is None:
        raise click.UsageError("Missing option '--task'.")
    described = as_tried_task(task or Language(), **common.given(settings))
    from probe.importing.checkpoint import read_weights
    from probe.importing.describing import Description
    from probe.importing.modules import import_module
    from probe.importing.weights import import_weights
    from probe.models.adapter.adapt import built
    from probe.models.adapter.wrapping import Functions
    from probe.runs.destination import Destination
    from probe.runs.opening import fit_weights

    destination, command = Destination(weights.stem, out, force), common.command_line()
    state = read_weights(weights, key)
    if model is None:
        run = import_weights(
            state,
            described,
            destination,
            inputs=inputs,
            classes=classes,
            nonlinearity=nonlinearity,
            command=command,
        )
    else:
        named = {role: of_module.pop(role) for role in FUNCTIONS if role in of_module}
        functions = Functions(**{role: load_named(text) for role, text in named.items()})
        description = Description(inputs, classes, functions=functions, **of_module)
        fit_weights(module := built(load_named(model)), state, weights)
        code = {role: Code.named(text) for role, text in {"model": model, **named}.items()}
        run = import_module(module, described, description, destination, code, command)
    print_run(run, as_json)
