"""Make a run of a live module: rebuilt if that is the same function, and otherwise as it is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from torch import nn

from probe.errors import ProbeError
from probe.importing.describing import Description, wrapped
from probe.importing.equality import same_function
from probe.importing.row_order import GOOD_ACCURACY, Guess
from probe.importing.stock import Foreign, NotStock
from probe.importing.weights import keep_rebuilt, read_as_stock
from probe.models.adapter.calling import BadForward
from probe.models.adapter.copies import check_module
from probe.models.adapter.wrapped import Wrapped
from probe.models.compute import computing
from probe.models.interface import count_right
from probe.models.surprisal import mean_surprisal
from probe.runs.destination import Destination
from probe.runs.run import Run
from probe.tasks.base import Example, Splits, Task
from probe.tasks.data import Data
from probe.tasks.splitting import sentences_of
from probe.usercode import Code, Supplied

EXAMPLES_TO_JUDGE_BY = 1000
ROUNDING = 0.005


def import_module(
    module: nn.Module,
    task: Task,
    description: Description,
    destination: Destination,
    code: Mapping[str, Code],
    command: str = "",
) -> Run:
    check_module(module)
    if description.output == "next-token" and isinstance(task, Data):
        task = replace(task, needs_targets=False, model="classifier")
    task, splits = task.loaded().build(0)
    splits = _as_read_by(description, task, splits)
    destination.check(splits)
    with computing():
        try:
            model = wrapped(module, task, splits, description)
        except BadForward as fault:
            if description.functions.forward:
                raise
            if (stock := _as_stock(module, task, splits, description)) is None:
                raise
            warnings = [_unchecked(fault)]
        else:
            try:
                stock = _as_stock(module, task, splits, description)
            except ProbeError:  # its weights have other rows than it reads or answers with
                stock = None
            if stock is None or not same_function(model, *stock):
                return destination.keep(
                    model,
                    task,
                    splits,
                    Supplied(objects={"model": model.module, **model.functions.given()}),
                    code=dict(code),
                    warnings=_doubts(model, splits["train"]),
                    command=command,
                )
            warnings = []
        description.check_room(splits, description.context)
        return keep_rebuilt(
            *stock,
            task,
            splits,
            destination,
            command=command,
            warnings=warnings,
            context=description.context,
        )


def _as_read_by(description: Description, task: Task, splits: Splits) -> Splits:
    """A language model is taken to have read the strings of the language, and no labels."""
    if description.output != "next-token":
        return splits
    return {name: list(dict.fromkeys(each)) for name, each in sentences_of(task, splits).items()}


def _as_stock(
    module: nn.Module, task: Task, splits: Splits, description: Description
) -> tuple[Foreign, Guess] | None:
    """What it would be rebuilt as, if it has a stock network's weights and no more is asked."""
    if task.writes_sequences or not description.is_plain:
        return None
    kinds = [each.nonlinearity for each in module.modules() if isinstance(each, nn.RNN)]
    try:
        return read_as_stock(
            module.state_dict(),
            task,
            splits,
            description.inputs,
            description.classes,
            nonlinearity=next(iter(kinds), "tanh"),
        )
    except NotStock:
        return None


def _unchecked(fault: BadForward) -> str:
    return (
        "This network was rebuilt from the module's weights, and is unchecked: anything else that "
        f"its forward does is not reproduced, so findings may be of another function. {fault}"
    )


def _doubts(model: Wrapped, examples: Sequence[Example]) -> list[str]:
    chosen = np.random.default_rng(0).permutation(len(examples))[:EXAMPLES_TO_JUDGE_BY]
    checks = [examples[index] for index in chosen]
    if model.output == "next-token":
        return _doubts_of_language_model(model, checks)
    if (accuracy := count_right(model, checks) / len(checks)) >= GOOD_ACCURACY:
        return []
    constant = max(Counter(each.target for each in checks).values()) / len(checks)
    return [
        f"The model scores a poor {accuracy:.2f} on its task, where one answer for all gets "
        f"{constant:.2f}. It is called by its own forward, so if it should do better, check the "
        "order of its inputs and classes, its start and end tokens, and how long its inputs were."
    ]


def _doubts_of_language_model(model: Wrapped, checks: Sequence[Example]) -> list[str]:
    bits = mean_surprisal(model, [example.input for example in checks])
    uniform = np.log2(model.wrapping.task_words + (model.end_token is not None))
    if not bits > uniform + ROUNDING:
        return []
    return [
        f"The model takes {bits:.2f} bits a token on its task's strings, where a uniform guess "
        f"takes {uniform:.2f}. If it should do better, check the order of its inputs, its start "
        "and end tokens, and how long its strings were."
    ]
