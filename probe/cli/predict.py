"""`probe predict`."""

import sys

import click

from probe.cli import common
from probe.errors import ProbeError, log
from probe.runs.find import find_run
from probe.runs.run import Run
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
