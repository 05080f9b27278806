"""Score runs item by item."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from probe.analysis.driver.overview import Overview
from probe.errors import ProbeError, log
from probe.models.compute import computing
from probe.runs.run import Run
from probe.tasks.base import Example


def evaluate(
    runs: Sequence[Run], examples_for: Callable[[Run], Sequence[Example]], by: str
) -> tuple[pd.DataFrame, Overview, list[dict[str, Any]]]:
    """Every item, and each run's accuracy for each value of the column `by`."""
    frames, summaries = [], {}
    for run in runs:
        if not (examples := examples_for(run)):
            raise ProbeError(
                f"{run.name} has no such inputs to score. Give some with --input FILE."
            )
        if trained := sum(example.split == "train" for example in examples):
            log.warning(
                f"{run.name} trained on {trained:,} of these {len(examples):,} inputs; their split "
                "is `train` in the CSV."
            )
        with computing():
            frames.append(items := _items(run, examples))
        scored = {f"{key}": rows["correct"].dropna() for key, rows in items.groupby(by, sort=False)}
        counts = {
            key: [int(right.sum()), len(right)] for key, right in scored.items() if len(right)
        }
        accuracy = {key: right / size for key, (right, size) in counts.items()}
        summaries[run] = {"accuracy": accuracy, "counts": counts}
        run.release()
    overview = Overview(summaries, {"accuracy.*": "complexity *" if by == "complexity" else "*"})
    rows = [{"run": run.path} | summary for run, summary in summaries.items()]
    return pd.concat(frames), overview, rows


def _items(run: Run, examples: Sequence[Example]) -> pd.DataFrame:
    """A row for each example. Where there is no target, `correct` is missing."""
    predictions = run.network.predict([example.input for example in examples])
    targeted = [example for example in examples if example.target]
    scores = dict(
        zip(targeted, run.network.target_log_probabilities(targeted).tolist(), strict=True)
    )
    rows = []
    for example, prediction in zip(examples, predictions, strict=True):
        row = {
            "run": str(run.path),
            "seed": run.seed,
            "split": example.split,
            "complexity": run.task.complexity_of(example.input),
            "input": example.text,
            "target": " ".join(example.target),
            "output": " ".join(prediction.output),
            "correct": prediction.output == example.target if example.target else None,
            "log_probability": prediction.log_probability,
            "target_log_probability": scores.get(example),
        }
        rows.append(row | {f"{k}_given" if k in row else k: v for k, v in example.columns.items()})
    return pd.DataFrame(rows).astype({"correct": "boolean"})
