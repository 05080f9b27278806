"""From what a user says about a module to a model that has been tried."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

import torch
from torch import nn

from probe.errors import ProbeError, log, unknown
from probe.importing.names import Names, by_row, id_of, ids_by_name, usual_vocabulary
from probe.models.adapter.adapt import adapted
from probe.models.adapter.calling import CONTRACT, BadForward, ForwardFailed, are_probabilities
from probe.models.adapter.copies import private_copy
from probe.models.adapter.design_hash import design_hash
from probe.models.adapter.hooks import Outlet
from probe.models.adapter.screening import longest_input, longest_output, screen
from probe.models.adapter.wrapped import FEW_WORDS, Wrapped
from probe.models.adapter.wrapping import Functions, Wrapping
from probe.models.architecture import Output, Vocabulary
from probe.models.sites import Role, check_roles
from probe.tasks.base import Splits, Task

ROWS_TO_JUDGE_BY = 64


@dataclass(frozen=True)
class Description:
    """The arguments of `probe.wrap` that say what a module reads and gives."""

    inputs: Names | None = None
    classes: Names | None = None
    output: Output = "label"
    bos: str | int | None = None
    eos: str | int | None = None
    context: int | None = None
    """The most ids that it can be given, with any start and end token."""
    sites: Mapping[str, Role] = field(default_factory=dict)
    functions: Functions = field(default_factory=Functions)

    def __post_init__(self) -> None:
        if self.output not in get_args(Output):
            raise unknown("output", self.output, get_args(Output))
        check_roles(self.sites)
        if self.context is not None and (not isinstance(self.context, int) or self.context < 2):
            raise ProbeError(f"context must be a whole number from 2, not {self.context!r}.")
        if self.output == "sequence" and None in (self.bos, self.eos):
            raise ProbeError(
                "A model that writes a sequence needs `bos=` and `eos=` (--bos, --eos): the "
                "classes with which its decoder starts and ends."
            )
        if self.functions.generate and self.output != "sequence":
            raise ProbeError('`generate=` is for a model with output="sequence".')
        for name, function in self.functions.given().items():
            if not callable(function):
                raise ProbeError(f"`{name}=` must be a function, not {function!r}.")

    @property
    def is_plain(self) -> bool:
        """Whether a rebuilt classifier could do all that is asked."""
        added = (self.bos, self.eos) != (None, None)
        return self.output == "label" and not (added or self.sites or self.functions.step)

    def check_room(self, splits: Splits, words: int | None) -> None:
        longest = max(len(example.input) for split in splits.values() for example in split)
        if words is not None and longest > words:
            raise ProbeError(
                f"The task has an input of {longest} words, but beside any start and end token "
                f"the model's context holds {words}. Give a lower `max_length=` (--max-length)."
            )


def wrapped(module: nn.Module, task: Task, splits: Splits, description: Description) -> Wrapped:
    _check_targets(description.output, task, splits)
    model = _reading_its_inputs(private_copy(module), task, splits, description)
    with torch.no_grad():
        model = _with_its_outputs(model, task, splits, description)
    if description.context is None and (limit := longest_input(model, known=1)):
        log.info(f"The model fails on more than {limit:,} words, so no search will go past that.")
        model = _changed(model, replace(model.vocabulary, longest_input=limit))
    if wanted := model.vocabulary.longest_output:
        steps = longest_output(model, wanted)
        model = _changed(model, replace(model.vocabulary, longest_output=steps))
    description.check_room(splits, model.context)
    screen(model)
    outlets = model.outlets  # a site that is named wrongly is refused here, and not at first use
    if description.inputs is None:
        _check_every_row_is_named(model, outlets)
    return _changed(model, model.vocabulary, fingerprint=model.fingerprint())


def _check_targets(output: Output, task: Task, splits: Splits) -> None:
    examples = [example for split in splits.values() for example in split]
    if output == "label" and task.writes_sequences:
        raise ProbeError(
            'This task\'s targets have several tokens. Give output="sequence" or output="tags" '
            '(--output); or, if they are the names of classes, model="classifier" to the task.'
        )
    for example in examples:
        if output == "tags" and len(example.target) not in (1, len(example.input)):
            raise ProbeError(
                f"A tagger gives a tag for each word, but “{example.text}” has "
                f"{len(example.input)} words and {len(example.target)} tags."
            )


def _reading_its_inputs(
    module: nn.Module, task: Task, splits: Splits, description: Description
) -> Wrapped:
    """It can be called, though nothing is yet known of what it returns."""
    used = usual_vocabulary(task, splits, classes=0)
    ids = ids_by_name("inputs", description.inputs, used.inputs)
    kind, marks = "inputs", ids
    if description.output == "sequence":
        kind, marks = "classes", ids_by_name("classes", description.classes, used.outputs)
    bos = id_of("bos", description.bos, kind, marks)
    eos = None  # a language model's is among its classes, which are not known yet
    if description.output != "next-token":
        eos = id_of("eos", description.eos, kind, marks)
    unusable = {*used.inputs, description.bos, description.eos}
    words = [*used.inputs, *(word for word in ids if word not in unusable)]
    wrapping = Wrapping(
        module=type(module).__name__,
        output=description.output,
        input_ids=[ids[word] for word in words],
        task_words=len(used.inputs),
        output_ids=[],
        bos=bos,
        eos=eos,
        sites=dict(description.sites),
        longest_example=max(len(each.input) for split in splits.values() for each in split),
        parameters=sum(weight.numel() for weight in module.parameters()),
        design=design_hash(module, description.functions),
    )
    model = adapted(module, wrapping, Vocabulary(words, []), description.functions)
    if description.context is None:
        return model
    room = description.context - len(model.ids_before + model.ids_after)
    return _changed(model, replace(model.vocabulary, longest_input=room))


def _with_its_outputs(
    model: Wrapped, task: Task, splits: Splits, description: Description
) -> Wrapped:
    lengths = [len(example.input) for example in splits["train"]]
    returned = model.trial(
        model.some_words(ROWS_TO_JUDGE_BY, min(max(lengths), FEW_WORDS)), written=1
    )
    try:
        shorter = model.trial(model.some_words(ROWS_TO_JUDGE_BY, 1), written=1)
    except ForwardFailed as fault:
        raise BadForward(
            f"The model takes longer inputs, but fails on one word ({fault.__cause__}). Analyses "
            "ask about every prefix, so pad short inputs in `forward=` (--forward)."
        ) from fault
    if returned.shape[-1] != shorter.shape[-1]:
        raise BadForward(
            f"The model's forward returned the shapes {list(shorter.shape)} and "
            f"{list(returned.shape)}, whose last axes differ. {CONTRACT}"
        )
    width = max(2, returned.shape[-1])  # a single logit stands for two
    if probabilities := are_probabilities(returned) and are_probabilities(shorter):
        log.info("The model's outputs are taken for probabilities, and not for logits.")
    ids = _class_ids(task, splits, description, width)
    names, columns = by_row(ids, width), list(range(width))
    eos, longest = model.wrapping.eos, None
    if description.output == "next-token":
        eos = id_of("eos", description.eos, "classes", ids)
    if eos is not None and description.output in ("next-token", "sequence") and eos >= width:
        raise ProbeError(f"The end token has the id {eos}, but the model has {width} logits.")
    if description.output == "sequence" and eos is not None:
        columns = [*columns[:eos], *columns[eos + 1 :], eos]
        names = [names[column] for column in columns[:-1]]
        longest = Vocabulary.of(splits, writes_sequences=True).longest_output or 0
        longest = min(longest, description.context or longest)
    vocabulary = replace(model.vocabulary, outputs=names, longest_output=longest)
    return _changed(model, vocabulary, output_ids=columns, eos=eos, probabilities=probabilities)


def _class_ids(task: Task, splits: Splits, description: Description, width: int) -> dict[str, int]:
    used, given = usual_vocabulary(task, splits, width), description.classes
    needed = used.inputs if description.output == "next-token" else used.outputs

    def with_a_logit(ids: Mapping[str, int]) -> dict[str, int]:
        return {word: index for word, index in ids.items() if index < width or word in needed}

    if description.output == "next-token" and given is None:
        # It predicts its own inputs, of which it may leave some out.
        given = with_a_logit(ids_by_name("inputs", description.inputs, needed))
    elif description.output == "sequence":  # the start token need not have a logit
        given = with_a_logit(ids_by_name("classes", given, needed))
    try:
        ids = ids_by_name("classes", given, needed, rows=width)
    except ProbeError as error:
        raise BadForward(f"{error} If that is not the shape of its logits: {CONTRACT}") from error
    if len({ids[name] for name in needed}) < len(needed):
        raise ProbeError("Two of the task's classes are given one id.")
    return {name: ids[name] for name in needed} | ids


def _check_every_row_is_named(model: Wrapped, outlets: Sequence[Outlet]) -> None:
    """With rows to spare, the task's own order is too wild a guess."""
    for outlet in outlets:
        table = model.module.get_submodule(outlet.submodule)
        if isinstance(table, nn.Embedding) and outlet.side == "encoder":
            ids_by_name("inputs", None, model.vocabulary.inputs, table.num_embeddings)
            return


def _changed(model: Wrapped, vocabulary: Vocabulary, **wrapping: object) -> Wrapped:
    changed = replace(model.wrapping, **wrapping)  # type: ignore[arg-type]
    return adapted(model.module, changed, vocabulary, model.functions)
