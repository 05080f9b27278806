"""Score runs item by item."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from probe.analysis.driver.groups import epochs_differ
from probe.analysis.driver.overview import Overview
from probe.analysis.evaluation.pairs import pair_rows
from probe.analysis.evaluation.rows import answer_rows, sentence_rows, surprisal_rows, tag_rows
from probe.errors import ProbeError, log
from probe.formats.rows.records import as_built_in
from probe.formats.sheet import Source
from probe.formats.table import Columns
from probe.models.compute import computing
from probe.runs.run import Run
from probe.runs.stimuli import fresh_examples, read_stimuli
from probe.settings import Option
from probe.tasks.base import Example


@dataclass(frozen=True)
class Stimuli:
    """What to score: by default, each run's own held-out sets."""

    inputs: Source | None = None
    complexities: int | range | None = None
    pairs: Source | None = None
    count: int = 200
    seed: int = 0
    columns: Columns | None = None
    targets: Source | None = None
    tokens: str | None = None

    def __post_init__(self) -> None:
        _whole_number("count", self.count, least=1)
        _whole_number("seed", self.seed, least=0)
        given = {"input": self.inputs, "complexity": self.complexities, "pairs": self.pairs}
        if len(flags := [f"--{name}" for name in given if given[name] is not None]) > 1:
            raise ProbeError(f"Give {flags[0]} or {flags[1]}, not both.")
        if self.pairs is not None and self.columns not in (None, Columns()):
            raise ProbeError(
                "The columns of minimal pairs are found by name: call them good and bad."
            )
        if self.targets is not None and self.inputs is None:
            raise ProbeError("--targets needs the inputs too: give --input FILE.")

    def examples(self, run: Run) -> list[Example]:
        if self.inputs is not None:
            return read_stimuli(
                run, self.inputs, self.columns, targets=self.targets, tokens=self.tokens
            )
        if self.complexities is not None:
            fresh = fresh_examples(run, _complexities(self.complexities), self.count, self.seed)
            is_language_model = run.network.output == "next-token"
            return list(filter(run.task.is_sentence, fresh)) if is_language_model else fresh
        return [each for name, split in run.splits.items() if name != "train" for each in split]


def _whole_number(name: str, value: Any, least: int) -> int:
    return Option("", minimum=least, name=name, kind=int, default=least).checked(value)


def _complexities(given: Any) -> Sequence[int]:
    """In order, and each once. From Python they may be any list, or one of NumPy's numbers."""
    if not isinstance(given := as_built_in(given), range):
        listed = given if isinstance(given, list | tuple | set) else [given]
        given = sorted({_whole_number("complexity", each, least=1) for each in listed})
    if not given:
        raise ProbeError("No complexity was given.")
    _whole_number("complexity", min(given[0], given[-1]), least=1)
    return given


@dataclass(frozen=True)
class Evaluation:
    items: pd.DataFrame
    tokens: pd.DataFrame
    """A row for each token of each item, for taggers and language models."""
    overview: Overview
    runs: list[dict[str, Any]]


def evaluate(runs: Sequence[Run], stimuli: Stimuli) -> Evaluation:
    by = "split" if stimuli.complexities is None else "complexity"
    items, tokens, summaries = [], [], {}
    for run in runs:
        run.recheck_code()
        with computing():
            own_items, own_tokens = _frames(run, stimuli)
        epoch = {"epoch": run.epoch} if epochs_differ(runs) else {}
        items.append(own_items.assign(**epoch))
        tokens.append(own_tokens.assign(**epoch))
        summaries[run] = _summary(own_items, own_tokens, by)
        run.release()
    heading = "complexity *" if by == "complexity" else "*"
    return Evaluation(
        items=pd.concat(items, ignore_index=True),
        tokens=pd.concat(tokens, ignore_index=True),
        overview=Overview(summaries, {"accuracy.*": heading, "surprisal.*": f"{heading} (bits)"}),
        runs=[{"run": run.path} | summary for run, summary in summaries.items()],
    )


def _frames(run: Run, stimuli: Stimuli) -> tuple[pd.DataFrame, pd.DataFrame]:
    if stimuli.pairs is not None:
        items, examples = pair_rows(run, stimuli.pairs, stimuli.tokens)
        return items, surprisal_rows(run, examples)
    if not (examples := stimuli.examples(run)):
        raise ProbeError(f"{run.name} has no such inputs to score. Give some with --input FILE.")
    if run.network.output == "next-token":
        tokens = surprisal_rows(run, examples)
        return sentence_rows(run, examples, tokens), tokens
    if trained := sum(example.split == "train" for example in examples):
        verb = "trained on" if run.manifest.training else "may have trained on"
        log.warning(
            f"{run.name} {verb} {trained:,} of these {len(examples):,} inputs; their split "
            "is `train` in the CSV."
        )
    is_tagger = run.network.output == "tags"
    return answer_rows(run, examples), tag_rows(run, examples) if is_tagger else pd.DataFrame()


def _summary(items: pd.DataFrame, tokens: pd.DataFrame, by: str) -> dict[str, Any]:
    if "correct" not in items:
        means = tokens.groupby(by, sort=False)["surprisal"].mean()
        return {"accuracy": {}, "counts": {}, "surprisal": {f"{k}": v for k, v in means.items()}}
    scored = {f"{key}": rows["correct"].dropna() for key, rows in items.groupby(by, sort=False)}
    counts = {key: [int(right.sum()), len(right)] for key, right in scored.items() if len(right)}
    return {"accuracy": {k: right / size for k, (right, size) in counts.items()}, "counts": counts}
