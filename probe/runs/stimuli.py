"""New inputs for a run: from a user's file, or fresh from its task."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from probe.errors import ProbeError, unknown
from probe.files import StrPath
from probe.formats.table import Columns, read_table
from probe.runs.run import Run
from probe.tasks.base import MAX_EXAMPLES, MAX_TOKENS, Example, Tokens


def read_stimuli(run: Run, file: StrPath, columns: Columns | None = None) -> list[Example]:
    """Inputs may be typed loosely. Where a row has no target, the task gives it if it can."""
    path = Path(file).expanduser()
    table = read_table(path, columns or Columns(), targets_needed=False)
    examples, trained = [], {each.input for each in run.splits["train"]}
    for entry in table.entries:
        where = f" in {path}, line {entry.line}"
        tokens = run.tokenize(" ".join(entry.input), where)
        target = _target(run, entry.target, where) or run.task.answer(tokens)
        split = "train" if tokens in trained else "new"
        examples.append(Example(tokens, target, split, entry.columns))
    return examples


def _target(run: Run, words: Tokens, where: str) -> Tokens:
    """A target as the network would spell it."""
    if not words or run.task.writes_sequences:
        return words and run.tokenize_output(" ".join(words), where)
    target = run.tokenize_output("_".join(words), where)
    if len(target) > 1:
        raise unknown("class", " ".join(words), run.manifest.vocabulary.outputs, where)
    return target


def fresh_examples(run: Run, complexities: range, count: int, seed: int = 0) -> list[Example]:
    """Up to `count` at each complexity. Those that the run trained on are labelled `train`."""
    if complexities[-1] > MAX_TOKENS // 3 or len(complexities) * count > MAX_EXAMPLES:
        raise ProbeError(
            f"That is past the limits of complexity {MAX_TOKENS // 3} and {MAX_EXAMPLES:,} inputs."
        )
    rng, trained = np.random.default_rng(seed), {each.input for each in run.splits["train"]}
    return [
        replace(example, split="train" if example.input in trained else "fresh")
        for complexity in complexities
        for example in run.task.sample(complexity, count, rng)
    ]
