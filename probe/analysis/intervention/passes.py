"""Run a model for a fixed number of steps, with edits, and see its logits or its sites."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from probe.analysis.tools.classifying import LastTag
from probe.errors import NotApplicable
from probe.models.interface import Model, chunks
from probe.models.sites import Edit
from probe.models.tap import Tap
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens


class Dictation(NamedTuple):
    """The word that a decoder is told it wrote at one step, for each input."""

    step: int
    words: Sequence[str]


def logits_for(
    model: Model,
    inputs: Sequence[Tokens],
    steps: int,
    edits: Sequence[Edit] = (),
    dictation: Dictation | None = None,
) -> Tensor:
    """[inputs, steps, outputs], differentiably. A decoder is fed what it writes itself."""
    edits = model.checked(edits, inputs)
    batches = _batches(model, inputs, steps, dictation)
    parts = [model.logits(batch, Tap(rows, edits), forced) for rows, batch, forced in batches]
    return torch.cat(parts).float().cpu()


@torch.no_grad()
def values_for(
    model: Model, inputs: Sequence[Tokens], steps: int, names: Sequence[str]
) -> dict[str, Tensor]:
    """What some sites hold in such a pass, each as [inputs, positions, width]."""
    taps = []
    for rows, batch, forced in _batches(model, inputs, steps, None):
        taps.append(Tap(rows, keep=names.__contains__))
        model.logits(batch, taps[-1], forced)
    return {name: _stacked([tap.kept(name) for tap in taps]) for name in names}


def vectors_for(
    model: Model, inputs: Sequence[Tokens], names: Sequence[str], positions: np.ndarray
) -> Tensor:
    """Some sites side by side at one position of each input, as [inputs, width]."""
    in_decoder = model.sites[names[0]].side == "decoder"
    steps = int(positions.max()) + 1 if in_decoder else 1
    values = values_for(model, inputs, steps, names).values()
    vectors = torch.cat([each[np.arange(len(inputs)), positions] for each in values], dim=1)
    if not vectors.isfinite().all():
        raise NotApplicable("its states hold NaN or infinity")
    return vectors


def choices_in(model: Model, logits: Tensor) -> np.ndarray:
    """The number of each step's word. Once a decoder has ended, it has ended at every step."""
    choices, end = logits.argmax(dim=-1).numpy(), len(model.vocabulary.outputs)
    return np.where(np.cumsum(choices == end, axis=1) > 0, end, choices)


def numbered(model: Model, word: str) -> int:
    return model.output_ids.get(word, len(model.output_ids))


def twin_of(run: Run) -> Model:
    """The untrained network, which answers by its last tag if it is a tagger."""
    return LastTag(run.twin) if run.twin.output == "tags" else run.twin


def _batches(
    model: Model, inputs: Sequence[Tokens], steps: int, dictation: Dictation | None
) -> Iterator[tuple[range, Sequence[Example], Tensor | None]]:
    """A decoder takes a step for each word of a target, and is fed that word only if forced."""
    words = dictation.words if dictation else [model.vocabulary.outputs[0]] * len(inputs)
    forced = torch.arange(steps, device=model.device) == (dictation.step if dictation else -1)
    examples = [
        Example(tokens, (word,) * (steps - 1)) for tokens, word in zip(inputs, words, strict=True)
    ]
    done = 0
    for batch in chunks(examples):
        yield range(done, done + len(batch)), batch, forced if model.ending else None
        done += len(batch)


def _stacked(parts: Sequence[Tensor]) -> Tensor:
    positions, width = (max(part.shape[axis] for part in parts) for axis in (1, 2))
    return torch.cat(
        [functional.pad(p, (0, width - p.shape[2], 0, positions - p.shape[1])) for p in parts]
    )
