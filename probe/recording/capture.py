"""Watch a network as it runs, and keep every state, gate and attention weight."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from probe.models.architecture import END, START
from probe.models.recurrent.cells import Parts
from probe.models.recurrent.network import Network
from probe.recording.trace import Trace, texts
from probe.tasks.base import Example, Task, Tokens, Variables


class Observer:
    """A hook that changes nothing and remembers what it is shown."""

    def __init__(self) -> None:
        self._seen: dict[str, dict[int, Tensor]] = defaultdict(dict)

    def __call__(self, site: str, step: int, parts: Parts) -> Parts:
        for part, value in parts.items():
            self._seen[f"{site}/{part}"][step] = value.detach()
        return parts

    def stacked(self, name: str) -> Tensor:
        """[batch, steps, units]"""
        steps = self._seen[name]
        return torch.stack([steps[step] for step in sorted(steps)], dim=1)

    def arrays(self, side: str, sequences: Sequence[Tokens]) -> dict[str, np.ndarray]:
        """One side's states for `sequences`, end to end and without padding."""
        lengths = torch.tensor([len(tokens) for tokens in sequences])
        arrays = {
            f"{side}/tokens": texts([token for tokens in sequences for token in tokens]),
            f"{side}/offsets": np.cumsum([0, *lengths.tolist()]),
        }
        for name in self._seen:
            if name.startswith(side):
                values = self.stacked(name).cpu()
                arrays[name] = values[torch.arange(values.shape[1]) < lengths[:, None]].numpy()
        return arrays


@torch.no_grad()
def capture(network: Network, examples: Sequence[Example], forced: bool = False) -> Trace:
    """The trace of one batch. A decoder is fed its own output or, if `forced`, the targets."""
    observer = Observer()
    if forced:
        network(network.batch(examples), hook=observer)
        outputs = [example.target for example in examples]
    else:
        batch = network.batch([Example(example.input) for example in examples])
        outputs = [prediction.output for prediction in network.respond(batch, observer)]
    arrays = observer.arrays("encoder", [example.input + network.closing for example in examples])
    if longest := network.vocabulary.longest_output:
        arrays |= observer.arrays("decoder", [(START, *output)[:longest] for output in outputs])
        written = [token for output in outputs for token in (*output, END)[:longest]]
        arrays["decoder/outputs"] = texts(written)
    return Trace(arrays | {"examples/prediction": texts([" ".join(out) for out in outputs])})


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
    return Trace({**trace, **arrays})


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
