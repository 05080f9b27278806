"""Decode one variable from one side's states, beside every baseline."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.baselines import Baselines
from probe.analysis.diagnostic.readers import are_numbers
from probe.analysis.diagnostic.rows import RowIndex, Rows, top_hidden
from probe.analysis.diagnostic.verdicts import Verdict, verdict_on
from probe.recording.trace import Trace


@dataclass(frozen=True)
class Decoded:
    verdict: Verdict
    is_number: bool
    scores: dict[str, Any]
    """Accuracies, or for a number R². Under `own` is that of the top layer's hidden state."""
    details: dict[str, Any]
    by_part: dict[str, float]
    by_position: pd.DataFrame
    by_epoch: dict[int, float] = field(default_factory=dict)

    @property
    def measure(self) -> str:
        return "R²" if self.is_number else "accuracy"

    def summary(self) -> dict[str, Any]:
        """A number's scores are kept apart, so that no key is now an accuracy and now R²."""
        controls = {name: each for name, each in self.scores.items() if name != "own"}
        if not self.is_number:
            scores = {"accuracy": self.scores["own"], **controls, "by_part": self.by_part}
            return {"verdict": self.verdict, **scores, **self.details}
        blank: dict[str, Any] = {**dict.fromkeys(["accuracy", *controls]), "by_part": {}}
        controls["chance"] = controls.pop("majority")  # the mean's R², which is 0
        regression = {"r_squared": self.scores["own"], **controls, "by_part": self.by_part}
        return {"verdict": self.verdict, **blank, **self.details, "regression": regression}


def decode(
    trace: Trace,
    index: RowIndex,
    rows: Rows,
    rng: np.random.Generator,
    *,
    untrained: Trace | None = None,
) -> Decoded:
    labels, folds = rows.labels, rows.folds
    is_number = are_numbers(labels)
    tokens = trace[f"{rows.side}/tokens"]
    states = top_hidden(trace, rows.side)[rows.rows]
    before = None if untrained is None else top_hidden(untrained, rows.side)[rows.rows]
    own, tunings = scoring.held_out(states, labels, folds)
    twin = None if before is None else scoring.held_out(before, labels, folds)[0]
    baselines = Baselines.of(trace, index, rows)
    verdict = verdict_on(own, baselines, twin, folds.groups)
    if verdict == "cannot-tell" and not folds.tested.all():
        in_full = replace(rows, folds=folds.with_every_fold())
        return decode(trace, index, in_full, rng, untrained=untrained)
    control = scoring.control_labels(tokens[rows.rows], labels, rng)

    def bits(source: np.ndarray | None) -> float | None:
        if source is None or is_number:
            return None
        return scoring.description_length(source, labels, folds.groups)

    scores = {
        "own": scoring.score(own),
        "untrained": None if twin is None else scoring.score(twin),
        "majority": 0.0 if is_number else scoring.score(baselines.constant),
        "position": scoring.score(baselines.position),
        "word": scoring.score(baselines.word),
        "surface": scoring.score(baselines.surface),
        "control": scoring.held_out_score(states, control, folds),
        "shuffled": scoring.held_out_score(states, rng.permutation(labels), folds),
        "withheld": None,
        "deeper": None,
    }
    tuning = Counter(tunings).most_common(1)[0][0]
    details = {
        "description_length": bits(states),
        "untrained_description_length": bits(before),
        "classes": None if is_number else len(set(labels)),
        "tested": int(folds.tested.sum()),
        "tested_inputs": len(set(index.inputs[rows.rows[folds.tested]])),
        "scale": tuning and tuning.scale,
        "penalty": tuning and tuning.penalty,
        "sites": [site.short_name for site in trace.sites.top(rows.side)],
    }
    return Decoded(
        verdict=verdict,
        is_number=is_number,
        scores=scores,
        details=details,
        by_part=_by_part(trace, rows, of_top=scoring.score(own)),
        by_position=_by_position(own, twin, baselines, index.positions[rows.rows], is_number),
    )


def _by_part(trace: Trace, rows: Rows, of_top: float) -> dict[str, float]:
    sites = sorted(
        trace.sites.states(rows.side),
        key=lambda site: (site.layer, site.module, site.role != "hidden", site.part),
    )
    top, by_part = [site.name for site in trace.sites.top(rows.side)], {}
    for site in sites:
        if [site.name] == top:
            by_part[site.short_name] = of_top
        elif np.isfinite(states := trace[site.name][rows.rows]).all():
            by_part[site.short_name] = scoring.held_out_score(states, rows.labels, rows.folds)
    return by_part


def _by_position(
    own: np.ndarray,
    twin: np.ndarray | None,
    baselines: Baselines,
    positions: np.ndarray,
    is_number: bool,
) -> pd.DataFrame:
    credits = {"own": own, "surface": baselines.surface, "constant": baselines.constant}
    if twin is not None:
        credits["untrained"] = twin
    means = pd.DataFrame(credits, index=pd.Index(positions, name="position")).dropna()
    means = means.groupby("position").mean()
    if is_number:  # or a reader would look good wherever the number hardly varies
        means = 1 - (1 - means).div(1 - means["constant"], axis="index")
    return means.reset_index()
