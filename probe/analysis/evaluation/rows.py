"""The rows of an evaluation: one for each input, or for each token of it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from scipy.special import log_softmax

from probe.models.interface import is_right
from probe.models.surprisal import surprisals
from probe.runs.run import Run
from probe.tasks.base import Example


def answer_rows(run: Run, examples: Sequence[Example]) -> pd.DataFrame:
    """Where there is no target, `correct` is missing."""
    model = run.network.with_room_for(examples)
    predictions = model.predict([example.input for example in examples])
    # A task's answer to a longer input may be none of the model's classes.
    targeted = [e for e in examples if e.target and model.output_ids.keys() >= set(e.target)]
    scores = dict(zip(targeted, model.target_log_probabilities(targeted).tolist(), strict=True))
    rows = []
    for example, prediction in zip(examples, predictions, strict=True):
        right = is_right(prediction.output, example.target, model.output)
        measures = {
            "target": " ".join(example.target),
            "output": " ".join(prediction.output),
            "correct": right if example.target else None,
            "log_probability": prediction.log_probability,
            "target_log_probability": scores.get(example),
        }
        rows.append(_row(run, example, measures))
    return pd.DataFrame(rows).astype({"correct": "boolean"})


def tag_rows(run: Run, examples: Sequence[Example]) -> pd.DataFrame:
    """`surprisal` is that of the right tag, where the example or the task gives it."""
    model, rows = run.network, []
    logits = model.own_logits([example.input for example in examples])
    for item, (example, own) in enumerate(zip(examples, logits, strict=True), 1):
        bits = -log_softmax(own, axis=1) / math.log(2)
        for position, (token, target) in enumerate(
            zip(example.input, _tags(run, example), strict=True)
        ):
            tag = model.vocabulary.outputs[bits[position].argmin()]
            column = model.output_ids.get(target)
            measures = {
                "item": item,
                "position": position,
                "token": token,
                "target": target,
                "output": tag,
                "correct": tag == target if target else None,
                "surprisal": None if column is None else bits[position, column],
            }
            rows.append(_row(run, example, measures))
    return pd.DataFrame(rows).astype({"correct": "boolean"})


def surprisal_rows(run: Run, examples: Sequence[Example]) -> pd.DataFrame:
    found = surprisals(run.network, [example.input for example in examples])
    return pd.DataFrame(
        _row(
            run, example, {"item": item, "position": at, "token": token, "surprisal": own.bits[at]}
        )
        for item, (example, own) in enumerate(zip(examples, found, strict=True), 1)
        for at, token in enumerate(own.tokens)
    )


def sentence_rows(run: Run, examples: Sequence[Example], tokens: pd.DataFrame) -> pd.DataFrame:
    totals = tokens.groupby("item")["surprisal"].agg(["sum", "count"]).itertuples(name=None)
    return pd.DataFrame(
        _row(run, example, {"item": item, "surprisal": bits, "tokens_scored": count})
        for example, (item, bits, count) in zip(examples, totals, strict=True)
    )


def with_columns(row: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """The user's own columns come last, and never in place of ours."""
    return {**row, **{f"{k}_given" if k in row else k: value for k, value in columns.items()}}


def _row(run: Run, example: Example, measures: Mapping[str, Any]) -> dict[str, Any]:
    about = {
        "run": str(run.path),
        "seed": run.seed,
        "split": example.split,
        "complexity": run.task.complexity_of(example.input),
        "input": example.text,
    }
    return with_columns(about | dict(measures), example.columns)


def _tags(run: Run, example: Example) -> Sequence[str]:
    """Empty where the right one is not known."""
    if len(example.target) == len(example.input):
        return example.target
    answers = [run.task.answer(example.input[:end]) for end in range(1, len(example.input))]
    return ["".join(answer[-1:]) for answer in (*answers, example.target)]
