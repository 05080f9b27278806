"""Minimal pairs: does a language model prefer the acceptable sentence of each?"""

import pandas as pd

from probe.analysis.evaluation.rows import with_columns
from probe.errors import ProbeError, log
from probe.formats.pairs import read_pairs
from probe.formats.sheet import Source
from probe.models.surprisal import surprisals
from probe.runs.run import Run
from probe.tasks.base import Example

TIE = 1e-4
"""In bits: less than this may be rounding."""


def pair_rows(run: Run, source: Source, tokens: str | None) -> tuple[pd.DataFrame, list[Example]]:
    """A row for each pair, and the sentences in turn. A tie is not correct."""
    model = run.network
    if model.output != "next-token":
        raise ProbeError(
            f"Minimal pairs are scored by a language model, and {run.name} is none. If it is one, "
            'wrap it with output="next-token".'
        )
    pairs = read_pairs(source, tokens)
    examples = [
        Example(run.tokenize(text, f" in {pair.place}"), split=kind, columns=pair.columns)
        for pair in pairs
        for kind, text in (("good", pair.good), ("bad", pair.bad))
    ]
    found, rows = surprisals(model, [example.input for example in examples]), []
    scores_first_word = model.first_logits() is not None
    for number, pair in enumerate(pairs):
        good, bad = found[2 * number : 2 * number + 2]
        can_tell = scores_first_word or good.tokens[0] == bad.tokens[0]
        row = {
            "run": str(run.path),
            "seed": run.seed,
            "split": "pairs",
            "good": examples[2 * number].text,
            "bad": examples[2 * number + 1].text,
            "good_surprisal": good.total,
            "bad_surprisal": bad.total,
            "correct": good.total < bad.total - TIE if can_tell else None,
        }
        rows.append(with_columns(row, pair.columns))
    frame = pd.DataFrame(rows).astype({"correct": "boolean"})
    if unscored := frame["correct"].isna().sum():
        log.warning(
            f"{unscored:,} pairs differ in their first word, which {run.name} cannot score without "
            "a start token (`bos=`). They are left out of the accuracy."
        )
    return frame, examples
