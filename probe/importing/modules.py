"""Make a run of a live module: rebuilt if that is the same function, and otherwise as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from torch import nn

from probe.errors import ProbeError
from probe.importing.describing import Description, wrapped
from probe.importing.doubts import doubts_of_module
from probe.importing.equality import same_function
from probe.importing.row_order import Guess
from probe.importing.stock import Foreign, NotStock
from probe.importing.weights import keep_rebuilt, read_as_stock
from probe.models.adapter.calling import BadForward
from probe.models.adapter.copies import check_module
from probe.models.compute import computing
from probe.runs.destination import Destination
from probe.runs.run import Run
from probe.tasks.base import Splits, Task
from probe.tasks.data import Data
from probe.tasks.splitting import sentences_of
from probe.usercode import Code, Supplied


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

    def keep_as_stock(stock: tuple[Foreign, Guess], warnings: Sequence[str] = ()) -> Run:
        context = description.context
        description.check_room(splits, context)
        return keep_rebuilt(
            *stock, task, splits, destination, command=command, warnings=warnings, context=context
        )

    with computing():
        try:
            model = wrapped(module, task, splits, description)
        except BadForward as fault:
            if description.functions.forward:
                raise
            if (stock := _as_stock(module, task, splits, description)) is None:
                raise
            return keep_as_stock(stock, [_unchecked(fault)])
        try:
            stock = _as_stock(module, task, splits, description)
        except ProbeError:  # its weights have other rows than it reads or answers with
            stock = None
        if stock and same_function(model, *stock):
            return keep_as_stock(stock)
        supplied = Supplied(objects={"model": model.module, **model.functions.given()})
        warnings = doubts_of_module(model, splits["train"])
        return destination.keep(
            model, task, splits, supplied, code=dict(code), warnings=warnings, command=command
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
