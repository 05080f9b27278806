"""New inputs for a run: from a user's file or list, or fresh from its task."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from probe.errors import ProbeError, log, unknown
from probe.formats.limits import MAX_EXAMPLES, MAX_TOKENS
from probe.formats.rows.memory import without_false_pairs
from probe.formats.sheet import Source
from probe.formats.table import Columns, UserTable, read_table
from probe.runs.run import Run
from probe.tasks.base import Example, Tokens

MOST_COMPLEX = MAX_TOKENS // 3
"""A possessive has up to three tokens for each content word."""


def read_stimuli(
    run: Run,
    source: Source,
    columns: Columns | None = None,
    *,
    targets: Source | None = None,
    tokens: str | None = None,
) -> list[Example]:
    """Examples from a file, strings, lists of tokens, (input, target) pairs or a DataFrame.

    Inputs may be typed loosely. Where a row has no target, the task gives it if it can.
    """
    if targets is None:
        vocabulary = run.manifest.vocabulary
        source = without_false_pairs(source, vocabulary.inputs, vocabulary.outputs)
    table = read_table(
        source, columns or Columns(), targets_needed=False, tokens=tokens, targets=targets
    )
    log.info(table.summary())
    trained = {each.input for each in run.splits["train"]}
    examples = []
    for entry in table.entries:
        where = f" in {table.sheet.origin.at(entry.line)}"
        words = run.tokenize(" ".join(entry.input), where)
        target = _target(run, entry.target, where) or run.task.answer(words)
        if len(target) not in (0, 1, len(words)) and run.network.output == "tags":
            raise ProbeError(f"There are {len(target)} tags for {len(words)} words{where}.")
        split = "train" if words in trained else "new"
        examples.append(Example(words, target, split=split, columns=entry.columns))
    log.info(_source_of_targets(table, examples))
    return examples


def _source_of_targets(table: UserTable, examples: list[Example]) -> str:
    given = sum(bool(entry.target) for entry in table.entries)
    missing = sum(not example.target for example in examples)
    counts = {
        f"from {table.place_of_targets()}": given,
        "from the task": len(examples) - given - missing,
        "unknown": missing,
    }
    sources = ", ".join(f"{count:,} {source}" for source, count in counts.items() if count)
    hint = ""
    if table.roles.target is None and table.roles.variables:
        hint = " If a column holds them, name it with --target-column."
    return f"Targets: {sources}.{hint}"


def _target(run: Run, words: Tokens, where: str) -> Tokens:
    """A target as the network would spell it. A language model has none."""
    if not words or run.network.output == "next-token":
        return ()
    if run.network.output != "label":
        return run.tokenize_output(" ".join(words), where)
    target = run.tokenize_output("_".join(words), where)
    if len(target) > 1:
        raise unknown("class", " ".join(words), run.manifest.vocabulary.outputs, where)
    return target


def fresh_examples(
    run: Run, complexities: Sequence[int], count: int, seed: int = 0
) -> list[Example]:
    """Up to `count` at each complexity. Those that the run trained on are labelled `train`."""
    highest = max(complexities[0], complexities[-1])  # they are in order, and may be a vast range
    if highest > MOST_COMPLEX or len(complexities) * count > MAX_EXAMPLES:
        raise ProbeError(
            f"That is past the limits of complexity {MOST_COMPLEX} and {MAX_EXAMPLES:,} inputs."
        )
    rng = np.random.default_rng(seed)
    trained = {each.input for each in run.splits["train"]}
    return [
        replace(example, split="train" if example.input in trained else "fresh")
        for complexity in complexities
        for example in run.task.sample(complexity, count, rng)
    ]
