"""Decode one variable from one side's states, beside every baseline."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from probe.analysis.diagnostic import scoring
from probe.analysis.diagnostic.baselines import Baselines
from probe.analysis.diagnostic.readers import are_numbers
from probe.analysis.diagnostic.rows import Layout, Rows, top_hidden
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

    def summary(self) -> dict[str, Any]:
        """A number's scores are kept apart, so that no key is now an accuracy and now R²."""
        controls = {name: each for name, each in self.scores.items() if name != "own"}
        if not self.is_number:
            scores = {"accuracy": self.scores["own"], **controls, "by_part": self.by_part}
            return {"verdict": self.verdict, **scores, **self.details}
        blank = {**dict.fromkeys(["accuracy", *controls]), "by_part": {}}
        del controls["majority"]  # the mean's R² is 0
        regression = {"r_squared": self.scores["own"], **controls, "by_part": self.by_part}
        return {"verdict": self.verdict, **blank, **self.details, "regression": regression}


def decode(
    trace: Trace,
    layout: Layout,
    rows: Rows,
    rng: np.random.Generator,
    *,
    untrained: Trace | None = None,
) -> Decoded:
    labels, groups, is_number = rows.labels, rows.groups, are_numbers(rows.labels)
    tokens, states = trace[f"{rows.side}/tokens"], top_hidden(trace, rows.side)[rows.rows]
    before = None if untrained is None else top_hidden(untrained, rows.side)[rows.rows]
    own, settings = scoring.held_out(states, labels, groups)
    twin = None if before is None else scoring.held_out(before, labels, groups)[0]
    baselines = Baselines.of(tokens, layout.positions, rows)
    control = scoring.control_labels(tokens[rows.rows], labels, rng)

    def bits(source: np.ndarray | None) -> float | None:
        if source is None or is_number:
            return None
        return scoring.description_length(source, labels, groups)

    scores = {
        "own": scoring.score(own),
        "untrained": None if twin is None else scoring.score(twin),
        "majority": 0.0 if is_number else scoring.score(baselines.constant),
        "position": scoring.score(baselines.position),
        "word": scoring.score(baselines.word),
        "surface": scoring.score(baselines.surface),
        "control": scoring.held_out_score(states, control, groups),
        "shuffled": scoring.held_out_score(states, rng.permutation(labels), groups),
        "withheld": None,
        "deeper": None,
    }
    tested, setting = ~np.isnan(own), Counter(settings).most_common(1)[0][0]
    details = {
        "description_length": bits(states),
        "untrained_description_length": bits(before),
        "classes": None if is_number else len(set(labels)),
        "tested": int(tested.sum()),
        "tested_inputs": len(set(layout.inputs[rows.rows[tested]])),
        "scale": setting and setting.scale,
        "penalty": setting and setting.penalty,
        "sites": [site.short_name for site in trace.sites.top(rows.side)],
    }
    credits = {"own": own, "surface": baselines.surface}
    if twin is not None:
        credits["untrained"] = twin
    frame = pd.DataFrame(credits | {"position": layout.positions[rows.rows]}).dropna()
    return Decoded(
        verdict=verdict_on(own, baselines, twin, groups),
        is_number=is_number,
        scores=scores,
        details=details,
        by_part=_by_part(trace, rows, of_top=scoring.score(own)),
        by_position=frame.groupby("position", as_index=False).mean(),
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
            by_part[site.short_name] = scoring.held_out_score(states, rows.labels, rows.groups)
    return by_part
