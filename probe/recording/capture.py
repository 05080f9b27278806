"""Watch a model as it runs, and keep every state, gate and attention weight."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from probe.models.architecture import END, START
from probe.models.interface import Model
from probe.models.sites import Side, Sites
from probe.models.tap import Tap
from probe.recording.trace import Trace, texts
from probe.tasks.base import Example, Task, Tokens, Variables

Keep = Callable[[str], bool]
"""Chooses sites by their full names."""


def everything(name: str) -> bool:
    return True


def recorded(sites: Sites, keep: Keep = everything) -> Sites:
    """Embeddings are left out: they only repeat the tokens, at the size of a state."""
    return Sites.of(site for site in sites.values() if site.role != "embedding" and keep(site.name))


@torch.no_grad()
def capture(
    model: Model, examples: Sequence[Example], forced: bool = False, keep: Keep = everything
) -> Trace:
    """The trace of one batch. A decoder is fed its own output or, if `forced`, the targets."""
    sites = recorded(model.sites, keep)
    inputs = [example.input for example in examples]
    tap = Tap(range(len(examples)), keep=sites.__contains__)
    if forced:
        model.logits(examples, tap)
        outputs = [example.target for example in examples]
    else:
        outputs = [prediction.output for prediction in model.respond(inputs, tap)]
    arrays = end_to_end(tap, sites, "encoder", [tokens + model.closing for tokens in inputs])
    if model.output == "sequence":
        longest = model.vocabulary.longest_output
        arrays |= end_to_end(tap, sites, "decoder", [(START, *out)[:longest] for out in outputs])
        written = [token for output in outputs for token in (*output, END)[:longest]]
        arrays["decoder/outputs"] = texts(written)
    arrays["examples/prediction"] = texts([" ".join(output) for output in outputs])
    return Trace(arrays, model.sites)


def end_to_end(
    tap: Tap, sites: Sites, side: Side, sequences: Sequence[Tokens]
) -> dict[str, np.ndarray]:
    """What a tap kept of one side for `sequences`, without padding."""
    lengths = torch.tensor([len(tokens) for tokens in sequences])
    arrays = {
        f"{side}/tokens": texts([token for tokens in sequences for token in tokens]),
        f"{side}/offsets": np.cumsum([0, *lengths.tolist()]),
    }
    for site in sites.where(side):
        values = tap.kept(site.name)
        arrays[site.name] = values[torch.arange(values.shape[1]) < lengths[:, None]].numpy()
    return arrays


def labelled(trace: Trace, task: Task, examples: Sequence[Example]) -> Trace:
    """The trace with each example's split, target and variables beside it."""
    arrays = {
        "examples/split": texts([example.split for example in examples]),
        "examples/target": texts([" ".join(example.target) for example in examples]),
    }
    variables = [variables_of(task, example) for example in examples]
    for name in dict.fromkeys(name for each in variables for name in each):
        values = [each.get(name, [""]) for each in variables]
        for side in trace.sides:
            arrays[f"{side}/variables/{name}"] = spread(values, trace, side)
    return Trace({**trace, **arrays}, trace.sites)


def variables_of(task: Task, example: Example) -> Variables:
    """The task's variables, and the example's extra columns.

    A column with a value for each token is read so. Any other is about the whole input, which
    only the last token can know.
    """
    variables, size = task.variables(example.input), len(example.input)
    for name, text in example.columns.items():
        words = text.split()
        variables[name] = words if len(words) == size else [""] * (size - 1) + [text]
    return variables


def spread(values: Sequence[Sequence[str]], trace: Trace, side: str) -> np.ndarray:
    """A value for each row. The last one carries over to the end token and to the decoder."""
    rows: list[str] = []
    for own, length in zip(values, np.diff(trace[f"{side}/offsets"]), strict=True):
        given = own if side == "encoder" else []
        rows += [*given, *[own[-1]] * (length - len(given))]
    return texts(rows)
