"""`diagnostic` on a recording.

With no untrained network to compare with, the baseline is what such a network mostly holds: the
last few words, and the position. A split never cuts an input, since nothing says that a user's
variable varies within one.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from probe.analysis.diagnostic import scoring, views
from probe.analysis.diagnostic.measure import Decoded, Diagnostic, decode, wanted_variables
from probe.analysis.diagnostic.rows import Layout, Rows, usable_rows
from probe.analysis.tools.linear import INVERSE_PENALTY, MOST_ITERATIONS
from probe.analysis.tools.variables import NO_TWIN, StateOptions, described
from probe.errors import NotApplicable, listing
from probe.recording.alone import IS_PADDING, Recording, Sample
from probe.recording.trace import Trace

MOST_WORDS = 3
DECODABLE, FROM_THE_SURFACE, PARTLY, UNDECIDED, NOT_DECODABLE = KINDS = (
    "Decodable, and clearly better than from the last words or the position",
    "Decodable, but about as well from the last words or the position",
    "Partly decodable",
    "Above the baselines, but on too few inputs to rule out chance",
    "Not decodable beyond the baselines",
)


@dataclass(frozen=True)
class OfRecording(Diagnostic):
    sample: Sample


def measure(recording: Recording, options: StateOptions) -> OfRecording:
    sample, variables, skipped = options.sample_of(recording), {}, {}
    trace, chosen = sample.trace, options.chosen()
    for side in filter(trace.sites.top, trace.sides):
        layout = Layout.by_input(trace, side)
        for key, _, values in wanted_variables(trace, chosen, side):
            rng = np.random.default_rng(options.seed)
            try:
                rows = usable_rows(trace, side, layout, values, options.sample // 4, rng)
            except NotApplicable as refusal:
                skipped[key] = str(refusal)
                continue
            surface = _surface_hits(trace, layout, rows)
            variables[key] = decoded = decode(trace, layout, rows, rng, surface=surface)
            decoded.scores.update(
                tested_inputs=len(set(rows.groups[~np.isnan(surface)])),
                sites=[site.short_name for site in trace.sites.top(side)],
                withheld=None,
                deeper=None,
            )
    if not variables:
        causes = "; ".join(f"{name}: {cause}" for name, cause in skipped.items())
        raise NotApplicable(
            f"no variable can be decoded ({causes})"
            if skipped
            else "it names no variable. Give a function of the tokens read so far, as "
            "--variable FILE.py:NAME or variable=FUNCTION"
        )
    return OfRecording(variables, skipped, curriculum={}, sample=sample)


def _surface_hits(trace: Trace, layout: Layout, rows: Rows) -> np.ndarray:
    """Those of the best table that looks a label up by the last words, or by the position."""
    tokens = trace[f"{rows.side}/tokens"]
    starts = rows.rows + 1 - layout.positions[rows.rows]
    spans = [slice(start, row + 1) for start, row in zip(starts, rows.rows, strict=True)]
    keys = _surface_keys([tokens[span] for span in spans])
    if rows.side == "encoder" and IS_PADDING in trace:  # which would hide the last words
        keys += _surface_keys([tokens[span][~trace[IS_PADDING][span]] for span in spans])
    return max((_looked_up(each, rows) for each in keys), key=np.nanmean)


def _surface_keys(prefixes: Sequence[np.ndarray]) -> list[Sequence[Hashable]]:
    def last_words(count: int) -> list[Hashable]:
        return [tuple(prefix[-count:]) for prefix in prefixes]

    positions = [len(prefix) for prefix in prefixes]
    keys: list[Sequence[Hashable]] = [positions, list(zip(positions, last_words(1), strict=True))]
    return keys + [last_words(count) for count in range(1, MOST_WORDS + 1)]


def _looked_up(keys: Sequence[Hashable], rows: Rows) -> np.ndarray:
    hits = np.full(len(keys), np.nan)
    for test in scoring.folds(rows.groups):
        table, overall = defaultdict[Hashable, Counter[str]](Counter), Counter(rows.labels[~test])
        for row in np.flatnonzero(~test).tolist():
            table[keys[row]][rows.labels[row]] += 1
        for row in np.flatnonzero(test).tolist():
            hits[row] = table.get(keys[row], overall).most_common(1)[0][0] == rows.labels[row]
    return hits


def finding(found: OfRecording) -> str:
    kinds = defaultdict(list)
    for name, decoded in found.variables.items():
        kind, baseline = _kind(decoded)
        kinds[kind].append(f"{name} ({decoded.scores['accuracy']:.2f}, against {baseline:.2f})")
    sentences = [f"{kind}: {listing(kinds[kind])}." for kind in KINDS if kind in kinds]
    sentences += [f"Not tested: {name}, as {cause}." for name, cause in found.skipped.items()]
    return " ".join([*sentences, NO_TWIN, "Decodable does not mean used."])


def _kind(decoded: Decoded) -> tuple[str, float]:
    """With the baseline that it rests on."""
    accuracy, surface, majority = (decoded.scores[k] for k in ("accuracy", "surface", "majority"))
    is_decodable = accuracy >= max(views.DECODABLE, (1 + majority) / 2)
    baseline = surface if is_decodable else max(surface, majority)
    if accuracy < baseline + views.CLEAR_GAIN:
        return FROM_THE_SURFACE if is_decodable else NOT_DECODABLE, baseline
    # Two standard errors over inputs: the tokens of one input are not independent.
    error = (baseline * (1 - baseline) / decoded.scores["tested_inputs"]) ** 0.5
    if accuracy < baseline + 2 * error:
        return UNDECIDED, baseline
    return DECODABLE if is_decodable else PARTLY, baseline


def method(found: OfRecording, options: StateOptions) -> str:
    sites = dict.fromkeys(
        site for each in found.variables.values() for site in each.scores["sites"]
    )
    return (
        f"Logistic regression (scikit-learn; C = {INVERSE_PENALTY:g}, at most {MOST_ITERATIONS} "
        f"iterations) was fitted to centred states ({listing(sites)}) from "
        f"{described(found.sample)}, each distinct prefix counting once (seed {options.seed}). "
        f"Accuracy is by {scoring.FOLDS}-fold cross-validation, or on one such fold from "
        f"{scoring.ENOUGH_FOR_ONE_FOLD:,} rows, split by input. Baselines are the majority class, "
        "shuffled labels, a control task keyed on the word, and the best of the tables that look "
        f"the label up by the last 1 to {MOST_WORDS} words, by the position, or by the last word "
        "and the position. Description length is that of the online code. There was no untrained "
        "network to compare with."
    )
